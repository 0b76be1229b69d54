//! The prediction of one object.

use std::sync::atomic::{AtomicU32, Ordering};

use netblob::predict::{Cause, Pawn, Predicted, Rollback, Settings};
use netblob::sim::Faults;
use netblob::{Tick, UpdateRate};

use crate::common::*;

#[test]
fn with_a_deterministic_step_and_no_miss_nothing_is_ever_replayed() {
    for scenes in [true, false] {
        let mut game = Game::new(config().scenes(scenes), clean(), 1);
        game.net.server.set_update_rate(game.host.object, UpdateRate::every(3)).unwrap();
        game.run_for(ms(2000));
        assert!(game.player.corrections.is_empty());
        game.forget();
        game.net.downlink(game.id).set_faults(clean().loss(0.3).jitter(ms(50)).reordering(0.2));
        game.run_for(ms(10_000));
        assert_eq!((game.missed(), game.player.corrections.len(), game.player.deepest), (0, 0, 0));
        assert!(game.host.runner.jumps > 20);
    }
}

#[test]
fn under_loss_every_correction_follows_a_missed_input() {
    let mut game = Game::new(config(), lossy().loss(0.2).bursts(4.0), 1);
    game.run_for(ms(30_000));
    assert!(!game.player.corrections.is_empty());
    assert!(game.player.corrections.iter().all(|it| it.cause == Cause::MissedInput), "{:?}", game.player.corrections);
}

#[test]
fn the_pawn_moves_in_the_frame_of_the_key() {
    let mut game = Game::warm(clean().delay(ms(200)), |_| walking(0.0));
    game.player.hands = Box::new(|_| walking(1.0));
    game.tick();
    assert!(game.player.runner().x > 0.0 && game.host.runner.x == 0.0);
}

#[test]
fn a_rooted_player_who_holds_a_key_is_pulled_back_although_nothing_is_sent() {
    let mut game = Game::new(config().scenes(false), lossy(), 1);
    game.player.hands = Box::new(|_| walking(1.0));
    game.host.step = |_, _| {};
    game.run_for(ms(5000));
    assert!(game.player.drawn.iter().skip(60).all(|&x| x < 2.5), "{:?}", game.player.drawn.last());
}

#[test]
fn a_correction_names_its_field_its_tick_and_both_values() {
    let mut game = Game::warm(clean(), |_| walking(0.0));
    game.host.runner.x = 1.5;
    let tick = game.tick();
    game.run_for(ms(500));
    let [correction] = &game.player.corrections[..] else { panic!("{:?}", game.player.corrections) };
    assert_eq!((correction.object, correction.difference.field()), (game.host.object.id(), "Runner.x"));
    let expected = "`Runner.x` was predicted as 0.00, and is 1.50 (the server had every input)";
    assert_eq!(correction.to_string(), format!("object 0v0 at tick {tick}: {expected}"));
}

#[test]
fn a_difference_under_a_step_is_replayed_and_not_reported() {
    let mut game = Game::warm(clean(), |_| walking(0.0));
    game.host.runner.x = 0.001;
    game.run_for(ms(500));
    assert_eq!((game.player.runner().x, game.player.corrections.len()), (0.001, 0));
}

#[test]
fn a_correction_fades_on_the_screen_and_a_teleport_does_not() {
    for (frames, teleports) in [(60, false), (240, false), (60, true)] {
        let mut game = Game::warm(clean(), |_| walking(1.0));
        game.net.set_frame_length(game.id, hertz(frames));
        game.run_for(ms(2000));
        game.forget();
        game.host.runner.x += 2.0;
        if teleports {
            game.net.server.teleport(game.host.object).unwrap();
        }
        game.run_for(ms(1000));
        let largest = game.player.drawn.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
        assert!(if teleports { largest > 2.0 } else { largest < 0.6 }, "{frames} fps: {largest}");
        assert!(game.player.drawn.is_sorted());
        assert!((game.player.runner().x - game.player.drawn.last().unwrap()).abs() < 0.12);
        assert_eq!(game.player.corrections[0].cause, if teleports { Cause::Teleport } else { Cause::Server });
    }
}

#[test]
fn what_is_drawn_moves_evenly_between_ticks() {
    let mut game = Game::new(config().tick_length(hertz(20)), lossy(), 1);
    game.player.hands = Box::new(|_| walking(1.0));
    game.net.set_frame_length(game.id, hertz(144));
    game.run_for(ms(10_000));
    game.forget();
    game.run_for(ms(3000));
    let usual = 7.0 / 60.0 * 20.0 / 144.0;
    assert!(game.player.drawn.windows(2).all(|pair| ((pair[1] - pair[0]) / usual - 1.0).abs() < 0.06));
}

#[test]
fn skipped_fields_roll_back_and_notifies_are_left_for_the_game() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    let offset =
        |game: &mut Game| game.player.predicted.last().unwrap().tick.get() - u64::from(game.player.runner().steps);
    let (before, mut copy) = (offset(&mut game), Runner::default());
    game.host.runner.jumps = 5;
    game.run_for(ms(500));
    assert!(game.player.deepest > 4);
    assert_eq!((offset(&mut game), game.player.runner().jumps), (before, 5));
    assert_eq!(game.net.client(game.id).apply(game.host.object.id(), &mut copy).unwrap().len(), 1);
}

