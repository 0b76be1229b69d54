//! A random game that is played from a seed through a faulty link, and checked against a plain record of what the
//! server did. The model tests and the `soak` example both run it.
//!
//! A violation is a panic whose message starts with the number of the guarantee.

mod comings;
pub mod crowd;
mod ledger;
mod player;
mod record;
mod steering;
mod timeline;
mod types;
mod vandal;
mod viewers;
mod world;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use fastrand::Rng;
use netblob::sim::{Capacity, Faults, Network};
use netblob::{Budget, Channel, Config, ConnectionId, ObjectId, Stats, Weight};

use player::Player;
use record::Record;
use steering::Walkers;
use types::{GAME, MAX_BLOB};
use vandal::Vandal;
use world::World;

/// More than any game here sends.
const AMPLE_KBIT: u32 = 1_000_000;

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// Longer than any run of faults.
const TIMEOUT: Duration = Duration::from_secs(120);

/// What a game exercises.
#[derive(Clone, Copy)]
pub struct Rules {
    pub ticks: u64,
    /// The chance of a round of object edits in a tick, and of a round of blobs.
    pub objects: f64,
    pub blobs: f64,
    /// Replaces the random choice of loss.
    pub loss: Option<f64>,
    /// Seeds the values that the first client may never see. With `None` there is a client that sends garbage instead.
    pub secrets: Option<u64>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { ticks: 240, objects: 0.7, blobs: 0.4, loss: None, secrets: None }
    }
}

/// What a game came to, so that a caller can tell that it did something.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub states_checked: u64,
    pub scenes_checked: u64,
    pub inputs_applied: u64,
    pub blobs_delivered: u64,
    pub resyncs: u64,
    pub handovers: u64,
    /// A hash of every packet that the first client got during play.
    pub first_client_bytes: u64,
}

impl std::ops::AddAssign for Summary {
    fn add_assign(&mut self, other: Self) {
        self.states_checked += other.states_checked;
        self.scenes_checked += other.scenes_checked;
        self.inputs_applied += other.inputs_applied;
        self.blobs_delivered += other.blobs_delivered;
        self.resyncs += other.resyncs;
        self.handovers += other.handovers;
    }
}

pub struct Game {
    rules: Rules,
    random: Rng,
    network: Network,
    world: World,
    record: Record,
    players: BTreeMap<ConnectionId, Player>,
    vandal: Option<Vandal>,
    walkers: Walkers,
    /// `None` in a game without input.
    spys_walker: Option<ObjectId>,
    /// Scenes and input cost bytes in every tick.
    is_ever_silent: bool,
    first_client_bytes: DefaultHasher,
    summary: Summary,
}

/// Plays one game to its end.
pub fn play(seed: u64, rules: Rules) -> Summary {
    let mut game = Game::new(seed, rules);
    for _ in 0..rules.ticks {
        game.turn();
    }
    game.finish()
}

/// Guarantee 6: plays a game twice with different secrets, and compares what the first client was sent.
pub fn play_twins(seed: u64, rules: Rules) -> Summary {
    let [a, b] = [1, 2].map(|secrets| play(seed, Rules { secrets: Some(secrets), ..rules }));
    assert_eq!(a.first_client_bytes, b.first_client_bytes, "6: hidden values changed a client's packets");
    a
}

