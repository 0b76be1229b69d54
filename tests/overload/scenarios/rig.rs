//! What every scenario has: a client with its own player, chat, some movers, and the instruments that watch them.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use netblob::sim::{Capacity, Faults, LinkStats, Network};
use netblob::{Blob, Budget, ClientEvent, Config, ConnectionId, ObjectId, Stats, To};

use super::game::{Chat, GAME, Walker};
use super::samples::{Samples, TICKS_PER_SECOND, millis, ticks};
use super::{Figure, Parameters};
use crate::heap;

const MIB: f64 = 1024.0 * 1024.0;

/// What the scheduler of a connection has looked at.
fn scheduler_steps(stats: &Stats) -> u64 {
    stats.scheduler_steps
}

/// A scenario's conditions at scale 1 and length 1.
pub struct Setup {
    pub movers: u32,
    /// In bytes a second. `None` is the default budget.
    pub budget: Option<u32>,
    pub round_trip_ms: u64,
    /// In all, with the warm-up.
    pub seconds: u64,
    pub warm_up_seconds: u64,
    /// Whether memory must be flat even at length 1.
    pub flat_memory: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self { movers: 0, budget: None, round_trip_ms: 50, seconds: 60, warm_up_seconds: 10, flat_memory: false }
    }
}

/// The counters of the server's end and of the link from it, at one tick.
#[derive(Clone, Default)]
pub struct Counters {
    pub tick: u64,
    pub server: Stats,
    pub link: LinkStats,
}

/// The ticks at which things left that arrive in order, and how long they took.
pub struct Delays {
    on_their_way: VecDeque<u64>,
    samples: Samples,
    warm_up: u64,
}

impl Delays {
    pub fn sent(&mut self, tick: u64) {
        self.on_their_way.push_back(tick);
    }

    pub fn arrived(&mut self, sent: u64, now: u64) {
        self.on_their_way.retain(|&tick| tick != sent);
        if now > self.warm_up {
            self.samples.add(now - sent);
        }
    }

    /// The delays. Whatever has not arrived counts with the time that it has waited so far.
    pub fn finish(&mut self, now: u64) -> &Samples {
        self.on_their_way.drain(..).for_each(|sent| self.samples.add(now.saturating_sub(sent)));
        &self.samples
    }
}

pub struct Rig {
    pub parameters: Parameters,
    pub net: Network,
    pub id: ConnectionId,
    pub random: Rng,
    pub player: Walker,
    pub movers: Vec<Walker>,
    /// The blobs other than chat that the client got in the last tick.
    pub blobs: Vec<Blob>,
    pub synced_at: Option<u64>,
    /// The own player's age in ticks, in every frame after the warm-up.
    pub own_ages: Samples,
    chat: Delays,
    /// The tick at which the server's handshake was complete.
    connected_at: Option<u64>,
    warm_up: u64,
    last_tick: u64,
    /// At the end of the warm-up, halfway from there to the end, and now.
    at_start: Counters,
    halfway: Counters,
    pub counters: Counters,
    heap_bytes: i64,
    /// In the first and the second half. The first includes the warm-up.
    heap_peaks: [i64; 2],
    flat_memory: bool,
}

impl Rig {
    pub fn new(parameters: Parameters, setup: Setup) -> Self {
        Self::with_world(parameters, setup, |_, _| {})
    }

    /// Calls `build` both before and after it spawns the player, so that no order of spawning favours the player.
    pub fn with_world(parameters: Parameters, setup: Setup, mut build: impl FnMut(&mut Network, &mut Rng)) -> Self {
        let budget = setup.budget.map_or(Budget::default(), |rate| Budget::bytes_per_second(parameters.scaled(rate)));
        let faults = Faults::none().delay(millis(setup.round_trip_ms) / 2);
        let mut net = Network::new(&GAME, Config::default().budget(budget), faults, parameters.seed);
        let mut random = Rng::with_seed(parameters.seed);
        let count = (f64::from(setup.movers) * parameters.scale) as usize;
        let mut movers: Vec<_> = (0..count / 2).map(|_| Walker::spawn(&mut net.server, &mut random)).collect();
        build(&mut net, &mut random);
        let player = Walker::spawn(&mut net.server, &mut random);
        build(&mut net, &mut random);
        movers.extend((count / 2..count).map(|_| Walker::spawn(&mut net.server, &mut random)));
        let id = net.connect();
        net.server.set_owner(player.object, id).unwrap();
        let warm_up = ticks(setup.warm_up_seconds);
        Self {
            parameters,
            net,
            id,
            random,
            player,
            movers,
            blobs: Vec::new(),
            synced_at: None,
            own_ages: Samples::new(),
            chat: Delays { on_their_way: VecDeque::new(), samples: Samples::new(), warm_up },
            connected_at: None,
            warm_up,
            last_tick: ticks(setup.seconds) * parameters.length,
            at_start: Counters::default(),
            halfway: Counters::default(),
            counters: Counters::default(),
            heap_bytes: 0,
            heap_peaks: [0; 2],
            flat_memory: setup.flat_memory || parameters.length > 1,
        }
    }

