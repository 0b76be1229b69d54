//! The server: one socket, and a connection for each address that writes to it.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use netblob::{Config, ConnectionId, DisconnectReason, Object, PACKET_SIZE, Server, ServerEvent};

use crate::protocol::{Command, GAME, Player};
use crate::socket::Socket;
use crate::{FRAME, NAMES, Outcome};

/// Anyone can open a connection, and netblob does not limit their number.
const MAX_CONNECTIONS: usize = 64;

pub struct Host {
    socket: Socket,
    server: Server,
    connections: HashMap<SocketAddr, ConnectionId>,
    players: HashMap<ConnectionId, Object<Player>>,
    ready: HashSet<ConnectionId>,
}

impl Host {
    pub fn new(socket: Socket) -> Self {
        let server = Server::new(&GAME, Config::default());
        Self { socket, server, connections: HashMap::new(), players: HashMap::new(), ready: HashSet::new() }
    }

    /// Runs until everybody has been ready and has left.
    pub fn run(mut self) -> Outcome {
        let start = Instant::now();
        while self.ready.len() < NAMES.len() || !self.players.is_empty() {
            let now = start.elapsed();
            for (from, packet) in self.socket.receive() {
                self.receive(now, from, &packet);
            }
            while let Some(event) = self.server.poll_event() {
                self.handle(event)?;
            }
            self.server.tick(now);
            self.send();
            thread::sleep(FRAME);
        }
        Ok(())
    }

    fn receive(&mut self, now: Duration, from: SocketAddr, packet: &[u8]) {
        let is_new = !self.connections.contains_key(&from);
        if is_new && self.connections.len() >= MAX_CONNECTIONS {
            return;
        }
        let id = *self.connections.entry(from).or_insert_with(|| self.server.connect(now));
        if let Err(error) = self.server.handle_packet(now, id, packet) {
            eprintln!("server: refused a packet from {from}: {error}");
            if is_new {
                // It is no client, so it need not keep a place until its timeout.
                self.server.transport_ended(id, DisconnectReason::Transport);
            }
        }
    }

    fn handle(&mut self, event: ServerEvent) -> Outcome {
        match event {
            ServerEvent::Connected { connection, .. } if self.server.is_connected(connection) => {
                println!("server: {connection} joins");
                let player = self.server.spawn(&Player::default())?;
                self.server.set_owner(player, connection)?;
                self.players.insert(connection, player);
            }
            ServerEvent::Blob { sender, blob, .. } => match blob.get() {
                Ok(Some(command)) => self.obey(sender, command)?,
                Ok(None) => {}
                Err(error) => {
                    eprintln!("server: {sender} sent a bad blob: {error}");
                    self.server.disconnect(sender);
                }
            },
            ServerEvent::Disconnected { connection, reason, .. } => {
                self.connections.retain(|_, id| *id != connection);
                if let Some(player) = self.players.remove(&connection) {
                    println!("server: {connection} leaves: {reason}");
                    self.server.despawn(player)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn obey(&mut self, sender: ConnectionId, command: Command) -> Outcome {
        let Some(&player) = self.players.get(&sender) else { return Ok(()) };
        match command {
            Command::Greet(greeting) => self.server.sync(player, &Player { greeting })?,
            Command::Ready => _ = self.ready.insert(sender),
        }
        if self.ready.len() >= NAMES.len() {
            self.players.keys().for_each(|&id| self.server.disconnect(id));
        }
        Ok(())
    }

    fn send(&mut self) {
        let mut buffer = [0; PACKET_SIZE];
        for (&address, &id) in &self.connections {
            while let Some(len) = self.server.poll_transmit(id, &mut buffer) {
                self.socket.send(address, &buffer[..len]);
            }
        }
    }
}