impl Game {
    pub fn new(seed: u64, rules: Rules) -> Self {
        let mut random = Rng::with_seed(seed);
        let budget = [None, Some(400_000), Some(30_000), Some(10_000)][random.usize(..4)];
        let (has_scenes, has_input) = (random.bool(), random.bool());
        let config = if has_input { Config::default().tick_length(TICK) } else { Config::default() }
            .scenes(has_scenes)
            .timeout(TIMEOUT)
            .hold_connections(true)
            .hold_limit(Duration::from_secs(3600))
            .budget(budget.map_or(Budget::UNLIMITED, Budget::bytes_per_second))
            .history_ticks([1, 4, 64, 64][random.usize(..4)])
            .max_server_blob(MAX_BLOB)
            .max_client_blob(MAX_BLOB)
            .queue_bytes(64 << 20)
            .unreliable_ring(random.usize(1..20))
            .channel_weight(Channel::new(1), Weight::new(3))
            .object_weight(Weight::new([1, 4, 4, 9][random.usize(..4)]))
            .attachment_weight(Weight::new([1, 2, 2, 9][random.usize(..4)]))
            .channel_expiry(Channel::new(2), Duration::from_millis(random.u64(20..500)))
            .split_reliable_above([20, 192, 192][random.usize(..3)])
            .audit(random.u32(..8) == 0)
            .record_traffic(random.u32(..16) == 0)
            .view_distance(world::RADIUS, world::HYSTERESIS);
        let mut network = Network::new(&GAME, config.clone(), Faults::none(), random.u64(..));
        network.set_tick_length(TICK);
        let spy = network.connect();
        let vandal = rules.secrets.is_none().then(|| Vandal::new(&mut network, config, seed));
        let mut world = World::new(&mut network.server, spy, rules.secrets.unwrap_or(seed));
        world.join(&mut network.server, spy, true);
        let players = BTreeMap::from([(spy, Player::new(spy, random.u64(..)))]);
        let mut walkers = Walkers::default();
        let spys_walker = has_input.then(|| walkers.add(&mut network.server, spy));
        walkers.only_spawner = spys_walker.filter(|_| rules.secrets.is_some());
        let (record, first_client_bytes, summary) = Default::default();
        let is_ever_silent = !has_scenes && !has_input;
        let mut game = Self {
            rules,
            random,
            network,
            world,
            record,
            players,
            vandal,
            walkers,
            spys_walker,
            is_ever_silent,
            first_client_bytes,
            summary,
        };
        game.change_link();
        game.join();
        game
    }

    fn change_link(&mut self) {
        let random = &mut self.random;
        let faults = Faults::none()
            .loss(self.rules.loss.unwrap_or([0.0, 0.05, 0.3, 0.5][random.usize(..4)]))
            .bursts([1.0, 1.0, 5.0][random.usize(..3)])
            .delay(Duration::from_millis([0, 10, 50, 150][random.usize(..4)]))
            .jitter(Duration::from_millis(random.u64(..40)))
            .duplication(random.f64() * 0.2)
            .reordering(random.f64() * 0.3);
        self.network.set_faults(faults);
    }

    /// Narrows or widens both directions of a client's link.
    fn change_capacity(&mut self, id: ConnectionId) {
        let [up, down] = [(); 2].map(|()| {
            let queue = Duration::from_millis([50, 200, 1000][self.random.usize(..3)]);
            Capacity::kilobits_per_second([128, 256, 1000, AMPLE_KBIT][self.random.usize(..4)]).queue_time(queue)
        });
        self.set_capacities(id, up, down);
    }

    fn set_capacities(&mut self, id: ConnectionId, up: Capacity, down: Capacity) {
        let now = self.network.now();
        self.network.uplink(id).set_capacity(now, up);
        self.network.downlink(id).set_capacity(now, down);
    }

    /// One tick of random play.
    pub fn turn(&mut self) {
        let someone = self.random.choice(self.players.keys()).copied().expect("the first client stays");
        let until = self.network.now() + Duration::from_millis(self.random.u64(..2500));
        match self.random.u32(..300) {
            0..4 => self.change_link(),
            4 => self.network.downlink(someone).black_out_until(until),
            5 => self.network.uplink(someone).black_out_until(until),
            6..30 => self.network.set_packet_size(self.random.usize(320..1400)),
            30..34 => self.change_capacity(someone),
            34 => self.network.downlink(someone).hold_until(until),
            35 => {
                self.network.freeze_until(someone, until);
                self.players.get_mut(&someone).expect("it was chosen from these").frozen_until = until;
            }
            // It fails only for a connection that is ending.
            36 => _ = self.network.server.set_timeout(someone, TIMEOUT + (until - self.network.now())),
            _ => {}
        }
        // Comings, edits and blobs alternate, so that they meet in every order within a tick.
        let comings_round = self.random.u32(..3);
        for round in 0..3 {
            if round == comings_round {
                self.come_and_go(someone);
            }
            if self.random.f64() < self.rules.objects {
                self.world.edit(&mut self.network.server, &mut self.random);
            }
            if self.random.f64() < self.rules.blobs {
                self.world.send(&mut self.network.server, &mut self.players, &mut self.random);
            }
        }
        for player in self.players.values_mut() {
            player.send(self.network.client(player.id), self.rules.blobs);
        }
        self.step();
    }

    /// An answer to a resync changes what the coming tick shows, so the record has to know of it before.
    fn read_uplinks(&mut self) {
        let now = self.network.now() + TICK;
        for &id in self.players.keys() {
            while let Some(packet) = self.network.uplink(id).poll(now) {
                self.network.server.handle_packet(now, id, &packet).expect("9: an honest packet was refused");
            }
        }
        self.poll_server();
    }

