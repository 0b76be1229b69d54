//! A game that asks for far more than its links and budgets carry, and then for nothing, in turns. It is for guarantee
//! 11, at sizes that the random game's record cannot follow. Its packets are written on two threads.

mod guest;
mod types;

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use netblob::{Budget, Config, ConnectionId, Object, PACKET_SIZE, PacketWriter, Relevancy, Server, Tick, To};

use super::{Summary, TICK};
use guest::Guest;
use types::{Alert, Chat, Drone, Effect, GAME, Hero, Weather, walk};

/// The narrowest link or budget catches up with a drone in this long, with time to spare.
const CATCHING_UP: Duration = Duration::from_millis(4);

/// What a connection's blobs and snapshots may take. Effects go stale, so nothing here piles up.
const MOST_QUEUED: usize = 256 * 1024;

/// These wait again if they are lost: one for each tick of the longest round trip, with its queue full.
const DESPAWNS_UNDER_WAY: usize = 75;

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub clients: usize,
    pub drones: u16,
    pub storm_seconds: u64,
}

pub struct Crowd {
    random: Rng,
    server: Server,
    weather: Weather,
    /// By their numbers.
    drones: Vec<Object<Drone>>,
    heroes: Vec<(Object<Hero>, Hero)>,
    guests: BTreeMap<ConnectionId, Guest>,
    chats_sent: u32,
    pub summary: Summary,
}

/// Plays one storm and its calm.
pub fn play(seed: u64, size: Size) -> Summary {
    let mut crowd = Crowd::new(seed, size);
    (1..crowd.weather.period()).for_each(|_| crowd.turn());
    crowd.summary
}

impl Crowd {
    pub fn new(seed: u64, size: Size) -> Self {
        let mut random = Rng::with_seed(seed);
        let config = Config::default().tick_length(TICK).scenes(random.bool());
        let mut server = Server::new(&GAME, config.clone());
        let calm = Duration::from_secs(3) + CATCHING_UP * size.drones.into();
        let weather = Weather { storm_ticks: size.storm_seconds * 60, calm_ticks: calm.div_duration_f64(TICK) as u64 };
        let drones =
            (0..size.drones).map(|number| server.spawn(&weather.drone(number, Tick::new(1))).unwrap()).collect();

        let (mut heroes, mut guests) = (Vec::new(), BTreeMap::new());
        for _ in 0..size.clients {
            let (id, hero) = (server.connect(Duration::ZERO), server.spawn(&Hero::default()).unwrap());
            server.set_budget(id, Budget::bytes_per_second([16_000, 32_000, 64_000][random.usize(..3)])).unwrap();
            server.set_owner(hero, id).unwrap();
            server.set_relevancy(hero, Relevancy::Owner).unwrap();
            heroes.push((hero, Hero::default()));
            guests.insert(id, Guest::new(config.clone(), &mut random));
        }
        Self { random, server, weather, drones, heroes, guests, chats_sent: 0, summary: Summary::default() }
    }

    /// One tick.
    pub fn turn(&mut self) {
        let tick = self.server.current_tick() + 1;
        let now = Duration::from_nanos(TICK.as_nanos() as u64 * tick.get());
        for (&id, guest) in &mut self.guests {
            while let Some(packet) = guest.up.poll(now) {
                self.server.handle_packet(now, id, &packet).expect("9: an honest packet was refused");
            }
        }
        while self.server.poll_event().is_some() {}
        self.serve(tick);
        self.server.tick(now);
        for (id, packet) in self.write_packets() {
            self.guests.get_mut(&id).expect("every connection is one").down.send(now, packet);
        }
        for guest in self.guests.values_mut() {
            guest.frame(tick, now, self.weather, &mut self.summary);
            for named in guest.unknown_named.drain(..) {
                assert!(self.server.kind(named).is_none(), "4: an alert came before {named}");
            }
        }
        self.check(tick);
    }

    fn serve(&mut self, tick: Tick) {
        let Self { server, random, weather, drones, .. } = self;
        for (object, hero) in &mut self.heroes {
            let input = server.take_input(*object).unwrap();
            self.summary.inputs_applied += u64::from(!input.missed);
            walk(hero, &input.value);
            server.sync(*object, hero).unwrap();
        }
        if tick.get().is_multiple_of(6) {
            // The longer bursts are shared among the connections' queues.
            for _ in 0..random.u32(1..9) {
                server.send(To::All, &Chat { sent: tick, serial: self.chats_sent }).unwrap();
                self.chats_sent += 1;
            }
        }
        if !weather.is_stormy(tick) {
            return;
        }
        for (number, &drone) in (0..).zip(&*drones) {
            server.sync(drone, &weather.drone(number, tick)).unwrap();
        }
        for _ in 0..random.usize(..8) {
            server.send_on(drones[random.usize(..drones.len())], To::Relevant, &Effect(random.u32(..))).unwrap();
        }
        let replaced = random.usize(..drones.len());
        server.despawn(drones[replaced]).unwrap();
        drones[replaced] = server.spawn(&weather.drone(replaced as u16, tick)).unwrap();
        if random.u32(..30) == 0 {
            server.send(To::All, &Alert(drones[replaced].into())).unwrap();
        }
    }

    fn write_packets(&mut self) -> Vec<(ConnectionId, Vec<u8>)> {
        let mut writers: Vec<_> = self.server.writers().collect();
        // Starting a thread takes longer than writing to so few.
        if writers.len() < 4 {
            return write_all(&mut writers);
        }
        let half = writers.len() / 2;
        let (first, second) = writers.split_at_mut(half);
        std::thread::scope(|scope| {
            let other = scope.spawn(|| write_all(first));
            [write_all(second), other.join().expect("9: a writer panicked")].concat()
        })
    }

    fn check(&mut self, tick: Tick) {
        let (weather, drones) = (self.weather, &self.drones);
        for (&id, guest) in &mut self.guests {
            let stats = self.server.stats(id).expect("9: an honest client is gone");
            // Each drone can wait, and so can the despawn of the one that it replaced.
            let most_waiting = 2 * drones.len() + DESPAWNS_UNDER_WAY;
            let is_bounded = stats.load.objects_waiting <= most_waiting && stats.load.bytes_queued <= MOST_QUEUED;
            assert!(is_bounded, "11: a backlog of {:?}", stats.load);
            match (weather.is_stormy(tick), weather.is_stormy(tick + 1)) {
                (true, false) => guest.check_storm(stats, drones.len(), weather),
                (false, true) => {
                    guest.check_calm(
                        drones.iter().enumerate().map(|(at, it)| (it.id(), weather.drone(at as u16, tick))),
                    );
                }
                _ => {}
            }
        }
    }
}

fn write_all(writers: &mut [PacketWriter<'_>]) -> Vec<(ConnectionId, Vec<u8>)> {
    let (mut packets, mut buffer) = (Vec::new(), [0; PACKET_SIZE]);
    for writer in writers {
        while let Some(len) = writer.poll_transmit(&mut buffer) {
            packets.push((writer.id(), buffer[..len].to_vec()));
        }
    }
    packets
}
