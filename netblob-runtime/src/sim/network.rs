//! A server and its clients in one process.

use std::collections::BTreeMap;
use std::time::Duration;

use netblob_core::{ConnectionId, Protocol};

use super::link::{Faults, Link};
use super::machine::Machine;
use crate::matches::LocalLink;
use crate::{Client, Config, PACKET_SIZE, PacketError, Server, Tick};

/// One frame of one client, for [`Network::step_frames`]. The client has read its packets, and ticks afterwards.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The client's connection.
    pub connection: ConnectionId,
    /// The client.
    pub client: &'a mut Client,
    /// The time on the client's own clock: the `now` for its methods.
    pub now: Duration,
    /// The same moment on the network's clock, which is the server's.
    pub network_time: Duration,
}

/// The caller's code that runs inside a step.
struct Hooks<'a> {
    after_packet: &'a mut dyn FnMut(ConnectionId, &mut Client, &[u8]),
    in_frame: &'a mut dyn FnMut(Frame<'_>),
}

#[derive(Debug)]
struct Remote {
    id: ConnectionId,
    client: Client,
    machine: Machine,
    up: Link,
    down: Link,
    /// It takes the place of both links.
    local: Option<LocalLink>,
}

impl Remote {
    fn run_frame(&mut self, time: Duration, server: &mut Server, buffer: &mut [u8], hooks: &mut Hooks<'_>) {
        let now = self.machine.clock(time);
        self.receive(time, server, hooks);
        (hooks.in_frame)(Frame { connection: self.id, client: &mut self.client, now, network_time: time });
        self.client.tick(now);
        match self.local {
            Some(_) => self.receive(time, server, hooks),
            None => self.transmit(time, buffer),
        }
    }

    /// A local link carries the client's packets at the same time.
    fn receive(&mut self, time: Duration, server: &mut Server, hooks: &mut Hooks<'_>) {
        let now = self.machine.clock(time);
        if let Some(link) = &mut self.local {
            link.exchange_with(server, &mut self.client, now, |client, packet| {
                (hooks.after_packet)(self.id, client, packet)
            });
        }
        while let Some(packet) = self.down.poll(time) {
            self.client.handle_packet(now, &packet).expect("a client refused the server's packet");
            (hooks.after_packet)(self.id, &mut self.client, &packet);
        }
    }

    fn transmit(&mut self, time: Duration, buffer: &mut [u8]) {
        while let Some(len) = self.client.poll_transmit(buffer) {
            self.up.send(time, buffer[..len].to_vec());
        }
    }
}

/// A server and its clients, joined by [`Link`]s and driven by a virtual clock at 60 ticks a second, or at
/// the [`Config::tick_length`].
///
/// A client runs one frame right after each of the server's ticks, until it is given a frame length of its own.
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
            tick_length: config.tick_length.unwrap_or(Duration::from_secs(1) / 60),
            config,
            remotes: BTreeMap::new(),
            faults,
            seeds: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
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
        self.add(id, client, None)
    }

    /// Adds a host's own client, on a [`LocalLink`] that exchanges before and after each of its frames. No fault or
    /// capacity applies to it.
    pub fn connect_local(&mut self) -> ConnectionId {
        let (link, client) = LocalLink::connect(&mut self.server, self.now);
        self.add(link.connection(), client, Some(link))
    }

    fn add(&mut self, id: ConnectionId, client: Client, local: Option<LocalLink>) -> ConnectionId {
        let [up, down] = [(); 2].map(|()| Link::new(self.faults, self.seeds.u64(..)));
        self.remotes.insert(id, Remote { id, client, machine: Machine::default(), up, down, local });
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

    /// The time on a client's own clock: the `now` for its methods. It is [`Network::now`] unless that clock drifts.
    pub fn client_now(&self, id: ConnectionId) -> Duration {
        self.remotes.get(&id).expect("not a connection of this network").machine.clock(self.now)
    }

    /// Makes a client's clock gain this share of the time from now on: 0.001 is 0.1% fast, and -0.001 as much slow.
    ///
    /// # Panics
    /// If the share is not within -0.5 to 0.5.
    pub fn set_clock_drift(&mut self, id: ConnectionId, share: f64) {
        let now = self.now;
        self.remote(id).machine.set_drift(now, share);
    }

    /// Gives a client frames of this length on its own clock, whatever the server's ticks are. The first is one length
    /// from now.
    ///
    /// # Panics
    /// If the length is under a microsecond.
    pub fn set_frame_length(&mut self, id: ConnectionId, length: Duration) {
        let now = self.now;
        self.remote(id).machine.set_frame_length(now, length);
    }

    /// Stops a client's frames until at least this time on the network's clock. Its own clock runs on, and its packets wait.
    pub fn freeze_until(&mut self, id: ConnectionId, time: Duration) {
        self.remote(id).machine.freeze_until(time);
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
        self.step_with_hooks(&mut Hooks { after_packet: &mut inspect, in_frame: &mut |_| {} })
    }

    /// A step that calls `game` in each frame of each client. A client may have any number of frames in one step.
    pub fn step_frames(&mut self, mut game: impl FnMut(Frame<'_>)) -> Tick {
        self.step_with_hooks(&mut Hooks { after_packet: &mut |_, _, _| {}, in_frame: &mut game })
    }

    /// A step of a whole game, in the order of a real one: `serve` runs when the server has read its packets and is about
    /// to tick, which is where it takes input. `play` runs in each frame of each client.
    pub fn step_game(&mut self, serve: impl FnOnce(&mut Server), mut play: impl FnMut(Frame<'_>)) -> Tick {
        self.step_serving(serve, &mut Hooks { after_packet: &mut |_, _, _| {}, in_frame: &mut play })
    }

    fn step_with_hooks(&mut self, hooks: &mut Hooks<'_>) -> Tick {
        self.step_serving(|_| {}, hooks)
    }

    fn step_serving(&mut self, serve: impl FnOnce(&mut Server), hooks: &mut Hooks<'_>) -> Tick {
        self.now += self.tick_length;
        for remote in self.remotes.values_mut() {
            while let Some(time) = remote.machine.take_frame_before(self.now) {
                remote.run_frame(time, &mut self.server, &mut self.buffer, hooks);
            }
        }
        self.receive_on_server();
        serve(&mut self.server);
        let tick = self.server.tick(self.now);
        self.transmit_on_server();
        for remote in self.remotes.values_mut() {
            if remote.machine.take_frame_at(self.now) {
                remote.run_frame(self.now, &mut self.server, &mut self.buffer, hooks);
            }
        }
        self.receive_on_server();
        tick
    }

    /// Carries packets without a tick and without moving the clock, as a game does for urgent blobs. A frozen client
    /// takes no part.
    pub fn flush(&mut self) {
        self.transmit_on_server();
        for remote in self.remotes.values_mut().filter(|remote| !remote.machine.is_frozen(self.now)) {
            remote.receive(
                self.now,
                &mut self.server,
                &mut Hooks { after_packet: &mut |_, _, _| {}, in_frame: &mut |_| {} },
            );
            remote.transmit(self.now, &mut self.buffer);
        }
        self.receive_on_server();
    }

    fn transmit_on_server(&mut self) {
        for (&id, remote) in &mut self.remotes {
            while let Some(len) = self.server.poll_transmit(id, &mut self.buffer) {
                remote.down.send(self.now, self.buffer[..len].to_vec());
            }
        }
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
