//! An input is applied once, at its own tick, or is reported as missed.

use std::collections::BTreeMap;

use netblob::sim::{Capacity, Faults, Network};
use netblob::{Budget, Client, Config, DisconnectReason, Error, NetRef, Owner, Relevancy, Replicated, Tick};

use crate::common::*;

fn is_press(controls: &Controls) -> bool {
    controls.jump || controls.weapon != 0
}

/// Ends the presses, lets the counts settle, and checks guarantee 13 on all that was played.
#[track_caller]
fn assert_accounted_for(game: &mut Game, case: &str) {
    game.player.hands = Box::new(|_| Controls::default());
    game.net.set_faults(clean());
    game.run_for(ms(3000));
    let sent: BTreeMap<Tick, _> = game.player.predicted.iter().map(|input| (input.tick, input)).collect();
    assert_eq!(sent.len(), game.player.predicted.len(), "{case}: a tick ran twice");
    let applied: BTreeMap<Tick, _> = game.host.applied.iter().map(|input| (input.tick, input)).collect();
    for input in applied.values() {
        match input.missed {
            true => assert!(!is_press(&input.value), "{case}: {input:?}"),
            false => assert_eq!(input.value, sent[&input.tick].value, "{case}"),
        }
    }
    let late: BTreeMap<Tick, _> = game.host.late.iter().map(|(input, _)| (input.tick, input)).collect();
    assert_eq!(late.len(), game.host.late.len(), "{case}: a press came twice");
    assert!(late.values().all(|input| applied[&input.tick].missed && input.value == sent[&input.tick].value), "{case}");

    let pressed = sent.values().filter(|input| is_press(&input.value)).count();
    let arrived = applied.values().filter(|input| is_press(&input.value)).count() + late.len();
    assert!(arrived > 10, "{case}");
    assert_eq!((pressed - arrived) as u64, game.client_stats().presses_lost, "{case}");
    assert_eq!(game.client_stats().inputs_missed, game.server_stats().inputs_missed, "{case}");
}

#[test]
fn every_input_and_press_is_accounted_for_at_any_rate_and_on_any_link() {
    let mut lost = 0;
    for seed in 0..16 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (ticks, frames) = (rng.choice([15, 30, 60, 128]).unwrap(), rng.choice([20, 60, 144]).unwrap());
        let faults = Faults::none().delay(ms(rng.u64(..200))).jitter(ms(rng.u64(..60))).loss(rng.f64() * 0.3);
        let faults = faults.bursts(rng.f64() * 4.0 + 1.0).duplication(0.05).reordering(0.05);
        let mut game = Game::new(config().tick_length(hertz(ticks)).scenes(rng.bool()), faults, seed);
        game.net.set_frame_length(game.id, hertz(frames));
        game.net.set_clock_drift(game.id, (rng.f64() - 0.5) * 0.02);
        game.net.set_packet_size(rng.usize(320..1200));
        for _ in 0..5 {
            game.run_for(ms(2500));
            let until = game.net.now() + ms(rng.u64(50..1500));
            match rng.u8(..5) {
                0 => game.net.uplink(game.id).hold_until(until),
                1 => game.net.uplink(game.id).black_out_until(until),
                2 => game.net.downlink(game.id).hold_until(until),
                3 => game.net.downlink(game.id).black_out_until(until),
                _ => game.net.freeze_until(game.id, until),
            }
        }
        assert_accounted_for(&mut game, &format!("seed {seed}"));
        lost += game.client_stats().presses_lost;
    }
    assert!(lost > 0, "the links were too kind");
}

#[test]
fn both_ends_get_the_same_quantized_input_and_view() {
    let mut game = Game::warm(clean(), |_| walking(0.3));
    game.run_for(ms(500));
    let applied = game.host.applied.last().unwrap();
    assert_eq!(applied.value.walk, 0.25);
    assert!(game.player.predicted.contains(applied));
}

#[test]
fn a_slow_frame_that_runs_three_ticks_gives_one_of_them_the_press() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    game.net.set_frame_length(game.id, hertz(20));
    game.run_for(ms(3000));
    game.jump_once();
    game.run_for(ms(1000));
    let pressed = game.host.applied.iter().find(|input| input.value.jump).unwrap();
    assert_eq!(game.host.applied.iter().filter(|input| input.value.tag == pressed.value.tag).count(), 3);
    assert_eq!(game.host.runner.jumps, 1);
}

