//! State and blobs over good, bad and congested links.

use std::net::UdpSocket;
use std::time::Duration;

use netblob::sim::Faults;
use netblob::{Budget, To};

use crate::harness::{Game, Note};

fn note(len: usize) -> Note {
    Note { bytes: (0..len).map(|at| (at % 253) as u8).collect() }
}

#[test]
fn state_and_blobs_cross_a_bad_link_in_both_directions() {
    let mut game = Game::new();
    game.knock(b"");
    let faults = Faults::none().loss(0.1).duplication(0.05).reordering(0.05).delay(Duration::from_millis(5));
    game.players[0].quic.set_faults(faults);
    game.until("the player has joined", |game| !game.joined.is_empty());

    let notes = [0, 10, 20_000, 1, 3000].map(note);
    for note in &notes {
        game.server.send(To::All, note).unwrap();
        game.players[0].client.send(note).unwrap();
    }
    let mut round = 0;
    game.until("the blobs are there, and packets were lost", |game| {
        round += 1;
        game.set_round(round);
        let lost = game.server.stats(game.joined[0]).unwrap().packets_lost;
        game.notes.len() == notes.len() && game.players[0].notes.len() == notes.len() && lost > 0
    });
    game.until("the last state is there", |game| game.players[0].round() == Some(round));
    assert!(game.notes == notes && game.players[0].notes == notes);
}

#[test]
fn packets_grow_to_what_the_path_carries() {
    let mut game = Game::new();
    let id = game.join();
    game.until("the path is probed", |game| game.quic.wire_stats(id).unwrap().packet_size > 1300);
    let before = game.players[0].client.stats();
    game.server.send(To::All, &note(200_000)).unwrap();
    game.until("the blob is there", |game| !game.players[0].notes.is_empty());
    let (after, wire) = (game.players[0].client.stats(), game.players[0].quic.wire_stats());
    assert!(game.players[0].notes == [note(200_000)]);
    assert_eq!(after.packets_refused, before.packets_refused);
    assert!(wire.bytes_received > after.bytes_received);
}

#[test]
fn a_congested_link_with_no_budget_builds_no_queue_of_old_states() {
    let mut game = Game::new();
    let id = game.join();
    game.server.set_budget(id, Budget::UNLIMITED).unwrap();
    game.idle();
    let counts =
        |game: &Game| (game.server.stats(id).unwrap().packets_sent, game.quic.wire_stats(id).unwrap().datagrams_sent);
    let (built_before, sent_before) = counts(&game);

    // With no acknowledgements, QUIC's window fills.
    game.quic.set_faults(Faults::none().loss(1.0));
    let (mut round, mut congested_rounds) = (0, 0);
    game.until("the link has been congested for 200 ticks", |game| {
        round += 1;
        game.set_round(round);
        let (built, sent) = counts(game);
        assert!(built - built_before <= sent - sent_before + 1, "more than one packet waits");
        congested_rounds += u32::from(game.quic.wire_stats(id).unwrap().congested);
        congested_rounds == 200
    });
    game.step();

    game.quic.set_faults(Faults::none());
    let received_before = game.players[0].client.stats().bytes_received;
    game.until("the newest state is there", |game| game.players[0].round() == Some(round));
    let received = game.players[0].client.stats().bytes_received - received_before;
    assert!(received < 30_000, "catching up took {received} bytes, and the 200 old states have 120,000");
}

#[test]
fn two_hundred_clients_join_at_once() {
    let mut game = Game::new();
    for _ in 0..200 {
        game.knock(b"");
    }
    game.until("all have joined", |game| game.players.iter().all(|player| player.round().is_some()));
    game.set_round(7);
    for (len, player) in game.players.iter_mut().enumerate() {
        player.client.send(&note(len)).unwrap();
    }
    game.until("all are heard and up to date", |game| {
        game.notes.len() == 200 && game.players.iter().all(|player| player.round() == Some(7))
    });
    game.notes.sort_by_key(|note| note.bytes.len());
    assert!(game.notes == (0..200).map(note).collect::<Vec<_>>());
    assert_eq!((game.joined.len(), game.left.len()), (200, 0));
}

#[test]
fn datagrams_that_are_not_quic_harm_no_one() {
    let mut game = Game::new();
    let id = game.join();
    let stray = UdpSocket::bind("127.0.0.1:0").unwrap();
    for len in [0, 1, 20, 1200, 9000] {
        for byte in [0x00, 0x4e, 0xc0, 0xff] {
            stray.send_to(&vec![byte; len], game.quic.local_addr()).unwrap();
        }
    }
    game.set_round(1);
    game.until("the change is there", |game| game.players[0].round() == Some(1));
    assert_eq!(game.server.connections().collect::<Vec<_>>(), [id]);
}
