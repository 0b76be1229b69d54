//! A server's loop: who gets in, and one tick after another.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use netblob::matches::LocalLink;
use netblob::{Blob, Client, ConnectionId, Server, ServerEvent, Tick};
use netblob_quic::QuicServer;

use super::world::World;
use crate::Error;
use crate::protocol::{self, ARENA, Say, Ship};

/// The host's own view of a game.
#[derive(Debug)]
pub struct Standing {
    /// The last tick.
    pub tick: Tick,
    /// Every ship, as that tick left it.
    pub ships: Vec<Ship>,
}

pub(super) struct Game {
    quic: Option<QuicServer>,
    server: Server,
    world: World,
    start: Instant,
}

impl Game {
    pub(super) fn new(quic: Option<QuicServer>, bots: usize) -> Result<Self, Error> {
        let mut server = Server::new(&ARENA, protocol::config());
        Ok(Self { quic, world: World::new(&mut server, bots)?, server, start: Instant::now() })
    }

    pub(super) fn tick(&mut self) -> Result<(), Error> {
        let now = self.start.elapsed();
        self.receive(now)?;
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Disconnected { connection: id, .. } => self.world.leave(&mut self.server, id)?,
                ServerEvent::Blob { sender, blob, .. } => self.read(sender, &blob, now)?,
                _ => {}
            }
        }
        self.world.step(&mut self.server)?;
        self.server.tick(now);
        if let Some(quic) = &mut self.quic {
            quic.send(&mut self.server);
        }
        Ok(())
    }

    /// A guest's token is its name.
    fn receive(&mut self, now: Duration) -> Result<(), Error> {
        let Some(quic) = &mut self.quic else { return Ok(()) };
        quic.receive(now, &mut self.server)?;
        while let Some(request) = quic.poll_request() {
            match self.world.check_name(request.token()) {
                Err(reason) => quic.refuse(request, &reason),
                Ok(name) => {
                    if let Ok(id) = quic.accept(request, now, &mut self.server) {
                        self.world.join(&mut self.server, id, &name)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Lets a player in by memory. The rules treat it as any other connection.
    pub(super) fn join(&mut self, name: &str, now: Duration) -> Result<(LocalLink, Client), Error> {
        let name = self.world.check_name(name.as_bytes())?;
        let (link, client) = LocalLink::connect(&mut self.server, now);
        self.world.join(&mut self.server, link.connection(), &name)?;
        Ok((link, client))
    }

    pub(super) fn exchange(&mut self, link: &mut LocalLink, client: &mut Client, now: Duration) {
        link.exchange(&mut self.server, client, now);
    }

    fn read(&mut self, from: ConnectionId, blob: &Blob, now: Duration) -> Result<(), Error> {
        match blob.get() {
            Ok(Some(Say(text))) => self.world.say(&mut self.server, now, from, &text)?,
            _ => self.server.disconnect(from),
        }
        Ok(())
    }

    pub(super) fn standing(&self) -> Standing {
        Standing { tick: self.server.current_tick(), ships: self.world.ships().cloned().collect() }
    }

    pub(super) fn end(&mut self) {
        if let Some(quic) = self.quic.take() {
            quic.shutdown(&mut self.server);
        }
        // Those who are left play in memory, and hear of it at their next exchange.
        for id in Vec::from_iter(self.server.connections()) {
            self.server.disconnect(id);
        }
    }
}

/// A game that its own thread ticks, while others look at it or play in it.
#[derive(Clone)]
pub(super) struct SharedGame(Arc<Mutex<Game>>);

impl SharedGame {
    pub(super) fn new(game: Game) -> Self {
        Self(Arc::new(Mutex::new(game)))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Game> {
        self.0.lock().expect("the host crashed")
    }
}