#[test]
fn presses_between_two_ticks_are_kept_with_the_values_of_the_first() {
    let mut game = Game::new(config().tick_length(hertz(15)), clean(), 1);
    game.net.set_frame_length(game.id, hertz(240));
    game.player.hands = Box::new(|_| Controls::default());
    game.run_for(ms(3000));
    // Two frames in a row, each at another point of a tick.
    game.player.hands = Box::new(|frame| Controls {
        tag: frame as u16,
        jump: frame % 49 == 0,
        weapon: if frame % 49 == 1 { 3 } else { 0 },
        walk: 0.0,
    });
    game.run_for(ms(4000));
    let jumps: Vec<_> = game.host.applied.iter().filter(|input| input.value.jump).map(|input| &input.value).collect();
    assert!(jumps.len() >= 18 && jumps.windows(2).all(|pair| pair[1].tag - pair[0].tag == 49), "{jumps:?}");
    assert!(jumps.iter().all(|controls| controls.tag % 49 == 0));
    assert!(jumps.iter().filter(|controls| controls.weapon == 3).count() >= 15);
}

#[test]
fn a_missed_input_repeats_the_last_without_its_press_and_after_250_ms_is_the_default() {
    let mut game = Game::warm(clean(), |_| Controls { jump: true, ..walking(1.0) });
    game.cut_uplink(ms(1000));
    game.run_for(ms(900));
    let missed: Vec<_> = game.host.applied.iter().filter(|input| input.missed).map(|it| it.value.clone()).collect();
    assert_eq!(missed[..15], vec![walking(1.0); 15]);
    assert!(missed.len() > 40 && missed[15..].iter().all(|controls| *controls == Controls::default()));
    assert_eq!(game.server_stats().inputs_missed, missed.len() as u64);
}

#[test]
fn a_late_press_has_its_own_tick_values_view_and_keys() {
    for disturb in [Game::hold_uplink, Game::cut_uplink] {
        let mut game = Game::warm(clean(), |_| walking(1.0));
        disturb(&mut game, ms(150));
        game.jump_once();
        game.run_for(ms(1500));
        let sent = game.player.predicted.iter().find(|input| input.value.jump).unwrap();
        let [(late, tick)] = &game.host.late[..] else { panic!("{:?}", game.host.late) };
        assert_eq!((late, late.spawn_key(2)), (sent, sent.spawn_key(2)));
        assert!(*tick > late.tick);
        assert_eq!((game.host.runner.jumps, game.player.runner().jumps), (1, 1));
        assert_eq!(game.client_stats().presses_lost, 0);
    }
}

#[test]
fn a_press_that_is_too_late_is_counted_as_lost_and_taken_back() {
    for disturb in [Game::hold_uplink, Game::cut_uplink] {
        let mut game = Game::warm(clean(), |_| walking(1.0));
        disturb(&mut game, ms(600));
        game.jump_once();
        game.run_for(ms(2000));
        assert_eq!((game.host.runner.jumps, game.player.runner().jumps), (0, 0));
        assert_eq!(game.client_stats().presses_lost, 1);
    }
}

#[test]
fn one_client_steers_a_hundred_pawns_through_small_packets() {
    let mut net = Network::new(&GAME, config().scenes(false), clean(), 1);
    net.set_packet_size(320);
    let id = net.connect();
    let pawns: Vec<_> = (0..100).map(|_| net.server.spawn(&Runner::default()).unwrap().id()).collect();
    pawns.iter().for_each(|&pawn| net.server.set_owner(pawn, id).unwrap());
    for tick in 0..150 {
        net.step_game(
            |server| {
                for (number, &pawn) in pawns.iter().enumerate() {
                    let input = server.take_input::<Controls>(pawn).unwrap();
                    assert!(tick < 90 || (!input.missed && input.value.tag == number as u16), "{input:?}");
                }
            },
            |frame| {
                for (number, &pawn) in pawns.iter().enumerate() {
                    _ = frame.client.set_input(pawn, &Controls { tag: number as u16, ..walking(1.0) }, None);
                }
                while frame.client.poll_tick(frame.now).is_some() {}
            },
        );
    }
    let client = net.client(id);
    assert!(pawns.iter().all(|&pawn| client.known_tick(pawn) == Some(client.server_tick())));
}

