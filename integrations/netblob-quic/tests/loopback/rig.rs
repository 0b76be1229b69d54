//! A server and one client on a virtual clock at 60 Hz, joined by a simulated path with or without QUIC.

use std::time::Duration;

use netblob::sim::Faults;
use netblob::{Client, ClientEvent, Config, ConnectionId, NetBlob, PACKET_SIZE, Protocol, RawBits, Replicated, Server};
use netblob_quic::{Identity, QuicClient, QuicServer, ServerOptions, Trust};

use crate::path::{Path, Relay};

pub(crate) const FRAME: Duration = Duration::from_nanos(16_666_667);

#[derive(Replicated)]
pub(crate) struct Noise {
    pub(crate) frame: u32,
    pub(crate) words: [u32; 60],
}

#[derive(NetBlob)]
#[net(from = both)]
pub(crate) struct File(pub(crate) RawBits);

const GAME: Protocol = netblob::protocol! { blobs: [File], objects: [Noise] };

pub(crate) struct Quic {
    pub(crate) server: QuicServer,
    pub(crate) client: QuicClient,
    pub(crate) relay: Relay,
}

/// What a [`Rig`] is made from.
#[derive(Clone)]
pub(crate) struct Setting {
    pub(crate) config: Config,
    pub(crate) faults: Faults,
    /// Bytes a second, each way.
    pub(crate) capacity: f64,
    pub(crate) seed: u64,
}

impl Setting {
    /// A path with room to spare, and no loss.
    pub(crate) fn round_trip(millis: u64) -> Self {
        let faults = Faults::none().delay(Duration::from_millis(millis / 2));
        Self { config: Config::default(), faults, capacity: 1e8, seed: 0 }
    }
}

pub(crate) struct Rig {
    pub(crate) server: Server,
    pub(crate) client: Client,
    pub(crate) quic: Option<Quic>,
    pub(crate) now: Duration,
    /// The files that have arrived at either end.
    pub(crate) files: usize,
    up: Path,
    down: Path,
}

impl Rig {
    pub(crate) fn with_quic(setting: &Setting) -> Self {
        let identity = Identity::self_signed().unwrap();
        let mut server = QuicServer::bind("127.0.0.1:0", &identity, ServerOptions::default()).unwrap();
        let relay = Relay::new(server.local_addr());
        let mut client = QuicClient::connect(relay.address(), &Trust::fingerprint(identity.fingerprint()), "").unwrap();
        server.follow_game_clock();
        client.follow_game_clock();
        Self::connected(setting, Some(Quic { server, client, relay }))
    }

    pub(crate) fn without_quic(setting: &Setting) -> Self {
        Self::connected(setting, None)
    }

    fn connected(setting: &Setting, quic: Option<Quic>) -> Self {
        let Setting { config, faults, capacity, seed } = setting.clone();
        let [up, down] = [0, 1].map(|direction| Path::new(faults, capacity, 2 * seed + direction));
        let (mut server, now) = (Server::new(&GAME, config.clone()), Duration::ZERO);
        if quic.is_none() {
            server.connect(now);
        }
        let mut rig = Self { server, client: Client::new(&GAME, config, now), quic, now, files: 0, up, down };
        rig.until(|rig| rig.client.is_connected());
        rig.run(Duration::from_secs(1));
        rig
    }

    pub(crate) fn id(&self) -> ConnectionId {
        self.server.connections().next().expect("the connection has ended")
    }

    pub(crate) fn quic(&mut self) -> &mut Quic {
        self.quic.as_mut().unwrap()
    }

    /// Loses all that is sent in either direction for so long.
    pub(crate) fn black_out(&mut self, length: Duration) {
        self.up.link.black_out_until(self.now + length);
        self.down.link.black_out_until(self.now + length);
    }

    /// Carries all that has been sent to its socket, without a step of either end.
    pub(crate) fn deliver_all(&mut self, relay: &mut Relay) {
        for _ in 0..2 {
            relay.carry(self.now, &mut self.up, &mut self.down);
            self.now += Duration::from_secs(1);
        }
    }

    pub(crate) fn step(&mut self) {
        self.now += FRAME;
        self.receive();
        while let Some(event) = self.server.poll_event() {
            self.files += usize::from(matches!(event, netblob::ServerEvent::Blob { .. }));
        }
        while let Some(event) = self.client.poll_event() {
            self.files += usize::from(matches!(event, ClientEvent::Blob { .. }));
        }
        self.server.tick(self.now);
        self.client.tick(self.now);
        self.send();
    }

    fn receive(&mut self) {
        let now = self.now;
        if let Some(quic) = &mut self.quic {
            quic.relay.carry(now, &mut self.up, &mut self.down);
            quic.server.receive(now, &mut self.server).unwrap();
            while let Some(request) = quic.server.poll_request() {
                quic.server.accept(request, now, &mut self.server).unwrap();
            }
            quic.client.receive(now, &mut self.client).unwrap();
        } else {
            while let Some(packet) = self.up.link.poll(now) {
                self.server.handle_packet(now, self.id(), &packet).unwrap();
            }
            while let Some(packet) = self.down.link.poll(now) {
                self.client.handle_packet(now, &packet).unwrap();
            }
        }
    }

    fn send(&mut self) {
        if let Some(quic) = &mut self.quic {
            quic.server.send(&mut self.server);
            quic.client.send(&mut self.client);
            quic.relay.carry(self.now, &mut self.up, &mut self.down);
        } else {
            let mut buffer = [0; PACKET_SIZE];
            while let Some(len) = self.server.poll_transmit(self.id(), &mut buffer) {
                self.down.send(self.now, &buffer[..len]);
            }
            while let Some(len) = self.client.poll_transmit(&mut buffer) {
                self.up.send(self.now, &buffer[..len]);
            }
        }
    }

    pub(crate) fn run(&mut self, length: Duration) {
        let end = self.now + length;
        self.until(|rig| rig.now >= end);
    }

    /// Steps until something holds, and returns how long that took.
    #[track_caller]
    pub(crate) fn until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(self.now - start < Duration::from_secs(300), "it never happened");
            assert_eq!(self.client.disconnect_reason(), None);
            self.step();
        }
        self.now - start
    }
}
