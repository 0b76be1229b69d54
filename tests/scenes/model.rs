//! Compares every frame's scene with the record of a random game, under random conditions.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use netblob::scene::{Fidelity, Scene, SceneEvent};
use netblob::sim::{Faults, Frame, Network};
use netblob::{Budget, Client, Delivery, ObjectId, ServerTime, Tick};

use crate::common::*;
use crate::game::{Game, Seen};

/// What the frames have shown so far.
#[derive(Default)]
struct Screen {
    tick_length: Duration,
    times: [ServerTime; 3],
    tick: Tick,
    /// By the events.
    objects: BTreeSet<ObjectId>,
    reliable_shouts: usize,
    exact: usize,
    drawn: usize,
    /// Nothing is lost or late, so everything has to be at its very tick.
    is_strict: bool,
}

impl Screen {
    fn watch(&mut self, Frame { client, now, .. }: Frame<'_>, game: &Game) {
        while client.poll_event().is_some() {}
        let times = [client.server_time(now), client.render_time(now), client.scene_time(now)];
        assert!(times.iter().zip(self.times).all(|(&time, before)| time >= before), "{times:?} after {:?}", self.times);
        let tick = client.scene(times[2]).tick();
        assert!(tick >= self.tick);
        while let Some(event) = client.poll_scene_event(times[2]) {
            self.check_event(event, tick, game);
        }
        (self.times, self.tick) = (times, tick);

        let scene = client.scene(times[2]);
        assert_eq!(scene.objects().collect::<BTreeSet<_>>(), self.objects, "the events disagree with the scene");
        if self.is_strict {
            assert!(self.objects.iter().eq(game.record[tick.get() as usize].keys()));
        }
        for id in scene.objects() {
            self.drawn += 1;
            if scene.fidelity(id) == Some(Fidelity::Exact) {
                self.exact += 1;
                self.check_exact(&scene, id, game);
            }
        }
        check_known_ticks(client, game);
    }

    fn check_event(&mut self, event: SceneEvent, reached: Tick, game: &Game) {
        let has = |id, tick: Tick| game.record[tick.get() as usize].contains_key(&id);
        let tick = match event {
            SceneEvent::Spawned { id, tick, .. } => {
                assert!(game.seen(tick.get() as usize, id).is_some(), "{id} was not there at {tick}");
                assert!(self.objects.insert(id));
                tick
            }
            SceneEvent::Despawned { id, tick, .. } => {
                assert!(!has(id, tick), "{id} was still there at {tick}");
                assert!(self.objects.remove(&id));
                tick
            }
            SceneEvent::Blob { blob, tick, .. } => {
                assert_eq!((blob.get::<Shout>().unwrap().unwrap().0, blob.envelope().sent), (tick, tick));
                self.reliable_shouts += usize::from(blob.envelope().delivery == Delivery::Reliable);
                tick
            }
            other => panic!("{other:?}"),
        };
        assert!(tick <= reached, "an event of tick {tick} came at {reached}");
        assert!(!self.is_strict || tick > self.tick, "an event of tick {tick} came after {}", self.tick);
    }

    fn check_exact(&self, scene: &Scene<'_>, id: ObjectId, game: &Game) {
        let tick = scene.tick().get() as usize;
        let Some(Seen { body, is_owned, .. }) = game.record[tick].get(&id) else { panic!("{id} is not in {scene:?}") };
        let next = game.seen(tick + 1, id);
        let next_x = next.filter(|next| !next.has_jumped).map_or(body.x, |next| next.body.x);
        let fraction = (scene.time().get().div_duration_f64(self.tick_length) - tick as f64).clamp(0.0, 1.0);
        let shown = scene.get::<Body>(id).unwrap();
        let x = body.x + (next_x - body.x) * fraction;
        assert!(
            (shown.x - x).abs() < 0.01 + 0.01 * (next_x - body.x).abs(),
            "{id} is at {}, not {x}: {scene:?}",
            shown.x
        );
        assert_eq!((&Body { x: body.x, ..shown }, scene.owns(id)), (body, *is_owned), "{id} in {scene:?}");
    }
}

/// The newest state of each object is the server's at its known tick.
fn check_known_ticks(client: &Client, game: &Game) {
    for (id, body) in client.all::<Body>() {
        let known = client.known_tick(id).unwrap();
        let seen = game.seen(known.get() as usize, id);
        assert_eq!(Some(&body), seen.map(|seen| &seen.body), "{id} at its known tick {known}");
    }
}

/// Returns the share of the objects drawn that were exact.
fn play(seed: u64, is_rough: bool) -> f64 {
    let mut random = Rng::with_seed(seed);
    let (hertz, frames) = (random.u32(15..=128), random.u32(30..=240));
    let mut config = scenes().scene_delay(ms(if is_rough { 0 } else { 150 })..=ms(500));
    let mut faults = Faults::none().delay(ms(random.u64(..120)));
    if random.bool() {
        config = config.tick_length(per_second(hertz));
    }
    if is_rough {
        faults = faults.loss(0.25 * random.f64()).jitter(ms(random.u64(..60))).duplication(0.02);
        if random.u8(..3) == 0 {
            config = config.budget(Budget::bytes_per_second(random.u32(40..120) * hertz));
        }
    }
    println!("seed {seed}: {hertz} ticks and {frames} frames a second, {faults:?}");
    let mut net = Network::new(&GAME, config, faults, seed);
    net.set_tick_length(per_second(hertz));
    let id = net.connect();
    net.set_frame_length(id, per_second(frames));
    net.set_clock_drift(id, 0.004 * (random.f64() - 0.5));
    let mut game = Game::new(seed, seed, random.usize(3..25));
    let mut screen = Screen { tick_length: per_second(hertz), is_strict: !is_rough, ..Screen::default() };

    for tick in 0..2 * hertz + 800 + 6 * hertz {
        match tick.checked_sub(2 * hertz) {
            Some(0..800) => game.step(&mut net.server, id),
            _ => game.rest(),
        }
        if is_rough && tick < 800 && random.u32(..5 * hertz) == 0 {
            let until = net.now() + ms(random.u64(100..1500));
            match random.u8(..3) {
                0 => net.downlink(id).hold_until(until),
                1 => net.downlink(id).black_out_until(until),
                _ => net.freeze_until(id, until),
            }
        }
        net.step_frames(|frame| screen.watch(frame, &game));
    }
    assert!(screen.objects.iter().eq(game.record.last().unwrap().keys()));
    assert_eq!(screen.reliable_shouts, game.reliable_shouts);
    screen.exact as f64 / screen.drawn as f64
}

/// `SCENE_SEEDS` asks for a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SCENE_SEEDS").map_or(20, |count| count.parse().unwrap())
}

#[test]
fn on_a_clean_link_everything_is_shown_at_its_tick_and_nearly_all_is_exact() {
    let exact: f64 = seeds().map(|seed| play(seed, false)).sum();
    assert!(exact > 0.95 * seeds().count() as f64, "only {exact} was exact");
}

#[test]
fn under_loss_jitter_stalls_drift_and_a_short_budget_a_scene_never_claims_what_was_not_so() {
    let exact: f64 = seeds().map(|seed| play(seed, true)).sum();
    assert!(exact > 0.5 * seeds().count() as f64, "only {exact} was exact");
}
