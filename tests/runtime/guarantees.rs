//! A small share of the soak.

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
}

#[test]
fn games_that_differ_only_in_hidden_values_send_the_same_bytes() {
    let hashes = [200, 201, 202].map(|seed| play_twins(seed, Rules::default()).first_client_bytes);
    assert!(hashes[0] != hashes[1] && hashes[1] != hashes[2]);
}
