//! Names with several addresses, and sockets that the game brings.

use std::net::{SocketAddr, UdpSocket};

use netblob_quic::{ConnectionError, Identity, QuicClient, QuicServer, SetupError, Trust};

use crate::harness::{GAME, Game, Player, options};
use crate::path::{await_loopback, loopback};

/// No connection can be made to port 0, so nothing is ever sent there.
const UNUSABLE: &str = "127.0.0.1:0";

fn knock_at(game: &mut Game, addresses: &[SocketAddr]) {
    game.players.push(Player::new(addresses, &game.trust, b"", &GAME));
}

#[test]
fn a_server_is_reached_at_the_last_address_of_its_name() {
    let (mut game, mut stranger, silent) = (Game::new(), Game::new(), loopback());
    stranger.accept_all = false;
    let addresses =
        [UNUSABLE.parse().unwrap(), silent.local_addr().unwrap(), stranger.quic.local_addr(), game.quic.local_addr()];
    knock_at(&mut game, &addresses);
    game.until("the player has the board", |game| {
        stranger.step();
        assert!(game.players[0].ended.is_none(), "{:?}", game.players[0].error);
        game.players[0].round().is_some()
    });
    assert!(stranger.requests.is_empty(), "the token went to a server that is not trusted");
}

#[test]
fn a_server_that_answers_at_two_addresses_gets_one_request() {
    let mut game = Game::new();
    let address = game.quic.local_addr();
    knock_at(&mut game, &[address; 2]);
    // Both handshakes are under way before the server answers either.
    for _ in 0..2 {
        game.players[0].quic.follow_game_clock();
        game.players[0].step();
        game.players[0].skipped += std::time::Duration::from_secs(1);
    }
    game.until("the player has the board", |game| game.players[0].round().is_some());
    game.idle();
    assert_eq!((game.joined.len(), game.left.len()), (1, 0));
}

#[test]
fn the_failure_of_one_address_is_named_although_another_stays_silent() {
    let (mut game, silent) = (Game::new(), loopback());
    game.trust = Trust::fingerprint(Identity::self_signed().unwrap().fingerprint());
    let addresses = [silent.local_addr().unwrap(), game.quic.local_addr()];
    knock_at(&mut game, &addresses);
    assert!(matches!(game.failure(), ConnectionError::Untrusted(_)));
}

#[test]
fn a_name_without_a_usable_address_is_an_error() {
    let (trust, none): (_, &[SocketAddr]) = (Game::new().trust, &[]);
    assert!(matches!(QuicClient::connect(none, &trust, ""), Err(SetupError::Address(_))));
    assert!(matches!(QuicClient::connect(UNUSABLE, &trust, ""), Err(SetupError::Address(_))));
}

fn serve_on(socket: UdpSocket) -> Game {
    let identity = Identity::self_signed().unwrap();
    let mut game = Game::with(&identity, options());
    game.quic = QuicServer::from_socket(socket, &identity, options()).unwrap();
    game
}

#[test]
fn a_server_listens_on_a_socket_that_the_game_has_bound() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    let mut game = serve_on(socket);
    game.join();
    assert_eq!(game.quic.local_addr(), address);
}

#[test]
fn word_of_a_datagram_that_did_not_arrive_does_not_end_the_server() {
    // Every system reports this on a connected socket. The peer keeps its port, but takes datagrams only from itself.
    let (socket, peer) = (loopback(), loopback());
    peer.connect(peer.local_addr().unwrap()).unwrap();
    socket.connect(peer.local_addr().unwrap()).unwrap();
    let mut game = serve_on(socket.try_clone().unwrap());
    socket.send(b"is anyone there?").unwrap();
    await_loopback();
    game.quic.receive(game.now(), &mut game.server).unwrap();
}
