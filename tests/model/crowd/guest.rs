//! One client of the crowd with its links, and the checks on how fresh it is.

use std::mem::take;
use std::time::Duration;

use fastrand::Rng;
use netblob::input::Input;
use netblob::predict::{Cause, Pawn, Settings};
use netblob::scene::Fidelity;
use netblob::sim::{Capacity, Faults, Link};
use netblob::{Client, ClientEvent, Config, ObjectId, PACKET_SIZE, Replicated, ServerTime, Stats, Tick};

use super::super::{Summary, TICK};
use super::types::{Alert, Chat, Drone, GAME, Hero, Stick, Weather, walk};

/// The link's rate is found in this long, and ages count from then on.
const SETTLING: Duration = Duration::from_secs(3);

pub struct Guest {
    pub up: Link,
    pub down: Link,
    client: Client,
    random: Rng,
    /// The speed of its clock, and the longest way of a packet that meets no queue.
    pace: f64,
    way: Duration,
    hero: Option<Pawn<Hero, Stick>>,
    view: ServerTime,
    /// In ticks, since the last review.
    hero_ages: Vec<u64>,
    chat_ages: Vec<u64>,
    chats_received: u32,
    /// The drones that alerts have named, and that were not here. They must have been despawned.
    pub unknown_named: Vec<ObjectId>,
    at_review: Stats,
}

impl Guest {
    pub fn new(config: Config, random: &mut Rng) -> Self {
        let (delay, jitter) = (Duration::from_millis(random.u64(5..100)), Duration::from_millis(random.u64(..20)));
        let faults = Faults::none().delay(delay).jitter(jitter).loss([0.0, 0.02, 0.1][random.usize(..3)]);
        let faults = faults.reordering([0.0, 0.02][random.usize(..2)]);
        let capacity = Capacity::kilobits_per_second([128, 256, 1000, 100_000][random.usize(..4)])
            .queue_time(Duration::from_millis([50, 200, 1000][random.usize(..3)]));
        let [mut up, mut down] = [(); 2].map(|()| Link::new(faults, random.u64(..)));
        up.set_capacity(Duration::ZERO, capacity.clone());
        down.set_capacity(Duration::ZERO, capacity);
        Self {
            up,
            down,
            client: Client::new(&GAME, config, Duration::ZERO),
            pace: 1.0 + (random.f64() - 0.5) / 250.0,
            way: delay + jitter,
            random: random.fork(),
            hero: None,
            view: ServerTime::default(),
            hero_ages: Vec::new(),
            chat_ages: Vec::new(),
            chats_received: 0,
            unknown_named: Vec::new(),
            at_review: Stats::default(),
        }
    }

    /// Runs right after the server's `tick`, which was at `time`.
    pub fn frame(&mut self, tick: Tick, time: Duration, weather: Weather, summary: &mut Summary) {
        let now = time.mul_f64(self.pace);
        while let Some(packet) = self.down.poll(time) {
            self.client.handle_packet(now, &packet).expect("9: an honest packet was refused");
        }
        while let Some(event) = self.client.poll_event() {
            self.on_event(event, tick, weather, summary);
        }
        self.steer(now);
        if time > SETTLING {
            let hero = self.hero.as_ref().expect("11: the client's own object has not come").id();
            self.hero_ages.push(tick - self.client.known_tick(hero).expect("it is held"));
        }
        self.client.tick(now);
        let mut buffer = [0; PACKET_SIZE];
        while let Some(len) = self.client.poll_transmit(&mut buffer) {
            self.up.send(time, buffer[..len].to_vec());
        }
    }

