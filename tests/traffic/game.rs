//! A small game that sends one of everything.

use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::traffic::{Account, Row};
use netblob::{
    Config, ConnectionId, Delivery, NetBlob, NetName, NetRef, Object, Protocol, RawBits, Relevancy, Replicated,
    SendOptions, To,
};

#[derive(Replicated, Clone, Default)]
pub struct Player {
    #[net(step = 0.01, rate = velocity, interpolate)]
    pub position: [f32; 2],
    #[net(range = -8.0..=8.0, step = 0.01)]
    pub velocity: [f32; 2],
    #[net(range = 0..=100)]
    pub health: u8,
    pub clan: NetName,
    pub target: NetRef,
    #[net(owner_only)]
    pub bag: Vec<u16>,
}

#[derive(Replicated, Default)]
pub struct Weapon {
    #[net(bits = 6)]
    pub ammo: u8,
}

#[derive(Replicated, Default)]
pub struct Terrain {
    pub heights: Vec<u8>,
}

#[derive(NetBlob)]
#[net(from = both, unowned)]
pub struct Hit {
    #[net(bits = 4)]
    pub level: u8,
    #[net(range = 0.0..=10.0, step = 0.1)]
    pub damage: f32,
}

#[derive(NetBlob)]
#[net(from = both)]
pub struct Chat {
    pub channel: NetName,
    pub text: String,
}

#[derive(NetBlob)]
pub enum Weather {
    Clear,
    Rain(#[net(bits = 3)] u8),
}

#[derive(NetBlob)]
pub struct Download(pub RawBits);

pub const GAME: Protocol = netblob::protocol! {
    blobs: [Hit, Chat, Weather, Download],
    objects: [Player, Weapon, Terrain],
};

pub fn recording() -> Config {
    Config::default().record_traffic(true)
}

/// A recording network on a perfect link, whose one client is connected.
pub fn connected(protocol: &Protocol) -> (Network, ConnectionId) {
    let mut network = Network::new(protocol, recording(), Faults::none(), 0);
    let id = network.connect();
    network.run(5);
    (network, id)
}

pub fn name(text: &str) -> NetName {
    NetName::new(text).unwrap()
}

pub fn find<'a>(accounts: &'a [Account], account: &str, row: &str) -> Option<&'a Row> {
    accounts.iter().find(|found| found.name == account)?.rows.iter().find(|found| found.name == row)
}

/// Random play over a bad link.
pub struct Match {
    pub network: Network,
    pub clients: Vec<ConnectionId>,
    players: Vec<(Object<Player>, Player)>,
    terrain: Object<Terrain>,
    random: fastrand::Rng,
}

impl Match {
    pub fn new(config: Config, seed: u64) -> Self {
        let faults = Faults::none().loss(0.2).delay(Duration::from_millis(50)).duplication(0.05).reordering(0.1);
        let mut network = Network::new(&GAME, config.history_ticks(16), faults, seed);
        let clients = vec![network.connect(), network.connect()];
        let terrain = network.server.spawn(&Terrain::default()).unwrap();
        Self { network, clients, players: Vec::new(), terrain, random: fastrand::Rng::with_seed(seed) }
    }

    /// Plays one tick, and shows each packet that a client gets.
    pub fn step(&mut self, mut arrived: impl FnMut(ConnectionId, &[u8])) {
        self.change_objects();
        self.send_blobs();
        self.network.set_packet_size(self.random.usize(400..1200));
        self.network.step_with(|id, client, packet| {
            while client.poll_event().is_some() {}
            arrived(id, packet);
        });
        while self.network.server.poll_event().is_some() {}
    }

    fn change_objects(&mut self) {
        let (server, random) = (&mut self.network.server, &mut self.random);
        let some = random.choice(&self.players).map(|&(object, _)| object);
        match (random.u8(..24), some) {
            (0..3, _) | (_, None) => {
                let clan = name(&format!("clan {}", random.u8(..5)));
                let player = Player { clan, velocity: [random.f32(), 1.0], ..Player::default() };
                let object = server.spawn(&player).unwrap();
                server.send_on(object, To::Relevant, &Hit { level: 1, damage: 1.0 }).unwrap();
                self.players.push((object, player));
            }
            (3, Some(object)) => {
                server.despawn(object).unwrap();
                self.players.retain(|&(other, _)| other != object);
            }
            (4, Some(object)) => _ = server.attach(object, &Weapon { ammo: 30 }).unwrap(),
            (5, Some(object)) => server.set_owner(object, self.clients[random.usize(..2)]).unwrap(),
            (6, Some(object)) => server.teleport(object).unwrap(),
            (7, Some(object)) => server.set_relevancy(object, Relevancy::Owner).unwrap(),
            (8, Some(object)) => server.set_relevancy(object, Relevancy::Everyone).unwrap(),
            (9, Some(object)) => self.players[0].1.target = object.id().into(),
            (10, _) => self.players[0].1.bag.push(random.u16(..)),
            (11, _) => {
                let heights = (0..3000).map(|_| random.u8(..)).collect();
                server.sync(self.terrain, &Terrain { heights }).unwrap();
            }
            _ => {}
        }
        for (object, player) in &mut self.players {
            player.position = [0, 1].map(|axis| player.position[axis] + player.velocity[axis] / 60.0);
            server.sync(*object, player).unwrap();
        }
    }

    fn send_blobs(&mut self) {
        let random = &mut self.random;
        let delivery = [Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable][random.usize(..3)];
        let options = SendOptions::new().delivery(delivery);
        let chat = Chat { channel: name("all"), text: "a".repeat([5, 40, 1500][random.usize(..3)]) };
        match random.u8(..12) {
            0..2 => self.network.server.send_with(To::All, &chat, options),
            2..4 => self.network.client(self.clients[0]).send_with(&chat, options),
            4..6 => self.network.server.send_with(To::All, &Weather::Rain(3), options),
            6 => self.network.server.send_with(To::All, &Weather::Clear, options.urgent()),
            7 => self.network.server.send(To::All, &Download(vec![7; random.usize(..4000)].into())),
            _ => Ok(()),
        }
        .unwrap();
    }
}