    /// Gives both directions a rate, which is scaled, and a queue.
    pub fn set_rate(&mut self, kbit: u32, queue: Duration) {
        let capacity = Capacity::kilobits_per_second(self.parameters.scaled(kbit)).queue_time(queue);
        self.set_capacities(capacity.clone(), capacity);
    }

    pub fn set_capacities(&mut self, up: Capacity, down: Capacity) {
        let now = self.net.now();
        self.net.uplink(self.id).set_capacity(now, up);
        self.net.downlink(self.id).set_capacity(now, down);
    }

    pub fn new_delays(&self) -> Delays {
        Delays { on_their_way: VecDeque::new(), samples: Samples::new(), warm_up: self.warm_up }
    }

    /// The last tick that was played.
    pub fn tick(&self) -> u64 {
        self.net.server.current_tick().get()
    }

    pub fn is_measuring(&self) -> bool {
        self.tick() > self.warm_up
    }

    /// How many things are due in the next tick, if this many are due in a second at scale 1.
    pub fn due(&self, per_second: u32) -> u64 {
        let total = |tick| tick * u64::from(self.parameters.scaled(per_second)) / TICKS_PER_SECOND;
        total(self.tick() + 1) - total(self.tick())
    }

    /// How many ticks old the client's copy of an object is. One that it lacks is as old as the connection.
    pub fn age(&mut self, object: impl Into<ObjectId>) -> u64 {
        let confirmed = self.net.client(self.id).confirmed_tick(object.into()).map(|tick| tick.get());
        confirmed.or(self.connected_at).map_or(0, |tick| self.tick() - tick)
    }

    pub fn own_age(&mut self) -> u64 {
        self.age(self.player.object)
    }

    /// Plays to the end, or until the connection ends. `game` runs between each tick and the next.
    pub fn play(&mut self, mut game: impl FnMut(&mut Self)) {
        let halfway = (self.warm_up + self.last_tick) / 2;
        while self.tick() < self.last_tick && self.is_alive() {
            self.heap_bytes += heap::growth(|| {
                game(self);
                self.step();
            });
            let peak = &mut self.heap_peaks[usize::from(self.counters.tick > halfway)];
            *peak = self.heap_bytes.max(*peak);
            if self.tick() == self.warm_up {
                self.at_start = self.counters.clone();
            }
            if self.tick() == halfway {
                self.halfway = self.counters.clone();
            }
        }
    }

    /// Ends the play early, because a figure has already missed and the rest would take long.
    pub fn give_up(&mut self) {
        self.last_tick = self.tick();
    }

    fn is_alive(&mut self) -> bool {
        self.net.server.stats(self.id).is_some() && self.net.client(self.id).disconnect_reason().is_none()
    }

    fn step(&mut self) {
        let tick = self.tick() + 1;
        self.player.walk(&mut self.net.server);
        self.movers.iter_mut().for_each(|mover| mover.walk(&mut self.net.server));
        if tick.is_multiple_of(TICKS_PER_SECOND / 2) {
            self.net.server.send(To::All, &Chat { tick, ..Chat::default() }).unwrap();
            self.chat.sent(tick);
        }
        self.net.step();
        while self.net.server.poll_event().is_some() {}
        self.poll_client(tick);

        if self.net.server.is_connected(self.id) {
            self.connected_at.get_or_insert(tick);
        }
        if self.is_measuring() {
            let age = self.own_age();
            self.own_ages.add(age);
        }
        if let Some(server) = self.net.server.stats(self.id) {
            let now = self.net.now();
            self.counters = Counters { tick, server, link: self.net.downlink(self.id).stats(now) };
        }
    }

