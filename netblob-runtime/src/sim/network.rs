//! A server and its clients in one process.

use std::collections::BTreeMap;
use std::time::Duration;

use netblob_core::{ConnectionId, Protocol};

use super::link::{Faults, Link};
use crate::{Client, Config, PACKET_SIZE, PacketError, Server, Tick};

#[derive(Debug)]
struct Remote {
    client: Client,
    up: Link,
    down: Link,
}

/// A server and its clients, joined by [`Link`]s and driven by a virtual clock at 60 ticks a second.
///
/// It is a test harness, so it panics on a connection that it did not make, and on a packet that is refused.
#[derive(Debug)]
pub struct Network {
    /// The server.
    pub server: Server,
    protocol: Protocol,
    config: Config,
    remotes: BTreeMap<ConnectionId, Remote>,
    faults: Faults,
    seeds: fastrand::Rng,
    now: Duration,
    tick_length: Duration,
    buffer: Vec<u8>,
}

impl Network {
    /// A server with no clients. The faults apply in both directions, and every choice follows from the seed.
    pub fn new(protocol: &Protocol, config: Config, faults: Faults, seed: u64) -> Self {
        Self {
            server: Server::new(protocol, config.clone()),
            protocol: protocol.clone(),
            config,
            remotes: BTreeMap::new(),
            faults,
            seeds: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
            tick_length: Duration::from_secs(1) / 60,
            buffer: vec![0; PACKET_SIZE],
        }
    }

    /// Adds a client with the server's protocol and settings. Its handshake takes the next few steps.
    pub fn connect(&mut self) -> ConnectionId {
        self.connect_client(Client::new(&self.protocol, self.config.clone(), self.now))
    }

    /// Adds a client of the caller's making.
    pub fn connect_client(&mut self, client: Client) -> ConnectionId {
        let id = self.server.connect(self.now);
        let [up, down] = [(); 2].map(|()| Link::new(self.faults, self.seeds.u64(..)));
        self.remotes.insert(id, Remote { client, up, down });
        id
    }

    /// Takes a client off the network without a word to the server, as a crash would.
    pub fn remove(&mut self, id: ConnectionId) -> Client {
        self.remotes.remove(&id).expect("not a connection of this network").client
    }

    fn remote(&mut self, id: ConnectionId) -> &mut Remote {
        self.remotes.get_mut(&id).expect("not a connection of this network")
    }

    /// The client at the other end of a connection.
    pub fn client(&mut self, id: ConnectionId) -> &mut Client {
        &mut self.remote(id).client
    }

    /// The link from the server to a client.
    pub fn downlink(&mut self, id: ConnectionId) -> &mut Link {
        &mut self.remote(id).down
    }

    /// The link from a client to the server.
    pub fn uplink(&mut self, id: ConnectionId) -> &mut Link {
        &mut self.remote(id).up
    }

    /// Changes the faults of every link, and of those to come.
    pub fn set_faults(&mut self, faults: Faults) {
        self.faults = faults;
        for remote in self.remotes.values_mut() {
            remote.up.set_faults(faults);
            remote.down.set_faults(faults);
        }
    }

    /// Changes the size of the packets to come, in bytes.
    pub fn set_packet_size(&mut self, bytes: usize) {
        self.buffer.resize(bytes, 0);
    }

    /// Changes how far each step moves the clock.
    pub fn set_tick_length(&mut self, length: Duration) {
        self.tick_length = length;
    }

    /// The time on the virtual clock.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Moves the clock, ticks the server and every client, and carries their packets. Events are left to be polled.
    pub fn step(&mut self) -> Tick {
        self.step_with(|_, _, _| {})
    }

    /// Takes this many steps.
    pub fn run(&mut self, steps: usize) {
        for _ in 0..steps {
            self.step();
        }
    }

    /// A step that calls `inspect` after each packet that a client has read.
    pub fn step_with(&mut self, mut inspect: impl FnMut(ConnectionId, &mut Client, &[u8])) -> Tick {
        self.now += self.tick_length;
        self.receive_on_server();
        let tick = self.server.tick(self.now);
        self.carry(true, &mut inspect);
        tick
    }

    /// Carries packets without a tick and without moving the clock, as a game does for urgent blobs.
    pub fn flush(&mut self) {
        self.carry(false, &mut |_, _, _| {});
    }

    fn carry(&mut self, tick: bool, inspect: &mut dyn FnMut(ConnectionId, &mut Client, &[u8])) {
        let (now, buffer) = (self.now, &mut self.buffer);
        for (&id, Remote { client, up, down }) in &mut self.remotes {
            while let Some(len) = self.server.poll_transmit(id, buffer) {
                down.send(now, buffer[..len].to_vec());
            }
            while let Some(packet) = down.poll(now) {
                client.handle_packet(now, &packet).expect("a client refused the server's packet");
                inspect(id, client, &packet);
            }
            if tick {
                client.tick(now);
            }
            while let Some(len) = client.poll_transmit(buffer) {
                up.send(now, buffer[..len].to_vec());
            }
        }
        self.receive_on_server();
    }

    fn receive_on_server(&mut self) {
        for (&id, remote) in &mut self.remotes {
            while let Some(packet) = remote.up.poll(self.now) {
                match self.server.handle_packet(self.now, id, &packet) {
                    Ok(()) | Err(PacketError::NoSuchConnection(_)) => {}
                    Err(error) => panic!("the server refused a client's packet: {error}"),
                }
            }
        }
    }
}
