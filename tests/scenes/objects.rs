//! What a scene holds.

use netblob::scene::{Fidelity, SceneEvent};
use netblob::{Client, Config, ServerTime};

use crate::common::*;

#[test]
fn a_bullet_enters_moving_is_drawn_to_the_end_of_its_way_and_leaves_its_last_state() {
    let mut rig = Rig::new(scenes().scene_delay(ms(100)..=ms(100)), clean());
    rig.net.set_frame_length(rig.id, per_second(240));
    rig.run(120);
    let bullet = rig.net.server.spawn(&at(0.0)).unwrap();
    let (mut drawn, mut last) = (Vec::new(), None);
    for tick in 0..60 {
        if tick <= 30 {
            rig.net.server.sync(bullet, &Body { health: 30 - tick, ..at(tick.into()) }).unwrap();
        }
        if tick == 30 {
            rig.net.server.despawn(bullet).unwrap();
        }
        rig.play(1, |frame| {
            let time = frame.client.scene_time(frame.now);
            while let Some(event) = frame.client.poll_scene_event(time) {
                if let SceneEvent::Despawned { id, .. } = event {
                    last = frame.client.scene(time).last_state::<Body>(id);
                }
            }
            drawn.extend(frame.client.scene(time).get::<Body>(bullet.id()).map(|body| body.x));
        });
    }
    assert_even(&drawn, 0.25, 0.02);
    assert!(drawn[0] <= 0.26 && drawn[drawn.len() - 1] >= 29.74, "{drawn:?}");
    assert_eq!(last, Some(Body { health: 0, ..at(30.0) }));
}

#[test]
fn a_despawn_that_arrives_later_than_the_history_reaches_still_has_its_last_state() {
    let mut rig = Rig::new(scenes(), clean());
    let bullet = rig.net.server.spawn(&at(7.0)).unwrap();
    rig.run(120);
    let end_of_outage = rig.net.now() + ms(3000);
    rig.net.downlink(rig.id).hold_until(end_of_outage);
    rig.net.server.despawn(bullet).unwrap();
    let mut last_states = Vec::new();
    rig.play(300, |frame| {
        let time = frame.client.scene_time(frame.now);
        while let Some(event) = frame.client.poll_scene_event(time) {
            if let SceneEvent::Despawned { id, .. } = event {
                last_states.push(frame.client.scene(time).last_state::<Body>(id));
            }
        }
    });
    assert_eq!(last_states, [Some(at(7.0))]);
}

#[test]
fn two_objects_that_switch_in_one_tick_switch_in_one_frame_under_loss() {
    let mut rig = Rig::new(scenes(), clean().loss(0.1));
    let first = rig.net.server.spawn(&Door(false)).unwrap();
    (0..400).for_each(|_| _ = rig.add_mover());
    let doors = [first, rig.net.server.spawn(&Door(false)).unwrap()];
    rig.run(600);
    let mut apart = 0;
    for round in 0..100 {
        doors.iter().for_each(|&door| rig.net.server.sync(door, &Door(round % 2 == 0)).unwrap());
        let mut were_apart = false;
        rig.play(20, |frame| {
            let scene = frame.client.scene(frame.client.scene_time(frame.now));
            let [one, other] = doors.map(|door| scene.get::<Door>(door.id()).unwrap());
            let is_late = doors.iter().any(|door| scene.fidelity(door.id()) == Some(Fidelity::Late));
            assert!(one == other || is_late);
            were_apart |= one != other;
        });
        assert_eq!(rig.client().get(first.id()), Some(Door(round % 2 == 0)));
        apart += u32::from(were_apart);
    }
    assert!(apart <= 1, "{apart}");
}

#[test]
fn an_object_that_never_changes_is_known_in_every_tick_and_on_a_short_budget_nearly_so() {
    for (movers, most_behind) in [(0, 0), (500, 60)] {
        let mut rig = Rig::new(scenes().budget(netblob::Budget::bytes_per_second(16_000)), clean());
        let door = rig.net.server.spawn(&Door(true)).unwrap().id();
        (0..movers).for_each(|_| _ = rig.add_mover());
        rig.run(300);
        rig.play(300, |frame| {
            assert!(frame.client.server_tick() - frame.client.known_tick(door).unwrap() <= most_behind);
        });
    }
}

#[test]
fn a_late_object_holds_or_is_extrapolated_for_a_capped_time() {
    let mut rig = Rig::new(scenes(), clean());
    let id = rig.add_mover().id();
    rig.run(120);
    let client = rig.client();
    let (newest, x) = (client.scene(ServerTime::new(ms(1 << 30))).time(), client.get::<Body>(id).unwrap().x);
    for (ahead, cap, moved) in [(30, 0, 0.0), (30, 100, 0.3), (77, 100, 0.77), (500, 100, 1.0)] {
        let scene = client.scene(newest + ms(ahead)).extrapolate(ms(cap));
        assert!((scene.get::<Body>(id).unwrap().x - x - moved).abs() < 0.002);
        assert_eq!((scene.fidelity(id), scene.is_clamped()), (Some(Fidelity::Late), true));
    }
    assert_eq!(client.scene(newest).fidelity(id), Some(Fidelity::Exact));
}

#[test]
fn the_history_has_a_limit_and_an_earlier_time_is_clamped() {
    let mut rig = Rig::new(scenes().scene_delay(ms(0)..=ms(2000)), clean());
    let id = rig.add_mover().id();
    rig.run(600);
    let client = rig.client();
    let newest = client.scene(ServerTime::new(ms(1 << 30))).time();
    let (oldest, clamped) = (client.scene(newest - ms(2250)), client.scene(newest - ms(5000)));
    assert_eq!((oldest.is_clamped(), clamped.is_clamped(), clamped.time()), (false, true, oldest.time()));
    assert_eq!(clamped.fidelity(id), Some(Fidelity::Exact));
    assert!((client.get::<Body>(id).unwrap().x - clamped.get::<Body>(id).unwrap().x - 22.5).abs() < 0.01);
}

#[test]
fn memory_stays_flat_while_objects_come_and_go() {
    let mut rig = Rig::new(scenes(), clean().loss(0.05));
    let mut churn = |ticks| {
        for _ in 0..ticks {
            rig.add_mover();
            if rig.movers.len() > 30 {
                rig.net.server.despawn(rig.movers.remove(0).0).unwrap();
            }
            rig.play(1, |frame| while frame.client.poll_scene_event(frame.client.scene_time(frame.now)).is_some() {});
        }
    };
    churn(1000);
    let grown = allocation_counter::measure(|| churn(5000)).bytes_current;
    assert!(grown < 100_000, "{grown}");
}

#[test]
fn unless_both_ends_turn_scenes_on_nothing_is_sent_while_nothing_changes() {
    for (on_server, on_client) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut rig = Rig::new(Config::default().scenes(on_server), clean());
        rig.id = rig.net.connect_client(Client::new(&GAME, Config::default().scenes(on_client), rig.net.now()));
        let id = rig.add_mover().id();
        rig.run(60);
        let x = rig.movers.remove(0).1.x;
        rig.run(60);
        let before = rig.client().stats().packets_received;
        rig.run(600);
        let now = rig.net.client_now(rig.id);
        let client = rig.client();
        assert_eq!(client.has_scenes(), on_server && on_client);
        assert_eq!(client.stats().packets_received - before > 30, client.has_scenes());
        assert!((client.scene(client.scene_time(now)).get::<Body>(id).unwrap().x - x).abs() < 0.001);
    }
}
