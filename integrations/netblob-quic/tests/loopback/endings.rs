//! How connections end, and what each side is told.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use netblob::sim::Faults;
use netblob::{DisconnectReason, Protocol, Replicated};
use netblob_quic::{Identity, Trust};

use crate::harness::{GAME, Game, Note, PATIENCE, Player, options, wait};

#[test]
fn a_different_schema_is_named_at_both_ends() {
    #[derive(Replicated)]
    struct Board {
        round: u16,
    }
    const OLDER: Protocol = netblob::protocol! { blobs: [Note], objects: [Board] };

    let mut game = Game::new();
    game.players.push(Player::new(game.quic.local_addr(), &game.trust, b"", &OLDER));
    game.until("both have given up", |game| game.players[0].ended.is_some() && !game.left.is_empty());
    for reason in [game.players[0].ended.as_ref().unwrap(), &game.left[0].1] {
        assert!(matches!(reason, DisconnectReason::SchemaMismatch { types, .. } if types == &["Board"]), "{reason}");
    }
    assert!(game.joined.is_empty() && game.players[0].round().is_none());
}

/// The test runs itself a second time as the client, which this variable tells where to go.
const VICTIM: &str = "NETBLOB_QUIC_VICTIM";

#[test]
fn a_killed_client_times_out_and_frees_its_place() {
    if let Ok(server) = env::var(VICTIM) {
        let (address, fingerprint) = server.split_once(' ').unwrap();
        let trust = Trust::fingerprint(fingerprint.parse().unwrap());
        let mut player = Player::new(address, &trust, b"", &GAME);
        return wait("this process is killed", || {
            player.step();
            player.ended.is_some()
        });
    }
    let identity = Identity::self_signed().unwrap();
    let mut game = Game::with(&identity, options().max_clients(1));
    let mut victim = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env(VICTIM, format!("{} {}", game.quic.local_addr(), identity.fingerprint()))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    game.until("the victim has joined", |game| !game.joined.is_empty());
    victim.kill().unwrap();
    victim.wait().unwrap();
    game.idle();
    assert!(game.left.is_empty(), "a killed client says no goodbye");

    game.skipped += PATIENCE;
    game.until("the server gives up on it", |game| !game.left.is_empty());
    assert_eq!(game.left, [(game.joined[0], DisconnectReason::TimedOut)]);
    game.join();
}

#[test]
fn a_kicked_client_is_told_and_the_others_play_on() {
    let mut game = Game::new();
    let kicked = game.join();
    game.join();
    game.server.disconnect(kicked);
    game.set_round(1);
    game.until("one has left and the other has the change", |game| {
        game.players[0].ended.is_some() && !game.left.is_empty() && game.players[1].round() == Some(1)
    });
    assert_eq!(game.players[0].ended, Some(DisconnectReason::ClosedByPeer));
    assert_eq!(game.left, [(kicked, DisconnectReason::Closed)]);
    assert_eq!(game.quic.wire_stats(kicked), None);
}

#[test]
fn the_server_hears_of_a_client_that_shuts_down_or_is_dropped() {
    let mut game = Game::new();
    let ids = [game.join(), game.join()];
    // The goodbye is still on the simulated link when the socket closes.
    let Player { mut quic, mut client, .. } = game.players.remove(0);
    quic.set_faults(Faults::none().delay(PATIENCE));
    quic.shutdown(&mut client);
    game.until("the first has left", |game| game.left.len() == 1);
    game.players.clear();
    game.until("the second has left", |game| game.left.len() == 2);
    assert_eq!(game.left, ids.map(|id| (id, DisconnectReason::ClosedByPeer)));
}

#[test]
fn every_client_hears_of_a_server_that_shuts_down_or_is_dropped() {
    for clean in [true, false] {
        let mut game = Game::new();
        game.join();
        game.join();
        game.accept_all = false;
        game.knock(b"");
        game.until("the third waits for an answer", |game| !game.requests.is_empty());
        let Game { quic, mut server, mut players, .. } = game;
        if clean {
            quic.shutdown(&mut server)
        } else {
            drop(quic)
        }
        wait("all are told", || {
            players.iter_mut().for_each(Player::step);
            players.iter().all(|player| player.ended.is_some())
        });
        for player in &players {
            assert_eq!(player.ended, Some(DisconnectReason::ClosedByPeer));
            assert!(player.error.is_none());
        }
    }
}

#[test]
fn a_client_that_leaves_between_distant_ticks_frees_its_place() {
    let mut game = Game::with(&Identity::self_signed().unwrap(), options().max_clients(2));
    let first = game.join();
    game.players.clear();
    // Without a tick, QUIC forgets the first client and gives its handle to the second.
    for turn in 0..600 {
        if turn == 500 {
            game.knock(b"");
        }
        game.quic.receive(game.now(), &mut game.server).unwrap();
        game.players.iter_mut().for_each(Player::step);
        thread::sleep(Duration::from_millis(3));
    }
    game.until("the second has joined", |game| game.joined.len() == 2);
    assert_eq!(game.quic.address(first), None);
    game.join();
}
