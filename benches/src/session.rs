//! A netblob server and its clients on an in-memory network.

use std::time::Duration;

use anyhow::{Result, bail};
use netblob::{Client, ClientEvent, Config, ConnectionId, PacketWriter, Protocol, Server};

use crate::heap;
use crate::timing::{cpu_time, time};
use crate::wire::{Network, Packets, TICK};

/// What the server spent on one tick.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// This thread's time from taking in the acks to the last packet's bytes.
    pub time: Duration,
    /// The part spent writing packets, by the clock, as it may be on several threads.
    pub writing: Duration,
    pub bytes: usize,
    pub allocations: usize,
}

/// A server and clients that have completed their handshakes.
pub struct Ends {
    pub server: Server,
    pub connections: Vec<ConnectionId>,
    pub clients: Vec<Client>,
    pub now: Duration,
    /// What the server sent during the handshakes.
    pub handshake_bytes: usize,
}

impl Ends {
    /// The handshakes take the clients' round trips, so that both ends start with a true estimate of them.
    pub fn new(protocol: &Protocol, config: &Config, round_trips: &[Duration]) -> Self {
        Self::with_jitter(protocol, config, round_trips, Duration::ZERO)
    }

    /// The same, for links that will have jitter.
    pub fn with_jitter(protocol: &Protocol, config: &Config, round_trips: &[Duration], jitter: Duration) -> Self {
        let now = Duration::ZERO;
        let mut server = Server::new(protocol, config.clone());
        let connections = round_trips.iter().map(|_| server.connect(now)).collect();
        let clients = round_trips.iter().map(|_| Client::new(protocol, config.clone(), now)).collect();
        let ends = Self { server, connections, clients, now, handshake_bytes: 0 };
        let mut session = Session::new(ends, Network::new(round_trips, 0.0, 0).with_jitter(jitter));
        session.ends.handshake_bytes = (0..50).map(|_| session.tick(Threads::One, |_, _| {}).bytes).sum();
        assert!(session.ends.clients.iter().all(Client::is_connected), "a handshake did not complete");
        session.ends
    }

    /// Gives the server its packets.
    pub fn read(&mut self, inbox: &Packets) {
        for (client, packet) in inbox.iter() {
            self.server.handle_packet(self.now, self.connections[client], packet).expect("the clients are honest");
        }
        while self.server.poll_event().is_some() {}
    }

    /// Takes the server's packets.
    pub fn write(&mut self, outbox: &mut Packets) {
        for (client, &id) in self.connections.iter().enumerate() {
            outbox.drain(client, |buffer| self.server.poll_transmit(id, buffer));
        }
    }

    /// Takes the server's packets on as many threads as there are `outboxes`.
    fn write_in_parallel(&mut self, outboxes: &mut [Packets]) {
        let mut writers: Vec<_> = self.server.writers().enumerate().collect();
        let write = |(writers, outbox): (&mut [(usize, PacketWriter<'_>)], &mut Packets)| {
            for (client, writer) in writers {
                outbox.drain(*client, |buffer| writer.poll_transmit(buffer));
            }
        };
        let mut shares = writers.chunks_mut(self.clients.len().div_ceil(outboxes.len())).zip(outboxes);
        std::thread::scope(|scope| {
            let own = shares.next();
            shares.for_each(|share| _ = scope.spawn(move || write(share)));
            own.map(write);
        });
    }

    /// One tick of every client.
    pub fn run_clients(&mut self, inbox: &Packets, outbox: &mut Packets, mut on_event: impl FnMut(usize, ClientEvent)) {
        for (client, packet) in inbox.iter() {
            self.clients[client].handle_packet(self.now, packet).expect("the server is honest");
        }
        for (index, client) in self.clients.iter_mut().enumerate() {
            while let Some(event) = client.poll_event() {
                on_event(index, event);
            }
            client.tick(self.now);
            outbox.drain(index, |buffer| client.poll_transmit(buffer));
        }
    }

    pub fn check_connected(&self) -> Result<()> {
        match self.clients.iter().find_map(Client::disconnect_reason) {
            Some(reason) => bail!("a netblob client was disconnected: {reason}"),
            None => Ok(()),
        }
    }
}

/// Both ends and the network between them, at 60 Hz.
pub struct Session {
    pub ends: Ends,
    pub network: Network,
    outboxes: [Packets; 2],
}

#[derive(Clone, Copy)]
pub enum Threads {
    One,
    Two,
}

impl Session {
    pub fn new(ends: Ends, network: Network) -> Self {
        Self { ends, network, outboxes: Default::default() }
    }

    /// Lets the first client stand for all, which must from now on be sent the very same bytes. A client is
    /// deterministic, so the others would hold and answer what it does. The server's work stays the same.
    pub fn with_one_client(mut self) -> Self {
        self.ends.clients.truncate(1);
        self
    }

    /// One tick of both ends, in which `sync` hands the game's changes to the server. Packets are written on `threads`.
    pub fn tick(&mut self, threads: Threads, sync: impl FnOnce(&mut Server, &[ConnectionId])) -> Cost {
        let cost = self.tick_server(threads, sync);
        self.tick_clients();
        cost
    }

    /// The first half of [`Session::tick`].
    pub fn tick_server(&mut self, threads: Threads, sync: impl FnOnce(&mut Server, &[ConnectionId])) -> Cost {
        let Self { ends, network, outboxes } = self;
        ends.now += TICK;
        let inbox = network.up.receive(ends.now);
        let mut writing = Duration::ZERO;
        let (time, heap) = heap::count(|| {
            cpu_time(|| {
                ends.read(&inbox);
                sync(&mut ends.server, &ends.connections);
                ends.server.tick(ends.now);
                writing = time(|| match threads {
                    Threads::One => ends.write(&mut outboxes[0]),
                    Threads::Two => ends.write_in_parallel(outboxes),
                });
            })
        });
        let bytes = outboxes.iter().map(Packets::byte_count).sum();
        outboxes.iter_mut().for_each(|outbox| network.down.send(ends.now, outbox));
        Cost { time, writing, bytes, allocations: heap.allocations }
    }

    /// The second half of [`Session::tick`].
    pub fn tick_clients(&mut self) {
        let Self { ends, network, outboxes } = self;
        let mut inbox = network.down.receive(ends.now);
        let (twins, outbox) = (ends.clients.len()..ends.connections.len(), &mut outboxes[0]);
        inbox.remove_copies(twins.clone());
        ends.run_clients(&inbox, outbox, |_, _| {});
        outbox.add_copies(twins);
        network.up.send(ends.now, &mut outboxes[0]);
    }

    /// Ticks for a second without changes, which is time for the last ones to arrive.
    pub fn settle(&mut self) -> Result<()> {
        for _ in 0..60 {
            self.tick(Threads::One, |_, _| {});
        }
        self.ends.check_connected()
    }
}
