//! The server's side of WebTransport. `.ci/browser` plays it against a real browser.

use netblob::DisconnectReason;
use netblob_quic::{ConnectionError, Identity, MAX_TOKEN, QuicServer, ServerOptions, SetupError};
use quinn_proto::Dir;
use rustls::pki_types::CertificateDer;

use crate::browser::Browser;
use crate::harness::{Board, Game, Note, options, wait};

const PAGE: &str = "https://game.test";

struct Site {
    game: Game,
    certificate: CertificateDer<'static>,
}

impl Site {
    fn new() -> Self {
        Self::with(options().allow_origins(["http://localhost:8080", "HTTPS://Game.Test:443/"]))
    }

    fn with(options: ServerOptions) -> Self {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let identity = Identity::from_pem(made.cert.pem(), made.signing_key.serialize_pem()).unwrap();
        Self { game: Game::with(&identity, options), certificate: made.cert.into() }
    }

    fn until(&mut self, browser: &mut Browser, what: &str, mut done: impl FnMut(&mut Game, &mut Browser) -> bool) {
        wait(what, || {
            self.game.step();
            browser.step();
            done(&mut self.game, browser)
        });
    }

    fn handshake(&mut self) -> Browser {
        let mut browser = Browser::new(self.game.quic.local_addr(), self.certificate.clone());
        self.until(&mut browser, "the handshake ends", |_, browser| !browser.connection.is_handshaking());
        browser
    }

    fn knock(&mut self, origin: Option<&str>, mut token: &[u8]) -> Browser {
        let mut browser = self.handshake();
        browser.request_session(origin);
        let stream = browser.open_stream();
        self.until(&mut browser, "the token is written", |_, browser| {
            token = &token[browser.connection.send_stream(stream).write(token).unwrap_or(0)..];
            token.is_empty()
        });
        browser.connection.send_stream(stream).finish().unwrap();
        browser
    }

    fn join(&mut self) -> Browser {
        let mut browser = self.knock(Some(PAGE), b"");
        self.until(&mut browser, "the browser has the board", |_, browser| round(browser).is_some());
        browser
    }

    fn goodbye(&mut self, browser: &mut Browser) -> (u32, String) {
        self.until(browser, "the session is closed", |_, browser| browser.goodbye().is_some());
        browser.goodbye().unwrap()
    }
}

fn round(browser: &Browser) -> Option<u32> {
    Some(browser.client.get::<Board>(browser.client.objects().next()?)?.round)
}

#[test]
fn a_browser_and_a_native_client_play_on_one_port() {
    let mut site = Site::new();
    site.game.join();
    let mut browser = site.join();
    let note = Note { bytes: (0..50_000).map(|at| (at % 251) as u8).collect() };
    browser.client.send(&note).unwrap();
    site.game.set_round(7);
    site.until(&mut browser, "both have the round, and the server the note", |game, browser| {
        round(browser) == Some(7) && game.players[0].round() == Some(7) && !game.notes.is_empty()
    });
    assert_eq!(site.game.notes, [note]);
}

#[test]
fn the_longest_token_arrives_whole_and_a_refusal_has_its_words() {
    let mut site = Site::new();
    site.game.accept_all = false;
    let token: Vec<u8> = (0..MAX_TOKEN).map(|at| (at % 251) as u8).collect();
    let mut browser = site.knock(Some(PAGE), &token);
    site.until(&mut browser, "the token arrives", |game, _| !game.requests.is_empty());
    let request = site.game.requests.pop().unwrap();
    assert_eq!(request.token(), token);
    site.game.quic.refuse(request, "wrong password");
    assert_eq!(site.goodbye(&mut browser), (1, "wrong password".into()));
    assert_eq!(browser.client.stats().packets_received, 0);
    site.until(&mut browser, "the server stops waiting for the browser to close", |_, browser| browser.lost.is_some());
}

#[test]
fn a_longer_token_never_reaches_the_game() {
    let mut site = Site::new();
    site.game.accept_all = false;
    let mut browser = site.knock(Some(PAGE), &[0; MAX_TOKEN + 1]);
    assert_eq!(site.goodbye(&mut browser), (4, "the token is too long".into()));
    assert!(site.game.requests.is_empty());
}

#[test]
fn a_page_that_is_not_listed_never_reaches_the_game() {
    let mut site = Site::new();
    site.game.accept_all = false;
    for origin in
        [None, Some("null"), Some("http://game.test"), Some("https://game.test.test"), Some("http://localhost")]
    {
        let mut browser = site.knock(origin, b"");
        assert_eq!(site.goodbye(&mut browser).0, 5, "{origin:?}");
    }
    site.game.idle();
    assert!(site.game.requests.is_empty());
}

#[test]
fn what_is_no_origin_is_named() {
    let identity = Identity::self_signed_for_browsers().unwrap();
    for entry in
        ["game.test", "localhost:8080", "https://game.test/play", "https://*.game.test", "*", "null", "file:///"]
    {
        let bound = QuicServer::bind("127.0.0.1:0", &identity, options().allow_origins([PAGE, entry]));
        assert!(matches!(bound, Err(SetupError::Origin(named)) if named == entry), "{entry}");
    }
}

#[test]
fn a_server_with_no_origins_offers_no_http3() {
    let mut site = Site::with(options());
    let mut browser = site.handshake();
    site.until(&mut browser, "the handshake fails", |_, browser| browser.lost.is_some());
}

#[test]
fn a_full_server_says_so_to_either_kind() {
    let mut site = Site::with(options().max_clients(1).allow_origins([PAGE]));
    site.game.join();
    let mut browser = site.knock(Some(PAGE), b"");
    assert_eq!(site.goodbye(&mut browser).0, 2);
    site.game.knock(b"");
    assert!(matches!(site.game.failure(), ConnectionError::ServerFull));
}

#[test]
fn a_malformed_request_ends_only_its_own_connection() {
    let mut site = Site::new();
    let mut player = site.join();
    let overlong_integer = [&[1, 14, 0xff][..], &[0xff; 13]].concat();
    for request in
        [&b"GET / HTTP/1.1\r\n\r\n"[..], &[1, 3, 0, 0, 0xd1], &overlong_integer, &[1, 0xbf, 0xff, 0xff, 0xff]]
    {
        let mut browser = site.handshake();
        let stream = browser.write(Dir::Bi, request);
        browser.connection.send_stream(stream).finish().unwrap();
        site.until(&mut browser, "the connection is closed", |_, browser| browser.lost.is_some());
        assert!(browser.lost.unwrap().to_string().contains("only WebTransport"));
    }
    site.game.set_round(3);
    site.until(&mut player, "the player plays on", |_, player| round(player) == Some(3));
    assert_eq!(site.game.joined.len(), 1);
}

#[test]
fn a_closed_session_is_a_player_who_has_left() {
    let mut site = Site::new();
    let mut browser = site.join();
    browser.connection.send_stream(browser.request.unwrap()).finish().unwrap();
    site.until(&mut browser, "the player has left", |game, _| !game.left.is_empty());
    assert_eq!(site.game.left, [(site.game.joined[0], DisconnectReason::ClosedByPeer)]);
}
