//! The server sees what the shooter saw.

use std::collections::BTreeMap;

use netblob::scene::Fidelity;
use netblob::sim::Faults;
use netblob::{Object, Relevancy, Server, ServerTime, UpdateRate};

use crate::common::*;

/// Objects that move, rest, jump, hide, come and go.
struct Crowd {
    rng: fastrand::Rng,
    runners: Vec<(Object<Runner>, Runner, bool)>,
}

impl Crowd {
    fn step(&mut self, server: &mut Server) {
        while self.runners.len() < 20 {
            let runner = Runner { x: self.rng.f32() * 100.0, ..Runner::default() };
            let parent = self.runners.iter().find(|(.., is_root)| *is_root).filter(|_| self.rng.u8(..5) == 0);
            let object = match parent {
                Some((parent, ..)) => server.attach(*parent, &runner),
                None => server.spawn(&runner),
            };
            self.runners.push((object.unwrap(), runner, parent.is_none()));
        }
        for (object, runner, is_root) in &mut self.runners {
            runner.x += runner.speed / 60.0;
            // These fail for the subobjects of a root that has just gone.
            _ = match self.rng.u8(..150) {
                0 => server.sync(*object, runner).and(server.despawn(*object)),
                1 | 2 => server.teleport(*object).map(|()| runner.x += 10.0),
                3 if *is_root => server.set_relevancy(*object, Relevancy::Owner),
                4..8 if *is_root => server.set_relevancy(*object, Relevancy::Everyone),
                8..12 => server.sync(*object, runner).map(|()| runner.speed = self.rng.i8(-1..=1) as f32 * 6.1),
                12..16 => server.sync(*object, runner).map(|()| runner.jumps += 1),
                _ => Ok(()),
            };
            _ = server.sync(*object, runner);
        }
        self.runners.retain(|(object, ..)| server.kind(*object).is_some());
    }
}

#[test]
fn the_servers_scene_equals_the_clients_wherever_that_was_exact() {
    for (seed, (rate, faults)) in [(60, clean()), (60, lossy()), (128, lossy()), (20, clean())].into_iter().enumerate()
    {
        let is_clean = rate != 128 && seed != 1;
        let mut game = Game::new(config().tick_length(hertz(rate)), faults, seed as u64);
        game.net.set_frame_length(game.id, hertz(144));
        game.run_for(ms(3000));
        let mut crowd = Crowd { rng: fastrand::Rng::with_seed(seed as u64), runners: Vec::new() };
        let (mut seen, mut compared, pawn) = (BTreeMap::new(), 0, game.host.object.id());
        for _ in 0..400 {
            crowd.step(&mut game.net.server);
            game.tick();
            let (sent, client) = (game.player.predicted.last().unwrap(), game.net.client(game.id));
            let scene = client.scene(sent.view);
            let objects = scene.all::<Runner>().filter(|&(id, _)| id != pawn);
            seen.entry(sent.tick).or_insert(objects.map(|(id, it)| (id, it, scene.fidelity(id))).collect::<Vec<_>>());

            let input = game.host.applied.last().unwrap();
            let Some(seen) = seen.get(&input.tick).filter(|_| !input.missed) else { continue };
            assert!(!input.view_was_limited);
            let rewound: BTreeMap<_, _> = game.net.server.scene(game.id, input.view).all::<Runner>().collect();
            for (id, runner, _) in seen.iter().filter(|(.., fidelity)| *fidelity == Some(Fidelity::Exact)) {
                let server = rewound.get(id).unwrap_or_else(|| panic!("{id} is missing at {rate} Hz"));
                assert!((server.x - runner.x).abs() < 1e-4 && server.jumps == runner.jumps, "{server:?} {runner:?}");
                compared += 1;
            }
            assert!(!is_clean || rewound.len() == seen.len() + 1, "{rewound:?} {seen:?}");
        }
        assert!(compared > 3000, "{compared}");
    }
}

#[test]
fn an_object_with_an_update_rate_is_blended_across_its_period() {
    let mut game = Game::warm(clean(), |_| walking(0.0));
    let bullet = game.net.server.spawn(&Bullet::default()).unwrap();
    game.net.server.set_update_rate(bullet, UpdateRate::every(6)).unwrap();
    let mut compared = 0;
    for tick in 0..240 {
        game.net.server.sync(bullet, &Bullet { x: (tick * tick) as f32 / 100.0 }).unwrap();
        game.tick();
        let time = game.host.applied.last().unwrap().view;
        let rewound = game.net.server.scene(game.id, time).get::<Bullet>(bullet.id());
        let scene = game.net.client(game.id).scene(time);
        // Until its spawn is acknowledged, a client is not told of the period.
        if tick > 20 && scene.fidelity(bullet.id()) == Some(Fidelity::Exact) {
            let (seen, rewound) = (scene.get::<Bullet>(bullet.id()).unwrap(), rewound.unwrap());
            assert!((seen.x - rewound.x).abs() < 1e-3, "{tick}: {seen:?} {rewound:?}");
            compared += 1;
        }
    }
    assert!(compared > 150, "{compared}");
}

#[test]
fn a_reused_slot_gives_only_its_own_objects_past() {
    let mut game = Game::warm(clean(), |_| walking(0.0));
    let old = game.net.server.spawn(&Bullet { x: 1.0 }).unwrap();
    let then = ServerTime::new(hertz(60) * game.tick().get() as u32);
    game.net.server.sync(old, &Bullet { x: 2.0 }).unwrap();
    game.tick();
    game.net.server.despawn(old).unwrap();
    game.tick();
    let new = game.net.server.spawn(&Bullet { x: 50.0 }).unwrap();
    assert_eq!(new.id().to_bits() as u32, old.id().to_bits() as u32);
    game.run_for(ms(100));
    let scene = game.net.server.scene(game.id, then);
    assert_eq!(scene.all::<Bullet>().collect::<Vec<_>>(), [(old.id(), Bullet { x: 1.0 })]);
    assert_eq!((scene.kind(new.id()), scene.objects().count()), (None, 2));
}

#[test]
fn what_the_client_predicts_is_not_rewound() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    let other = game.net.connect();
    game.run_for(ms(1000));
    let (input, pawn) = (game.host.applied.last().unwrap(), game.host.object.id());
    let bullet = game.net.server.spawn_predicted(&Bullet { x: 0.123 }, input.spawn_key(0)).unwrap().id();
    let [own, others] = [game.id, other].map(|id| game.net.server.scene(id, input.view));
    assert_eq!(own.get::<Runner>(pawn).unwrap().x, game.host.runner.x);
    assert!(others.get::<Runner>(pawn).unwrap().x < game.host.runner.x - 0.5);
    assert_eq!((own.get(bullet), others.get::<Bullet>(bullet)), (Some(Bullet { x: 0.123 }), None));
}

#[test]
fn a_rewind_stops_at_the_limit_however_short_the_history_was_set() {
    let mut game = Game::new(config().max_rewind(ms(1000)).history_ticks(4), Faults::none(), 1);
    let bullet = game.net.server.spawn(&Bullet::default()).unwrap();
    for tick in 1..=200 {
        game.net.server.sync(bullet, &Bullet { x: tick as f32 }).unwrap();
        game.tick();
    }
    for (time, x) in [(ms(0), 140.0), (ms(60_000), 200.0)] {
        let scene = game.net.server.scene(game.id, ServerTime::new(time));
        assert!(scene.is_clamped() && (scene.get::<Bullet>(bullet.id()).unwrap().x - x).abs() < 0.01);
    }
}