    fn on_event(&mut self, event: ClientEvent, tick: Tick, weather: Weather, summary: &mut Summary) {
        match event {
            ClientEvent::Spawned { id, kind, .. } | ClientEvent::Changed { id, kind, .. }
                if kind == Drone::OBJECT_ID && self.random.u32(..8) == 0 =>
            {
                self.check_drone(id, weather, summary);
            }
            ClientEvent::Blob { blob, .. } => {
                summary.blobs_delivered += 1;
                if let Some(Chat { sent, serial }) = blob.get().expect("3: not whole") {
                    assert_eq!(serial, self.chats_received, "3: chat was lost, repeated or out of order");
                    self.chats_received += 1;
                    self.chat_ages.extend((TICK * sent.get() as u32 > SETTLING).then_some(tick - sent));
                }
                if let Some(Alert(drone)) = blob.get().expect("3: not whole") {
                    self.unknown_named.extend(drone.id().filter(|&id| self.client.kind(id).is_none()));
                }
            }
            ClientEvent::Disconnected { reason, .. } => panic!("9: an honest client was disconnected: {reason}"),
            _ => {}
        }
    }

    fn check_drone(&self, id: ObjectId, weather: Weather, summary: &mut Summary) {
        // Its despawn may be among the events to come.
        let Some(known) = self.client.known_tick(id) else { return };
        let drone: Drone = self.client.get(id).expect("it is held");
        assert_eq!(drone, weather.drone(drone.number, known), "2: {id} at tick {known}");
        summary.states_checked += 1;

        let scene = self.client.scene(self.view);
        if self.client.has_scenes() && scene.fidelity(id) == Some(Fidelity::Exact) {
            let mood = scene.get::<Drone>(id).map(|drone| drone.mood);
            assert_eq!(mood, Some(weather.drone(drone.number, scene.tick()).mood), "12: {id} in {scene:?}");
            summary.scenes_checked += 1;
        }
    }

    fn steer(&mut self, now: Duration) {
        let client = &mut self.client;
        self.view = client.scene_time(now);
        while client.poll_scene_event(self.view).is_some() {}
        let Some(hero) = Pawn::follow(&mut self.hero, client, Settings::default()).unwrap() else { return };
        let step = |hero: &mut Hero, input: &Input<Stick>| walk(hero, &input.value);
        if let Some(correction) = hero.reconcile(client, step).unwrap() {
            assert_eq!(correction.cause, Cause::MissedInput, "13: {correction}");
        }
        client.set_input(hero.id(), &Stick(self.random.u8(..)), None).unwrap();
        while client.poll_tick(now).is_some() {
            hero.advance(client, step).unwrap();
        }
    }

    /// Due at the end of each storm. `server` has the other end's counters.
    pub fn check_storm(&mut self, server: Stats, drones: usize, weather: Weather) {
        let usual_worst = |mut ages: Vec<u64>| {
            ages.sort_unstable();
            TICK * *ages.get(ages.len() * 9 / 10).expect("11: nothing came through the storm") as u32
        };
        let (hero, chat) = (usual_worst(take(&mut self.hero_ages)), usual_worst(take(&mut self.chat_ages)));
        let slack = Duration::from_millis(150);
        // A probe for a higher rate builds a queue until news of that is back.
        assert!(
            hero <= self.way * 2 + slack,
            "11: the client's own object was {hero:?} old, on a way of {:?}",
            self.way
        );
        // A lost blob is missed after one round trip, and holds up those behind it. Over thousands of storms, some
        // have one that is lost many times.
        assert!(chat <= self.way * 5 + slack * 4, "11: chat took {chat:?}, on a way of {:?}", self.way);

        let since = |counter: fn(&Stats) -> u64| counter(&server) - counter(&self.at_review);
        let (steps, updates) = (since(|it| it.scheduler_steps), since(|it| it.updates_sent));
        let missed = since(|it| it.inputs_missed);
        // A tick may look at each changed drone once, and at a few more for each that it sends.
        let most_steps = drones as u64 * weather.storm_ticks + 4 * updates;
        assert!(steps <= most_steps, "11: {steps} steps for {updates} updates");
        assert!(missed <= weather.period() / 10, "11: {missed} inputs were missed");
        self.at_review = server;
    }

    /// Due at the end of each calm.
    pub fn check_calm(&mut self, drones: impl ExactSizeIterator<Item = (ObjectId, Drone)>) {
        assert_eq!(self.client.all::<Drone>().count(), drones.len(), "11: the client has not caught up");
        for (id, drone) in drones {
            assert_eq!(self.client.get(id), Some(drone), "11: {id} has not caught up");
        }
        self.hero_ages.clear();
        self.chat_ages.clear();
    }
}