#[test]
fn a_state_of_a_tick_that_the_client_has_not_reached_is_compared_when_that_comes() {
    let mut game = Game::warm(Faults::none(), |_| walking(0.0));
    let (id, settings) = (game.host.object.id(), Settings::default());
    let start = game.net.server.current_tick();
    let mut behind = Predicted::<Runner>::new(game.net.client(game.id), id, settings).unwrap();
    let mut rollback = Rollback::new(settings);
    rollback.compare(game.net.client(game.id), &mut behind).unwrap();
    let replay = rollback.take_replay(game.net.client(game.id)).unwrap();
    let mut runner = behind.rewind(replay).clone();
    replay.ticks().for_each(|tick| _ = behind.record(tick, &mut runner));

    game.host.runner.x = 3.0;
    (0..10).for_each(|_| _ = game.tick());
    assert!(behind.tick() < start + 10);
    assert!(rollback.compare(game.net.client(game.id), &mut behind).unwrap().is_none());
    (behind.tick().get() + 1..=start.get() + 10).for_each(|tick| _ = behind.record(Tick::new(tick), &mut runner));
    game.tick();
    let correction = rollback.compare(game.net.client(game.id), &mut behind).unwrap().unwrap();
    assert_eq!((correction.tick, behind.value().x), (start + 10, 3.0));
}

#[test]
fn a_rollback_is_no_deeper_than_its_cap_and_still_ends_at_the_servers_state() {
    let mut game = Game::new(config(), clean().delay(ms(250)), 1);
    game.player.settings = Settings::default().max_depth(8);
    game.run_for(ms(5000));
    game.player.hands = Box::new(|_| walking(0.0));
    game.run_for(ms(3000));
    assert_eq!(game.player.deepest, 8);
    assert!((game.player.runner().x - game.host.runner.x).abs() < 1e-4);
    assert_eq!(game.player.runner().jumps, game.host.runner.jumps);
}

#[test]
fn check_mode_names_the_field_that_a_step_does_not_reproduce() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let mut game = Game::new(config(), lossy(), 1);
    game.player.settings = Settings::default().check(true);
    game.run_for(ms(5000));
    assert!(game.player.corrections.iter().all(|correction| correction.cause == Cause::MissedInput));

    // The server is cut off, so only the check can find it, and it is far under a step.
    game.forget();
    game.net.downlink(game.id).black_out_until(ms(60_000));
    game.run_for(ms(200));
    game.player.step = |runner, input| {
        step(runner, input);
        runner.speed += (CALLS.fetch_add(1, Ordering::Relaxed) % 7) as f32 * 1e-5;
    };
    game.run_for(ms(100));
    let found = game.player.corrections.iter().find(|correction| correction.cause == Cause::NotReproduced).unwrap();
    assert_eq!(found.difference.field(), "Runner.speed");
}

#[test]
fn rolling_back_twelve_ticks_allocates_nothing_once_warm() {
    let mut game = Game::warm(clean().delay(ms(90)), |_| walking(1.0));
    let mut pawn: Pawn<Runner, Controls> = game.player.pawn.take().unwrap();
    for round in 0..400 {
        game.host.runner.x += 1.0;
        game.net.step_game(
            |server| game.host.serve(server),
            |frame| {
                let (client, mut depth, mut corrected) = (frame.client, 0, false);
                while client.poll_event().is_some() {}
                let counted = allocation_counter::measure(|| {
                    let replayed = pawn.reconcile(client, |runner, input| {
                        depth += 1;
                        step(runner, input);
                    });
                    corrected = replayed.unwrap().is_some();
                    client.set_input(pawn.id(), &walking(1.0), client.scene_time(frame.now)).unwrap();
                    while client.poll_tick(frame.now).is_some() {
                        pawn.advance(client, step).unwrap();
                    }
                    std::hint::black_box(pawn.shown(client, frame.now));
                });
                assert!(round < 200 || (corrected && depth >= 12 && counted.count_total == 0), "{depth}: {counted:?}");
            },
        );
    }
}

#[test]
fn a_miss_is_named_as_the_cause_at_the_very_start_and_after_a_long_silence() {
    for (warm_up, silence) in [(0, 0), (3000, 1500)] {
        let mut game = Game::new(config(), clean(), 1);
        game.run_for(ms(warm_up));
        while game.player.predicted.is_empty() {
            game.tick();
        }
        game.cut_uplink(ms(400));
        let until = game.net.now() + ms(silence);
        game.net.downlink(game.id).black_out_until(until);
        game.run_for(ms(3000));
        let causes: Vec<_> = game.player.corrections.iter().map(|correction| correction.cause).collect();
        assert!(!causes.is_empty() && causes.iter().all(|&cause| cause == Cause::MissedInput), "{causes:?}");
    }
}

#[test]
fn the_first_correction_of_a_host_is_reported() {
    let mut game = Game::new(config(), clean(), 1);
    game.id = game.net.connect_local();
    game.net.server.set_owner(game.host.object, game.id).unwrap();
    game.run_for(ms(1000));
    game.host.runner.x += 5.0;
    game.run_for(ms(100));
    assert_eq!(Vec::from_iter(game.player.corrections.iter().map(|it| it.cause)), [Cause::Server]);
}

#[test]
fn a_pawn_starts_afresh_after_a_loading_screen_that_did_not_follow_it() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    let epoch = game.net.server.resync(game.id).unwrap();
    game.net.server.admit(game.id).unwrap();
    game.host.runner = Runner { x: -500.0, ..Runner::default() };
    for _ in 0..60 {
        game.net.step_game(|server| game.host.serve(server), |frame| frame.client.ready(epoch));
    }
    let mut pawn = game.player.pawn.take();
    let followed = Pawn::follow(&mut pawn, game.net.client(game.id), Settings::default()).unwrap();
    assert_eq!(followed.unwrap().value().x, -500.0);
}
