//! Hostile peers and careless games, under a counting allocator. After each, an honest client must go on unharmed.

#[path = "../runtime/common.rs"]
#[allow(dead_code)]
mod common;

mod careless;
mod forge;
mod hostile;

use netblob::sim::Network;
use netblob::{ConnectionId, DisconnectReason, ServerEvent, To};

use common::*;

const KIB: u64 = 1024;
const MIB: u64 = 1024 * KIB;

/// The most that the heap grew by while `run` ran.
fn peak(run: impl FnOnce()) -> u64 {
    allocation_counter::measure(run).bytes_max
}

fn assert_unharmed(net: &mut Network, honest: ConnectionId) {
    let gear = net.server.spawn(&Gear(77)).unwrap();
    net.server.send(To::One(honest), &Number(77)).unwrap();
    net.run(3);
    assert_eq!((numbers(net.client(honest)).last(), net.client(honest).get(gear.id())), (Some(&77), Some(Gear(77))));
}

/// Why the server ended a connection.
fn reason(net: &mut Network, id: ConnectionId) -> DisconnectReason {
    until(net, |net| net.server.stats(id).is_none());
    let ended = server_events(&mut net.server).into_iter().find_map(|event| match event {
        ServerEvent::Disconnected { connection: ended, reason, .. } if ended == id => Some(reason),
        _ => None,
    });
    ended.unwrap()
}
