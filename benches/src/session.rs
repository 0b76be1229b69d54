//! A netblob server and its clients on an in-memory network.

use std::time::Duration;

use anyhow::{Result, bail};
use netblob::{Client, ClientEvent, Config, ConnectionId, PacketWriter, Protocol, Server};

use crate::heap;
use crate::timing::time;
use crate::wire::{Network, Packets, TICK};

/// What the server spent on one tick.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// From taking in the acks to the last packet's bytes.
    pub time: Duration,
    /// The part of that spent writing packets.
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
    pub fn new(protocol: &Protocol, config: &Config, clients: usize) -> Self {
        let now = Duration::ZERO;
        let mut server = Server::new(protocol, config.clone());
        let connections = (0..clients).map(|_| server.connect(now)).collect();
        let clients = (0..clients).map(|_| Client::new(protocol, config.clone(), now)).collect();
        let mut ends = Self { server, connections, clients, now, handshake_bytes: 0 };
        let mut down = Packets::default();
        for _ in 0..4 {
            let mut up = Packets::default();
            ends.now += TICK;
            ends.run_clients(&std::mem::take(&mut down), &mut up, |_, _| {});
            ends.read(&up);
            ends.server.tick(ends.now);
            ends.write(&mut down);
            ends.handshake_bytes += down.byte_count();
        }
        ends.run_clients(&down, &mut Packets::default(), |_, _| {});
        assert!(ends.clients.iter().all(Client::is_connected), "a handshake did not complete");
        ends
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

    /// One tick of both ends, in which `sync` hands the game's changes to the server. Packets are written on `threads`.
    pub fn tick(&mut self, threads: Threads, sync: impl FnOnce(&mut Server, &[ConnectionId])) -> Cost {
        let Self { ends, network, outboxes } = self;
        ends.now += TICK;
        let inbox = network.up.receive(ends.now);
        let ((reading, writing), heap) = heap::count(|| {
            let reading = time(|| {
                ends.read(&inbox);
                sync(&mut ends.server, &ends.connections);
                ends.server.tick(ends.now);
            });
            let writing = time(|| match threads {
                Threads::One => ends.write(&mut outboxes[0]),
                Threads::Two => ends.write_in_parallel(outboxes),
            });
            (reading, writing)
        });
        let bytes = outboxes.iter().map(Packets::byte_count).sum();
        outboxes.iter_mut().for_each(|outbox| network.down.send(ends.now, outbox));

        ends.run_clients(&network.down.receive(ends.now), &mut outboxes[0], |_, _| {});
        network.up.send(ends.now, &mut outboxes[0]);
        Cost { time: reading + writing, writing, bytes, allocations: heap.allocations }
    }

    /// Ticks for a second without changes, which is time for the last ones to arrive.
    pub fn settle(&mut self) -> Result<()> {
        for _ in 0..60 {
            self.tick(Threads::One, |_, _| {});
        }
        self.ends.check_connected()
    }
}