#[test]
fn a_bot_supplies_input_for_one_tick_in_place_of_the_owner() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    game.net.server.supply_input(game.host.object, &walking(-0.3)).unwrap();
    game.tick();
    game.tick();
    let walks: Vec<_> = game.host.applied.iter().map(|input| (input.value.walk, input.missed)).collect();
    assert_eq!(walks, [(-0.25, false), (1.0, false)]);
}

#[test]
fn a_new_owner_inherits_no_input_and_the_old_one_no_longer_steers() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    let other = game.net.connect();
    game.run_for(ms(500));
    game.forget();
    game.net.server.set_owner(game.host.object, other).unwrap();
    game.run_for(ms(500));
    assert!(game.host.applied.iter().all(|input| input.missed && input.value == Controls::default()));
    assert!(game.server_stats().inputs_refused > 0);
    let pawn = game.host.object.id();
    assert_eq!(game.net.client(game.id).set_input(pawn, &walking(1.0), None), Err(Error::NotOwnPawn(pawn)));

    game.net.server.set_owner(game.host.object, game.id).unwrap();
    game.run_for(ms(1500));
    game.forget();
    game.run_for(ms(500));
    assert_eq!((game.missed(), game.player.corrections.len()), (0, 0));
}

#[test]
fn a_reference_in_an_input_is_withheld_unless_the_client_sees_its_object() {
    let mut net = Network::new(&GAME, config(), lossy(), 1);
    let id = net.connect();
    let [pawn, seen, hidden] = [(); 3].map(|()| net.server.spawn(&Runner::default()).unwrap().id());
    net.server.set_owner(pawn, id).unwrap();
    net.server.set_relevancy(hidden, Relevancy::Owner).unwrap();
    for (target, expected) in [(seen, seen.into()), (hidden, NetRef::default()), (seen, seen.into())] {
        let mut taken = Order::default();
        for _ in 0..90 {
            net.step_game(
                |server| taken = server.take_input(pawn).unwrap().value,
                |frame| {
                    _ = frame.client.set_input(pawn, &Order { target: target.into(), word: "go".into() }, None);
                    while frame.client.poll_tick(frame.now).is_some() {}
                },
            );
        }
        assert_eq!(taken, Order { target: expected, word: "go".into() });
    }
}

#[test]
fn input_and_its_pawn_stay_fresh_on_a_link_that_is_far_too_small() {
    for (budget, capacity) in [(Budget::bytes_per_second(8000), None), (Budget::default(), Some(128))] {
        let mut game = Game::new(config().budget(budget), clean(), 1);
        if let Some(kbit) = capacity {
            game.net.downlink(game.id).set_capacity(ms(0), Capacity::kilobits_per_second(kbit));
        }
        let crowd: Vec<_> = (0..600).map(|_| game.net.server.spawn(&Bullet::default()).unwrap()).collect();
        let mut ages = Vec::new();
        for tick in 0..480 {
            crowd.iter().for_each(|&bullet| game.net.server.sync(bullet, &Bullet { x: tick as f32 }).unwrap());
            let now = game.tick();
            let known = game.net.client(game.id).known_tick(game.host.object.id());
            ages.extend(known.filter(|_| tick > 240).map(|known| now - known));
            if tick == 240 {
                game.forget();
            }
        }
        assert!(game.server_stats().load.objects_waiting > 100);
        assert!(ages.len() > 200 && ages.iter().all(|&age| age <= 10), "{ages:?}");
        assert_eq!((game.missed(), game.player.corrections.len()), (0, 0));
    }
}

#[test]
fn pawns_take_no_more_than_half_of_a_budget_that_others_wait_for() {
    let mut game = Game::new(config().budget(Budget::bytes_per_second(1500)).scenes(false), clean(), 1);
    let bullet = game.net.server.spawn(&Bullet::default()).unwrap();
    for tick in 0..600 {
        game.net.server.sync(bullet, &Bullet { x: tick as f32 }).unwrap();
        game.tick();
    }
    assert!(game.net.client(game.id).get::<Bullet>(bullet.id()).unwrap().x > 570.0);
}

