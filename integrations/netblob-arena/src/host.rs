//! The server, on a thread of its own so that a dragged or hidden window does not stop the game for everyone.

use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use netblob::{Blob, ConnectionId, Server, ServerEvent};
use netblob_quic::{Fingerprint, Identity, QuicServer, Request, ServerOptions};

use crate::Error;
use crate::protocol::{self, ARENA, Say, TICK};
use crate::world::World;

const MAX_PLAYERS: usize = 16;

/// A running game that guests can join. Dropping it ends the game.
#[derive(Debug)]
pub struct Host {
    address: SocketAddr,
    fingerprint: Fingerprint,
    /// Nothing is sent on it: the thread ends when it is dropped.
    alive: Sender<()>,
    thread: JoinHandle<Result<(), Error>>,
}

impl Host {
    /// The most bots that a game can have.
    pub const MAX_BOTS: usize = crate::bot::NAMES.len();

    /// Starts a game at an address, with a new self-signed certificate.
    pub fn start(address: SocketAddr, bots: usize) -> Result<Self, Error> {
        let identity = Identity::self_signed()?;
        let quic = QuicServer::bind(address, &identity, ServerOptions::default().max_clients(MAX_PLAYERS))?;
        let mut server = Server::new(&ARENA, protocol::config());
        let world = World::new(&mut server, bots)?;
        let (address, (alive, stop)) = (quic.local_addr(), mpsc::channel());
        let thread = thread::spawn(move || Game { quic, server, world }.run(&stop));
        Ok(Self { address, fingerprint: identity.fingerprint(), alive, thread })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What guests pin.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Ends the game, and waits until the guests have been told.
    pub fn stop(self) -> Result<(), Error> {
        drop(self.alive);
        self.thread.join().map_err(|_| "the host crashed")?
    }
}

struct Game {
    quic: QuicServer,
    server: Server,
    world: World,
}

impl Game {
    fn run(mut self, stop: &Receiver<()>) -> Result<(), Error> {
        let start = Instant::now();
        let mut due = Duration::ZERO;
        while stop.recv_timeout(due.saturating_sub(start.elapsed())) == Err(RecvTimeoutError::Timeout) {
            self.tick(start.elapsed())?;
            due += TICK;
        }
        self.quic.shutdown(&mut self.server);
        Ok(())
    }

    fn tick(&mut self, now: Duration) -> Result<(), Error> {
        self.quic.receive(now, &mut self.server)?;
        while let Some(request) = self.quic.poll_request() {
            self.answer(request, now)?;
        }
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Disconnected { connection: id, .. } => self.world.leave(&mut self.server, id)?,
                ServerEvent::Blob { sender, blob, .. } => self.read(sender, &blob, now)?,
                _ => {}
            }
        }
        self.world.step(&mut self.server)?;
        self.server.tick(now);
        self.quic.send(&mut self.server);
        Ok(())
    }

    /// A guest's token is its name.
    fn answer(&mut self, request: Request, now: Duration) -> Result<(), Error> {
        match protocol::check_name(request.token()).map(str::to_owned) {
            Err(reason) => self.quic.refuse(request, &reason),
            Ok(name) if self.world.has_name(&name) => self.quic.refuse(request, "that name is taken: pass --name"),
            Ok(name) => {
                if let Ok(id) = self.quic.accept(request, now, &mut self.server) {
                    self.world.join(&mut self.server, id, &name)?;
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, from: ConnectionId, blob: &Blob, now: Duration) -> Result<(), Error> {
        match (blob.get(), blob.get()) {
            (Ok(Some(controls)), _) => self.world.control(from, controls),
            (_, Ok(Some(Say(text)))) => self.world.say(&mut self.server, now, from, &text)?,
            _ => self.server.disconnect(from),
        }
        Ok(())
    }
}