    fn poll_client(&mut self, tick: u64) {
        self.blobs.clear();
        while let Some(event) = self.net.client(self.id).poll_event() {
            match event {
                ClientEvent::Synced { .. } => self.synced_at = Some(tick),
                ClientEvent::Blob { blob, .. } => match blob.get::<Chat>().unwrap() {
                    Some(chat) => self.chat.arrived(chat.tick, tick),
                    None => self.blobs.push(blob),
                },
                _ => {}
            }
        }
    }
}

/// # Figures, over the time after the warm-up
impl Rig {
    /// How much a counter has grown.
    pub fn growth(&self, counter: impl Fn(&Counters) -> u64) -> f64 {
        (counter(&self.counters) - counter(&self.at_start)) as f64
    }

    pub fn measured_seconds(&self) -> f64 {
        self.growth(|counters| counters.tick) / TICKS_PER_SECOND as f64
    }

    pub fn chat_p99(&mut self) -> Figure {
        let now = self.tick();
        Figure::new("chat_p99_ms", self.chat.finish(now).percentile_ms(99))
    }

    pub fn own_age_p99(&self) -> Figure {
        Figure::new("own_age_p99_ms", self.own_ages.percentile_ms(99))
    }

    /// The share of the server's packets that found the queue full.
    pub fn loss(&self) -> Figure {
        let dropped = self.growth(|counters| counters.link.packets_dropped);
        Figure::new("loss_percent", 100.0 * dropped / self.growth(|counters| counters.link.packets_sent))
    }

    /// The share of the capacity that the server's packets took.
    pub fn link_used(&self) -> Figure {
        let carried = self.growth(|counters| counters.link.bytes_carried);
        Figure::new("link_used_percent", 100.0 * carried / self.growth(|counters| counters.link.bytes_offered))
    }

    pub fn bytes_per_second(&self) -> Figure {
        Figure::new("bytes_per_second", self.growth(|counters| counters.server.bytes_sent) / self.measured_seconds())
    }

    pub fn steps_per_update(&self) -> Figure {
        let steps = self.growth(|counters| scheduler_steps(&counters.server));
        Figure::new("steps_per_update", steps / self.growth(|counters| counters.server.updates_sent))
    }

    /// The scheduler's work in the second half over that in the first. A backlog that grows steadily and is walked in
    /// every tick doubles it.
    pub fn flat_work(&self) -> Figure {
        let [start, halfway, end] =
            [&self.at_start, &self.halfway, &self.counters].map(|counters| scheduler_steps(&counters.server));
        let ratio = end.saturating_sub(halfway) as f64 / halfway.saturating_sub(start).max(1) as f64;
        Figure::new("work_growth_ratio", self.if_both_halves_were_played(ratio)).at_most(1.25)
    }

    /// A run that ended in its first half has nothing to compare.
    fn if_both_halves_were_played(&self, value: f64) -> f64 {
        if self.halfway.tick > 0 { value } else { f64::NAN }
    }

    /// The most that the server, the clients and the links together took beyond what they had before the first tick.
    pub fn peak_memory(&self) -> Figure {
        Figure::new("memory_mib", self.heap_peaks[0].max(self.heap_peaks[1]) as f64 / MIB)
    }

    /// Adds what every scenario asks: that the connection lasts, and that memory is flat where it has to be.
    ///
    /// Memory is flat if its peak in the second half is within a tenth, plus a quarter of a MiB, of that in the first.
    pub fn report(&self, figures: impl IntoIterator<Item = Figure>) -> Vec<Figure> {
        let mut figures: Vec<_> = figures.into_iter().collect();
        if self.flat_memory {
            let [first, second] = self.heap_peaks.map(|bytes| bytes as f64 / MIB);
            let growth = self.if_both_halves_were_played((second - first).max(0.0));
            figures.push(Figure::new(super::MEMORY_GROWTH, growth).at_most(first / 10.0 + 0.25));
        }
        let [played, planned] = [self.tick(), self.last_tick].map(|tick| tick as f64 / TICKS_PER_SECOND as f64);
        if played < planned {
            figures.push(Figure::new("connected_s", played).at_least(planned));
        }
        figures
    }
}
