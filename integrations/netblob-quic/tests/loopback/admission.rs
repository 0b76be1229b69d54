//! Tokens and limits: who gets in.

use std::time::Duration;

use netblob_quic::{AcceptError, ConnectionError, Identity, MAX_TOKEN, QuicClient, Request, ServerOptions, SetupError};

use crate::harness::{Game, PATIENCE, options};
use crate::path::await_loopback;

fn guarded(options: ServerOptions) -> Game {
    let mut game = Game::with(&Identity::self_signed().unwrap(), options);
    game.accept_all = false;
    game
}

fn ask(game: &mut Game, token: &[u8]) -> Request {
    game.knock(token);
    game.until("the token arrives", |game| !game.requests.is_empty());
    game.requests.pop().unwrap()
}

#[test]
fn nothing_is_sent_until_the_game_accepts_the_token() {
    let mut game = guarded(options());
    let request = ask(&mut game, b"open sesame");
    assert_eq!(request.token(), b"open sesame");
    assert!(!format!("{request:?}").contains("token"));
    game.idle();
    assert_eq!(game.server.connections().count(), 0);
    assert_eq!(game.players[0].client.stats().packets_received, 0);

    let address = request.address();
    let id = game.quic.accept(request, game.now(), &mut game.server).unwrap();
    game.until("the board arrives", |game| game.players[0].round().is_some());
    assert_eq!(game.joined, [id]);
    assert_eq!(game.quic.address(id), Some(address));
}

#[test]
fn a_refused_token_gets_the_reason_and_no_state() {
    let mut game = guarded(options());
    let request = ask(&mut game, b"guess");
    game.quic.refuse(request, "wrong password");
    assert!(matches!(game.failure(), ConnectionError::Refused(reason) if reason == "wrong password"));
    assert!(game.joined.is_empty() && game.left.is_empty());
}

#[test]
fn a_long_reason_is_cut_between_characters() {
    let mut game = guarded(options());
    let request = ask(&mut game, b"");
    game.quic.refuse(request, &"€".repeat(5000));
    assert!(matches!(game.failure(), ConnectionError::Refused(reason) if reason == "€".repeat(333)));
}

#[test]
fn the_longest_token_arrives_whole_and_a_longer_one_is_an_error() {
    let mut game = guarded(options());
    let token: Vec<u8> = (0..=MAX_TOKEN).map(|at| (at % 251) as u8).collect();
    assert_eq!(ask(&mut game, &token[..MAX_TOKEN]).token(), &token[..MAX_TOKEN]);
    let refused = QuicClient::connect(game.quic.local_addr(), &game.trust, &token);
    assert!(matches!(refused, Err(SetupError::TokenTooLong(4097))));
}

#[test]
fn a_full_server_turns_clients_away_until_a_place_is_free() {
    let mut game = Game::with(&Identity::self_signed().unwrap(), options().max_clients(2));
    let first = game.join();
    game.join();
    game.knock(b"");
    assert!(matches!(game.failure(), ConnectionError::ServerFull));

    game.server.disconnect(first);
    game.until("the first has left", |game| !game.left.is_empty());
    game.join();
    assert_eq!(game.server.connections().count(), 2);
}

#[test]
fn two_requests_cannot_share_the_last_place() {
    let mut game = guarded(options().max_clients(1));
    let (first, second) = (ask(&mut game, b"1"), ask(&mut game, b"2"));
    game.quic.accept(first, game.now(), &mut game.server).unwrap();
    assert_eq!(game.quic.accept(second, game.now(), &mut game.server), Err(AcceptError::ServerFull));
    assert!(matches!(game.failure(), ConnectionError::ServerFull));
}

#[test]
fn clients_past_the_pending_limit_wait_their_turn() {
    let mut game = guarded(options().max_pending(1));
    let first = ask(&mut game, b"1");
    game.knock(b"2");
    game.idle();
    assert!(game.requests.is_empty());
    game.quic.accept(first, game.now(), &mut game.server).unwrap();
    game.until("the second asks", |game| !game.requests.is_empty());
    assert_eq!(game.requests[0].token(), b"2");
}

#[test]
fn a_client_with_a_long_timeout_can_wait_minutes_for_its_turn() {
    let mut game = guarded(options().max_pending(1));
    let first = ask(&mut game, b"1");
    game.knock(b"2");
    game.quic.follow_game_clock();
    game.players.iter_mut().for_each(|player| player.quic.follow_game_clock());
    let pass = |game: &mut Game, seconds: u32| {
        let step = Duration::from_millis(100);
        for _ in 0..10 * seconds {
            game.skipped += step;
            game.players.iter_mut().for_each(|player| player.skipped += step);
            game.step();
            await_loopback();
        }
    };
    pass(&mut game, 125);
    assert!(game.requests.is_empty() && game.players[1].ended.is_none(), "{:?}", game.players[1].error);
    game.quic.accept(first, game.now(), &mut game.server).unwrap();
    pass(&mut game, 20);
    assert!(matches!(&game.requests[..], [request] if request.token() == b"2"));
}

#[test]
fn a_request_that_is_never_answered_ends() {
    let mut game = guarded(options());
    let request = ask(&mut game, b"");
    game.skipped += PATIENCE;
    assert!(matches!(game.failure(), ConnectionError::Unanswered));
    assert_eq!(game.quic.accept(request, game.now(), &mut game.server), Err(AcceptError::Gone));
}

#[test]
fn the_request_of_a_client_that_left_does_not_admit_the_next_one() {
    // With room for one, the second client gets the first one's place in every table.
    let mut game = guarded(options().max_pending(1));
    let stale = ask(&mut game, b"right");
    game.players.clear();
    let _waiting = ask(&mut game, b"wrong");
    assert_eq!(game.quic.accept(stale, game.now(), &mut game.server), Err(AcceptError::Gone));
    assert_eq!(game.server.connections().count(), 0);
}
