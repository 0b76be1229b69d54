//! Guarantee 13: clients steer and predict walkers, whose presses spawn sparks, and a referee sees both ends.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use fastrand::Rng;
use netblob::input::{Input, SpawnAnswer, SpawnKey};
use netblob::predict::{Cause, Correction, Pawn, Settings, SpawnEvent, Spawns};
use netblob::{Client, ConnectionId, Object, ObjectId, Relevancy, Server, ServerTime, Stats, Tick};

use super::Summary;
use super::record::Record;
use super::types::{Keys, Spark, Unit, Walker};

const MOST_WALKERS: usize = 6;
const SPARK_TICKS: u64 = 20;

/// `Config::max_rewind` by default.
const MAX_REWIND: Duration = Duration::from_millis(500);

/// The referee remembers this many ticks: longer than any input or answer is under way.
const MEMORY: u64 = 10_000;

fn step(walker: &mut Walker, keys: &Keys) {
    walker.speed += (keys.walk - walker.speed).clamp(-0.123, 0.123);
    walker.x = (walker.x + walker.speed * 0.1).clamp(-50.0, 50.0);
    walker.strikes += u32::from(keys.strike);
}

/// It comes to rest halfway through its life, and then only reports keep its predictor's known tick going.
fn fly(spark: &mut Spark) {
    spark.x = (spark.x + 0.123).min(1.2);
}

/// What both ends have done.
#[derive(Default)]
pub struct Referee {
    /// The inputs that clients have predicted and the server has not applied.
    sent: BTreeMap<(Tick, ObjectId, ConnectionId), Keys>,
    /// For each client, how many of those with a press there have been.
    unapplied_presses: BTreeMap<ConnectionId, u64>,
    /// The ticks in which a walker missed its input, or got a press late.
    misses: BTreeSet<(Tick, ObjectId)>,
    /// The ticks in which a walker's owner changed, or was held or let in. Its client may learn of that much later.
    takeovers: BTreeSet<(Tick, ObjectId)>,
    drivers: BTreeMap<ObjectId, Option<ConnectionId>>,
    sparks: BTreeMap<SpawnKey, ObjectId>,
}

impl Referee {
    fn on_applied(&mut self, input: &Input<Keys>, owner: Option<ConnectionId>) {
        let owner = owner.expect("7: a walker without an owner was steered");
        let sent = self.sent.remove(&(input.tick, input.pawn, owner));
        assert_eq!(sent.as_ref(), Some(&input.value), "13: {input:?} was applied twice, or is not its owner's");
        *self.unapplied_presses.entry(owner).or_default() -= u64::from(input.value.strike);
    }

    /// `since` is the tick of that client's correction before this one. Says whether the walker was taken over meanwhile.
    fn check(&self, correction: &Correction, since: Tick) -> bool {
        let has_happened = |events: &BTreeSet<(Tick, ObjectId)>| {
            let later = events.range((since + 1, correction.object)..);
            later.take_while(|(tick, _)| *tick <= correction.tick).any(|(_, walker)| *walker == correction.object)
        };
        let is_miss = correction.cause == Cause::MissedInput && has_happened(&self.misses);
        let is_takeover = has_happened(&self.takeovers);
        assert!(is_miss || is_takeover, "13: {correction}");
        is_takeover
    }

    fn forget_before(&mut self, tick: Tick) {
        self.sent.retain(|(sent, ..), _| *sent >= tick);
        self.misses.retain(|(miss, _)| *miss >= tick);
        self.takeovers.retain(|(takeover, _)| *takeover >= tick);
        self.sparks.retain(|key, _| key.tick() >= tick);
    }

    pub fn check_end(&self, id: ConnectionId, client: &Stats) {
        let lost = self.unapplied_presses.get(&id).copied().unwrap_or(0);
        assert_eq!(client.presses_lost, lost, "13: presses were lost without being counted");
    }
}

/// The server's side.
#[derive(Default)]
pub struct Walkers {
    walkers: Vec<(Object<Walker>, Walker)>,
    sparks: VecDeque<(Tick, Object<Spark>, Spark)>,
    /// Between twins, when the others' presses arrive depends on the secrets. So only this walker may spawn anything.
    pub only_spawner: Option<ObjectId>,
    pub referee: Referee,
}

impl Walkers {
    pub fn add(&mut self, server: &mut Server, owner: ConnectionId) -> ObjectId {
        if self.walkers.len() == MOST_WALKERS {
            // The first is the first client's.
            let (oldest, _) = self.walkers.remove(1);
            server.despawn(oldest).unwrap();
            self.referee.drivers.remove(&oldest.id());
        }
        let object = server.spawn(&Walker::default()).unwrap();
        server.set_relevancy(object, Relevancy::Owner).unwrap();
        server.set_owner(object, owner).unwrap();
        self.walkers.push((object, Walker::default()));
        object.id()
    }

    pub fn serve(&mut self, server: &mut Server, record: &Record, summary: &mut Summary) {
        let tick = server.current_tick() + 1;
        while let Some((_, spark, _)) = self.sparks.pop_front_if(|(born, ..)| tick - *born > SPARK_TICKS) {
            server.despawn(spark).unwrap();
        }
        for (_, object, spark) in &mut self.sparks {
            fly(spark);
            server.sync(*object, spark).unwrap();
        }
        let presses: Vec<_> = (0..self.walkers.len()).flat_map(|at| self.steer(at, server, summary)).collect();
        for press in presses {
            check_rewind(&press, server, record);
            if self.only_spawner.is_none_or(|walker| walker == press.pawn) {
                let object = server.spawn_predicted(&Spark::default(), press.spawn_key(0)).unwrap();
                self.sparks.push_back((tick, object, Spark::default()));
                self.referee.sparks.insert(press.spawn_key(0), object.id());
            }
        }
        if tick.get().is_multiple_of(1024) {
            self.referee.forget_before(tick - MEMORY);
        }
    }

