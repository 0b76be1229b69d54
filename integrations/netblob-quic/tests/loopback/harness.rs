//! A small game, with a server and its clients taking turns on one thread.

use std::net::ToSocketAddrs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use netblob::{
    Client, ClientEvent, Config, ConnectionId, DisconnectReason, NetBlob, Object, Protocol, Replicated, Server,
    ServerEvent,
};
use netblob_quic::{ConnectionError, Identity, QuicClient, QuicServer, Request, ServerOptions, Trust};

/// Far longer than anything takes, even on a machine that is busy with other work.
pub(crate) const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Replicated, Debug, PartialEq)]
pub(crate) struct Board {
    pub(crate) round: u32,
    #[net(max_len = 1000)]
    pub(crate) cells: Vec<u8>,
}

#[derive(NetBlob, Clone, Debug, PartialEq)]
#[net(from = both)]
pub(crate) struct Note {
    #[net(max_len = 300_000)]
    pub(crate) bytes: Vec<u8>,
}

pub(crate) const GAME: Protocol = netblob::protocol! { blobs: [Note], objects: [Board] };

pub(crate) fn config() -> Config {
    Config::default().timeout(PATIENCE)
}

pub(crate) fn options() -> ServerOptions {
    ServerOptions::default().admission_timeout(PATIENCE)
}

pub(crate) struct Player {
    pub(crate) quic: QuicClient,
    pub(crate) client: Client,
    pub(crate) error: Option<ConnectionError>,
    pub(crate) ended: Option<DisconnectReason>,
    pub(crate) notes: Vec<Note>,
    /// Added to the client's clock.
    pub(crate) skipped: Duration,
    start: Instant,
}

impl Player {
    pub(crate) fn new(address: impl ToSocketAddrs, trust: &Trust, token: &[u8], protocol: &Protocol) -> Self {
        Self {
            quic: QuicClient::connect(address, trust, token).unwrap(),
            client: Client::new(protocol, config(), Duration::ZERO),
            error: None,
            ended: None,
            notes: Vec::new(),
            skipped: Duration::ZERO,
            start: Instant::now(),
        }
    }

    pub(crate) fn step(&mut self) {
        let now = self.start.elapsed() + self.skipped;
        if let Err(error) = self.quic.receive(now, &mut self.client) {
            assert!(self.error.replace(error).is_none(), "a connection fails only once");
        }
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Blob { blob, .. } => self.notes.extend(blob.get().unwrap()),
                ClientEvent::Disconnected { reason, .. } => self.ended = Some(reason),
                _ => {}
            }
        }
        self.client.tick(now);
        self.quic.send(&mut self.client);
    }

    pub(crate) fn round(&self) -> Option<u32> {
        Some(self.client.get::<Board>(self.client.objects().next()?)?.round)
    }
}

pub(crate) struct Game {
    pub(crate) quic: QuicServer,
    pub(crate) server: Server,
    pub(crate) trust: Trust,
    pub(crate) board: Object<Board>,
    pub(crate) players: Vec<Player>,
    /// While this is false, requests gather in `requests`.
    pub(crate) accept_all: bool,
    pub(crate) requests: Vec<Request>,
    pub(crate) joined: Vec<ConnectionId>,
    pub(crate) left: Vec<(ConnectionId, DisconnectReason)>,
    pub(crate) notes: Vec<Note>,
    /// Added to the server's clock, to reach a timeout without waiting for it.
    pub(crate) skipped: Duration,
    start: Instant,
}

impl Game {
    pub(crate) fn new() -> Self {
        Self::with(&Identity::self_signed().unwrap(), options())
    }

    pub(crate) fn with(identity: &Identity, options: ServerOptions) -> Self {
        let mut server = Server::new(&GAME, config());
        Self {
            quic: QuicServer::bind("127.0.0.1:0", identity, options).unwrap(),
            board: server.spawn(&Board { round: 0, cells: Vec::new() }).unwrap(),
            server,
            trust: Trust::fingerprint(identity.fingerprint()),
            players: Vec::new(),
            accept_all: true,
            requests: Vec::new(),
            joined: Vec::new(),
            left: Vec::new(),
            notes: Vec::new(),
            skipped: Duration::ZERO,
            start: Instant::now(),
        }
    }

    pub(crate) fn now(&self) -> Duration {
        self.start.elapsed() + self.skipped
    }

    pub(crate) fn knock(&mut self, token: &[u8]) {
        self.players.push(Player::new(self.quic.local_addr(), &self.trust, token, &GAME));
    }

    /// Adds a player, and waits until it holds the board.
    pub(crate) fn join(&mut self) -> ConnectionId {
        self.knock(b"");
        self.until("the player has the board", |game| game.players.last().unwrap().round().is_some());
        *self.joined.last().unwrap()
    }

    /// Waits until the newest player's connection has failed, and takes that player out.
    pub(crate) fn failure(&mut self) -> ConnectionError {
        self.until("the connection ends", |game| game.players.last().unwrap().ended.is_some());
        let player = self.players.pop().unwrap();
        assert_eq!(player.client.stats().packets_received, 0, "a client that is not let in gets no packet");
        player.error.expect("the transport names the cause")
    }

    /// Changes every byte of the board, so that the update fills most of a packet.
    pub(crate) fn set_round(&mut self, round: u32) {
        let cells = (0..600).map(|cell| (cell * 97 + round * 131) as u8).collect();
        self.server.sync(self.board, &Board { round, cells }).unwrap();
    }

    pub(crate) fn step_server(&mut self) {
        let now = self.now();
        self.quic.receive(now, &mut self.server).unwrap();
        while let Some(request) = self.quic.poll_request() {
            if self.accept_all {
                self.quic.accept(request, now, &mut self.server).unwrap();
            } else {
                self.requests.push(request);
            }
        }
        self.server.tick(now);
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Connected { connection: id, .. } => self.joined.push(id),
                ServerEvent::Disconnected { connection: id, reason, .. } => self.left.push((id, reason)),
                ServerEvent::Blob { blob, .. } => self.notes.extend(blob.get().unwrap()),
                _ => {}
            }
        }
        self.quic.send(&mut self.server);
    }

    pub(crate) fn step(&mut self) {
        self.step_server();
        self.players.iter_mut().for_each(Player::step);
    }

    pub(crate) fn until(&mut self, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        wait(what, || {
            self.step();
            done(self)
        });
    }

    /// Gives something that must not happen the chance to.
    pub(crate) fn idle(&mut self) {
        let mut steps = 0..150;
        self.until("the steps are taken", |_| steps.next().is_none());
    }
}

pub(crate) fn wait(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE / 2, "gave up waiting until {what}");
        sleep(Duration::from_millis(2));
    }
}
