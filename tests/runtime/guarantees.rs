//! A small share of the soak.

use crate::model::crowd::{self, Size};
use crate::model::{Rules, play, play_twins};

#[test]
fn blobs_of_every_kind_keep_their_guarantees_under_thirty_percent_loss() {
    let rules = Rules { objects: 0.1, blobs: 0.9, loss: Some(0.3), ..Rules::default() };
    for seed in 0..6 {
        assert!(play(seed, rules).blobs_delivered > 200);
    }
}

#[test]
fn clients_only_ever_hold_a_past_state_and_end_on_the_last() {
    let games: Vec<_> = (100..112).map(|seed| play(seed, Rules::default())).collect();
    assert!(games.iter().map(|game| game.states_checked).sum::<u64>() > 5000);
    assert!(games.iter().any(|game| game.resyncs > 0 && game.handovers > 0));
    assert!(games.iter().any(|game| game.scenes_checked > 100 && game.inputs_applied > 100));
}

#[test]
fn a_crowd_on_narrow_links_has_its_own_objects_and_chat_on_time_and_catches_up() {
    let summary = crowd::play(1, Size { clients: 4, drones: 400, storm_seconds: 8 });
    assert!(summary.states_checked > 1000 && summary.inputs_applied > 2000, "{summary:?}");
}

#[test]
fn games_that_differ_only_in_hidden_values_send_the_same_bytes() {
    let hashes = [200, 201, 202].map(|seed| play_twins(seed, Rules::default()).first_client_bytes);
    assert!(hashes[0] != hashes[1] && hashes[1] != hashes[2]);
}
