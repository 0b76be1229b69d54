//! What the runtime costs, in figures that repeat on any machine: allocations, steps and ticks.

mod client;
mod server;

use netblob::sim::{Faults, Network};
use netblob::{Audience, Config, ConnectionId, NetRef, Object, Protocol, Replicated};

const TEAM: Audience = Audience::new(0);
const GAME: Protocol = netblob::protocol! { blobs: [], objects: [Soldier] };

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Soldier {
    #[net(step = 0.01, rate = velocity, interpolate)]
    position: f32,
    #[net(step = 0.01)]
    velocity: f32,
    #[net(notify)]
    health: u8,
    #[net(audience = TEAM)]
    orders: u8,
    target: Option<NetRef>,
}

fn joined(config: Config) -> (Network, ConnectionId) {
    let mut net = Network::new(&GAME, config, Faults::none(), 1);
    let id = net.connect();
    net.run(5);
    (net, id)
}

fn spawn(net: &mut Network, count: usize) -> Vec<Object<Soldier>> {
    (0..count).map(|_| net.server.spawn(&Soldier::default()).unwrap()).collect()
}