    /// Runs one walker's tick, and gives its inputs that have a press.
    fn steer(&mut self, at: usize, server: &mut Server, summary: &mut Summary) -> Vec<Input<Keys>> {
        let (object, walker) = &mut self.walkers[at];
        let (owner, tick, mut presses) = (server.owner(*object), server.current_tick() + 1, Vec::new());
        let driver = owner.filter(|&owner| !server.is_held(owner));
        if self.referee.drivers.insert(object.id(), driver) != Some(driver) {
            self.referee.takeovers.insert((tick, object.id()));
        }
        while let Some(late) = server.take_late_press::<Keys>(*object).unwrap() {
            assert!(late.value.strike && late.tick < tick, "13: {late:?} is no late press");
            self.referee.on_applied(&late, owner);
            self.referee.misses.insert((tick, late.pawn));
            walker.strikes += 1;
            presses.push(late);
        }
        let input = server.take_input::<Keys>(*object).unwrap();
        assert_eq!(input.tick, tick, "13: an input came in another tick");
        if input.missed {
            assert!(!input.value.strike, "13: a press was repeated");
            self.referee.misses.insert((tick, input.pawn));
        } else {
            self.referee.on_applied(&input, owner);
            summary.inputs_applied += 1;
        }
        step(walker, &input.value);
        server.sync(*object, walker).unwrap();
        presses.extend(Some(input).filter(|input| input.value.strike));
        presses
    }
}

/// The server's scene for a press is within its limit, and is its own past.
fn check_rewind(press: &Input<Keys>, server: &Server, record: &Record) {
    let owner = server.owner(press.pawn).expect("its press was applied");
    let (scene, earliest) = (server.scene(owner, press.view), server.scene(owner, ServerTime::default()));
    for time in [press.view, earliest.time()] {
        let rewind = server.current_time() - time;
        assert!(rewind <= MAX_REWIND, "13: a rewind of {rewind:?}");
    }
    for (root, unit) in scene.all::<Unit>() {
        assert!(scene.objects().any(|id| id == root) && scene.get(root).as_ref() == Some(&unit), "13: {root} rewound");
        let then = &record.at(root, scene.tick().get()).expect("13: a rewind to before a spawn").unit;
        assert_eq!((unit.health, &unit.log, &unit.bag), (then.health, &then.log, &then.bag), "13: {root} rewound");
    }
}

/// A client's side.
pub struct Driver {
    random: Rng,
    pawn: Option<Pawn<Walker, Keys>>,
    sparks: Spawns<Spark>,
    walk: f32,
    /// The tick of its last correction. The next needs a later cause.
    explained_until: Tick,
    /// A client that loses a walker and gets it back forgets the inputs that are on their way. Those reach to this tick.
    forgotten_until: Option<Tick>,
    pub is_resting: bool,
}

impl Driver {
    pub fn new(seed: u64) -> Self {
        let (pawn, sparks, walk, explained_until, forgotten_until, is_resting) = Default::default();
        Self { random: Rng::with_seed(seed), pawn, sparks, walk, explained_until, forgotten_until, is_resting }
    }

    pub fn frame(&mut self, id: ConnectionId, client: &mut Client, now: Duration, referee: &mut Referee) {
        for event in self.sparks.reconcile(client, |it, _| fly(it)).unwrap() {
            if let SpawnEvent::Answered { key, answer: SpawnAnswer::Spawned(spark), .. } = event {
                assert_eq!(referee.sparks.get(&key), Some(&spark), "13: a key names another object");
            }
        }
        let settings = Settings::default().check(self.random.u32(..4) == 0);
        let Some(pawn) = Pawn::follow(&mut self.pawn, client, settings).unwrap() else { return };
        let step = |walker: &mut Walker, input: &Input<Keys>| {
            step(walker, &input.value);
            input.clone()
        };
        let correction = pawn.reconcile(client, step).unwrap();
        if let Some(correction) = correction.filter(|it| Some(it.tick) > self.forgotten_until) {
            if referee.check(&correction, self.explained_until) {
                self.forgotten_until = client.predicted_tick();
            }
            self.explained_until = correction.tick;
        }

        if self.is_resting || self.random.u32(..10) == 0 {
            self.walk = if self.is_resting { 0.0 } else { self.random.i8(-1..=1).into() };
        }
        let keys = Keys { walk: self.walk, strike: !self.is_resting && self.random.u32(..12) == 0 };
        client.set_input(pawn.id(), &keys, client.scene_time(now)).unwrap();
        while let Some(tick) = client.poll_tick(now) {
            self.sparks.advance(tick, |it, _| fly(it));
            let input = pawn.advance(client, step).unwrap();
            if input.value.strike {
                self.sparks.spawn(client, input.spawn_key(0), Spark::default()).unwrap();
                *referee.unapplied_presses.entry(id).or_default() += 1;
            }
            referee.sent.insert((tick, pawn.id(), id), input.value);
        }
        let (shown, predicted) = (pawn.shown(client, now), pawn.value());
        assert!(shown.x.is_finite() && shown.strikes == predicted.strikes, "13: {shown:?} is shown for {predicted:?}");
        assert!(self.sparks.shown(client, now).all(|(_, spark)| spark.x.is_finite()), "13: a spark is nowhere");
    }
}