    fn step(&mut self) {
        for player in self.players.values_mut() {
            player.load(self.network.client(player.id));
        }
        self.read_uplinks();
        self.walkers.serve(&mut self.network.server, &self.record, &mut self.summary);
        self.world.sync(&mut self.network.server);
        self.record.add(self.network.server.current_tick().get() + 1, &mut self.world, &self.network.server);
        let Self { players, record, world, walkers, first_client_bytes, summary, .. } = self;
        let now = self.network.now() + TICK;
        let tick = self.network.step_with(|id, client, packet| {
            if id == world.spy {
                packet.hash(first_client_bytes);
            }
            let player = players.get_mut(&id).expect("only players are on the network");
            player.inspect(client, record, summary);
            // The host's input is for the very next tick, so it has to be there before this frame ends.
            if player.is_host {
                player.frame(client, now, record, &mut walkers.referee, summary);
            }
        });
        for player in players.values_mut().filter(|player| !player.is_host && player.frozen_until <= now) {
            let now = self.network.client_now(player.id);
            player.frame(self.network.client(player.id), now, record, &mut walkers.referee, summary);
        }
        if let Some(vandal) = &mut self.vandal {
            vandal.step(&mut self.network);
        }
        self.poll_server();
        if tick.get().is_multiple_of(32) {
            for player in self.players.values_mut() {
                player.check_all(self.network.client(player.id), &self.record, &mut self.summary);
            }
            self.check_progress();
        }
    }

    /// A large blob that is under way counts as queued, and is never more than done.
    fn check_progress(&mut self) {
        for &id in self.players.keys() {
            let server = &self.network.server;
            let mut transfers: Vec<_> = server.uploads(id).collect();
            let queued = server.stats(id).map_or(0, |stats| stats.load.bytes_queued);
            assert!(transfers.is_empty() || queued > 0, "3: {transfers:?} are not counted as queued");
            transfers.extend(server.downloads(id));
            let client = self.network.client(id);
            transfers.extend(client.uploads().chain(client.downloads()));
            assert!(transfers.iter().all(|it| it.done <= it.total && it.total <= MAX_BLOB), "3: {transfers:?}");
        }
    }

    /// Heals the link, and checks that everything arrives and that the traffic then stops.
    pub fn finish(mut self) -> Summary {
        // How long the rest takes depends on the other clients, who see the secrets.
        self.summary.first_client_bytes = self.first_client_bytes.finish();
        self.network.set_faults(Faults::none().delay(Duration::from_millis(20)));
        for id in self.players.keys().copied().collect::<Vec<_>>() {
            let ample = Capacity::kilobits_per_second(AMPLE_KBIT);
            self.set_capacities(id, ample.clone(), ample);
        }
        self.admit_all();
        self.world.wake(&mut self.network.server);
        self.players.values_mut().for_each(|player| player.driver.is_resting = true);
        let mut quiet = 0;
        for waited in 0.. {
            assert!(waited < 60_000, "1: the traffic never stops");
            let before = self.activity();
            self.step();
            let is_held = self.world.viewers.values().any(|viewer| viewer.is_held());
            quiet = if self.activity() == before && !is_held && !self.has_blobs_queued() { quiet + 1 } else { 0 };
            // Longer than a blackout and the timers after it.
            if quiet > 300 {
                break;
            }
        }
        for player in self.players.values_mut() {
            let stats = self.network.server.stats(player.id).expect("9: an honest client is gone");
            player.check_end(self.network.client(player.id), &stats, &self.record, &mut self.summary);
            self.walkers.referee.check_end(player.id, &self.network.client(player.id).stats());
        }
        self.summary
    }

    fn has_blobs_queued(&mut self) -> bool {
        let stats = |&id| [self.network.server.stats(id).unwrap_or_default(), self.network.client(id).stats()];
        self.players.keys().flat_map(stats).any(|stats| stats.load.bytes_queued > 0)
    }

    /// Changes whenever anything but a keep-alive is on its way.
    fn activity(&mut self) -> u64 {
        let mut sum = self.summary.blobs_delivered;
        for &id in self.players.keys() {
            let stats = [self.network.server.stats(id).unwrap_or_default(), self.network.client(id).stats()];
            for Stats { updates_sent, resends, bytes_sent, .. } in stats {
                sum += updates_sent + resends + u64::from(self.is_ever_silent) * bytes_sent / 2000;
            }
        }
        sum
    }
}
