//! The client's ticks run just far enough ahead, whatever happens to the link or to either game.

use std::time::Duration;

use netblob::sim::Faults;

use crate::common::*;

fn lead(game: &mut Game) -> Duration {
    game.client_stats().input_lead.unwrap()
}

#[test]
fn no_input_is_late_on_a_steady_link_at_any_tick_and_frame_rate() {
    for (ticks, frames, delay) in
        [(15, 60, 0), (15, 144, 0), (60, 60, 0), (60, 144, 25), (128, 60, 150), (240, 240, 40)]
    {
        let mut game = Game::new(config().tick_length(hertz(ticks)), Faults::none().delay(ms(delay)), 1);
        game.net.set_frame_length(game.id, hertz(frames));
        game.run_for(ms(8000));
        let case = format!("{ticks} Hz, {frames} fps, {delay} ms");
        assert_eq!((game.server_stats().inputs_missed, game.player.corrections.len()), (0, 0), "{case}");
        assert!(game.host.applied.last().is_some_and(|input| !input.missed), "{case}");
        let most = ms(2 * delay) + hertz(ticks) * 3 + hertz(frames) * 2;
        assert!(lead(&mut game) < most, "{case}: {:?}", lead(&mut game));
    }
}

#[test]
fn a_clock_that_drifts_misses_next_to_nothing() {
    for drift in [-0.003, -0.001, 0.001, 0.003] {
        let mut game = Game::warm(clean(), restless(1));
        game.net.set_frame_length(game.id, hertz(60));
        game.net.set_clock_drift(game.id, drift);
        game.run_for(ms(30_000));
        assert!(game.missed() <= 3 && lead(&mut game) < ms(150), "{drift}: {} missed", game.missed());
    }
}

#[test]
fn the_margin_follows_loss_and_jitter_to_miss_a_small_share() {
    let mut leads = Vec::new();
    for faults in [Faults::none().delay(ms(50)), lossy(), lossy().loss(0.25), lossy().jitter(ms(100))] {
        let mut game = Game::new(config(), faults, 2);
        game.run_for(ms(15_000));
        game.forget();
        game.run_for(ms(45_000));
        assert!(game.missed() * 150 < game.host.applied.len(), "{faults:?}: {} missed", game.missed());
        leads.push(lead(&mut game));
    }
    assert!(leads[0] < leads[1] && leads[1] < leads[2] && leads[1] < leads[3], "{leads:?}");
}

#[test]
fn a_longer_route_is_followed_within_a_second_and_a_shorter_one_gives_the_lead_back() {
    let mut game = Game::warm(Faults::none().delay(ms(25)), restless(1));
    let short = lead(&mut game);
    game.net.set_faults(Faults::none().delay(ms(100)));
    game.run_for(ms(1000));
    assert!(game.missed() > 0);
    game.forget();
    game.run_for(ms(3000));
    game.net.set_faults(Faults::none().delay(ms(25)));
    game.run_for(ms(8000));
    assert_eq!(game.missed(), 0);
    assert!(lead(&mut game) < short + ms(20), "{:?}", lead(&mut game));
}

#[test]
fn a_stall_of_the_link_or_the_client_leaves_no_trace() {
    let stalls: [fn(&mut Game, Duration); 4] = [
        Game::hold_uplink,
        Game::cut_uplink,
        |game, time| {
            let until = game.net.now() + time;
            game.net.downlink(game.id).hold_until(until);
        },
        |game, time| game.net.freeze_until(game.id, game.net.now() + time),
    ];
    for (kind, stall) in stalls.into_iter().enumerate() {
        for time in [ms(400), ms(5000)] {
            let mut game = Game::warm(clean(), restless(1));
            let before = lead(&mut game);
            stall(&mut game, time);
            game.run_for(time + ms(1000));
            game.forget();
            game.run_for(ms(2000));
            assert_eq!((game.missed(), game.player.corrections.len()), (0, 0), "stall {kind} of {time:?}");
            assert!(lead(&mut game) < before + ms(20), "stall {kind} of {time:?}: {:?}", lead(&mut game));
            assert!(game.player.predicted.windows(2).all(|pair| pair[0].tick < pair[1].tick));
        }
    }
}

#[test]
fn ticks_that_the_server_drops_slow_the_client_until_they_agree() {
    let mut game = Game::warm(clean(), restless(1));
    game.net.set_frame_length(game.id, hertz(60));
    game.run_for(ms(1000));
    let ahead = |game: &mut Game| game.net.client(game.id).predicted_tick().unwrap() - game.net.server.current_tick();
    let before = ahead(&mut game);
    game.net.set_tick_length(ms(1000));
    game.tick();
    game.net.set_tick_length(hertz(60));
    assert!(ahead(&mut game) > 50);
    game.run_for(ms(7000));
    assert!(ahead(&mut game) <= before + 1, "{}", ahead(&mut game));
    assert_eq!((game.missed(), game.player.corrections.len()), (0, 0));
}