#[test]
fn reports_end_once_a_client_steers_nothing() {
    let mut game = Game::new(config().scenes(false), lossy(), 1);
    game.run_for(ms(2000));
    game.net.server.set_owner(game.host.object, Owner::Nobody).unwrap();
    game.run_for(ms(6000));
    let before = (game.server_stats().packets_sent, game.client_stats().packets_sent);
    game.run_for(ms(2000));
    assert!(game.server_stats().packets_sent - before.0 < 10 && game.client_stats().packets_sent - before.1 < 10);
}

#[test]
fn each_mistake_has_an_error_that_names_it() {
    #[derive(Replicated, Default)]
    struct Essay {
        text: String,
    }
    const PROTOCOL: netblob::Protocol = netblob::protocol! { objects: [Runner], inputs: [Controls, Essay] };

    let mut net = Network::new(&PROTOCOL, config(), clean(), 1);
    let (id, pawn) = (net.connect(), net.server.spawn(&Runner::default()).unwrap().id());
    let member = net.server.attach(pawn, &Runner::default()).unwrap().id();
    net.server.set_owner(pawn, id).unwrap();
    net.run(30);
    assert!(matches!(net.server.take_input::<Runner>(pawn), Err(Error::NotAnInput(name)) if name.ends_with("Runner")));
    assert_eq!(net.server.take_input::<Essay>(pawn).err(), Some(Error::InputTooLarge("Essay")));
    assert_eq!(net.server.take_input::<Controls>(member), Err(Error::Subobject(member)));
    assert!(net.server.take_input::<Controls>(pawn).is_ok());
    assert_eq!(net.server.take_input::<Controls>(pawn), Err(Error::InputTaken(pawn)));
    assert_eq!(net.client(id).take_input::<Controls>(pawn), Err(Error::NoPredictedTick));

    let mut net = Network::new(&PROTOCOL, Config::default(), clean(), 1);
    let (id, pawn) = (net.connect(), net.server.spawn(&Runner::default()).unwrap().id());
    net.server.set_owner(pawn, id).unwrap();
    net.run(30);
    assert_eq!(net.server.take_input::<Controls>(pawn), Err(Error::NoTickLength));
    assert_eq!(net.client(id).set_input(pawn, &walking(0.0), None), Err(Error::NoTickLength));
}

#[test]
fn ends_whose_inputs_differ_in_a_press_or_a_default_do_not_connect() {
    macro_rules! keys {
        ($($key:ident)?, $default:expr) => {{
            #[derive(Replicated)]
            struct Keys {
                #[net($($key)?)]
                fire: bool,
            }
            impl Default for Keys {
                fn default() -> Self {
                    Self { fire: $default }
                }
            }
            netblob::protocol! { inputs: [Keys] }
        }};
    }
    for (theirs, connects) in [(keys!(once, false), true), (keys!(, false), false), (keys!(once, true), false)] {
        let mut net = Network::new(&keys!(once, false), config(), clean(), 1);
        let id = net.connect_client(Client::new(&theirs, config(), net.now()));
        net.run(60);
        match net.client(id).disconnect_reason() {
            Some(DisconnectReason::SchemaMismatch { types, .. }) => assert!(!connects && types == &["Keys"]),
            other => assert!(connects && other.is_none(), "{other:?}"),
        }
    }
}

#[test]
fn a_press_in_the_first_frame_with_a_pawn_goes_to_the_next_tick() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    game.net.server.set_owner(game.host.object, Owner::Nobody).unwrap();
    game.run_for(ms(2000));
    game.jump_once();
    game.net.server.set_owner(game.host.object, game.id).unwrap();
    game.run_for(ms(2000));
    assert_eq!((game.host.runner.jumps, game.client_stats().presses_lost), (1, 0));
}

#[test]
fn a_press_does_not_get_past_a_supplied_input_by_being_late() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    game.jump_once();
    game.hold_uplink(ms(150));
    for _ in 0..60 {
        game.net.server.supply_input(game.host.object, &walking(0.0)).unwrap();
        game.tick();
    }
    assert_eq!((game.host.runner.jumps, game.client_stats().presses_lost), (0, 1));
}

#[test]
fn a_press_for_an_object_that_never_takes_input_is_counted_as_lost() {
    let mut game = Game::new(config(), clean(), 1);
    game.jump_once();
    for _ in 0..200 {
        game.net.step_frames(|frame| game.player.frame(frame.client, frame.now));
    }
    assert_eq!(game.client_stats().presses_lost, 1);
}
