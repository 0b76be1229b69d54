//! The parts of a match around its middle: login, maps, leaving and returning, spectators, and a host who plays.

#[path = "../runtime/common.rs"]
#[allow(dead_code)]
mod common;

mod handover;
mod host;
mod kicks;
mod login;
mod resync;
mod spectators;
mod steering;
mod timeouts;

use std::collections::BTreeSet;
use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::{ClientEvent, Config, ConnectionId, DisconnectReason, Object, ObjectId, Relevancy, ServerEvent};

use common::*;

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn bad_link() -> Faults {
    Faults::none().delay(millis(40)).jitter(millis(30)).loss(0.3).duplication(0.1).reordering(0.2)
}

/// A network with one client that has connected and is held.
fn held_with(config: Config, faults: Faults, seed: u64) -> (Network, ConnectionId) {
    let mut net = Network::new(&GAME, config.hold_connections(true), faults, seed);
    let id = net.connect();
    until(&mut net, |net| net.server.is_connected(id) && net.client(id).is_connected());
    events(net.client(id));
    server_events(&mut net.server);
    (net, id)
}

fn held() -> (Network, ConnectionId) {
    held_with(Config::default(), Faults::none(), 0)
}

fn gear(net: &mut Network, relevancy: Relevancy) -> Object<Gear> {
    let gear = net.server.spawn(&Gear(1)).unwrap();
    net.server.set_relevancy(gear, relevancy).unwrap();
    gear
}

/// A hero with a value in each conditional field.
fn hero_of(net: &mut Network, owner: ConnectionId) -> Object<Hero> {
    let hero = net.server.spawn(&Hero { gold: 1, rumour: 2, plan: 3, ..Hero::default() }).unwrap();
    net.server.set_owner(hero, owner).unwrap();
    hero
}

/// The `owner_only`, `skip_owner` and audience fields that a client has of a hero.
fn secrets(net: &mut Network, id: ConnectionId, hero: Object<Hero>) -> [u32; 3] {
    let hero: Hero = net.client(id).get(hero.id()).unwrap();
    [hero.gold, hero.rumour, hero.plan]
}

fn holdings(net: &mut Network, id: ConnectionId) -> BTreeSet<ObjectId> {
    net.client(id).objects().collect()
}

/// Steps until a client gives an event that is wanted, and returns its events up to that step.
#[track_caller]
fn events_until(net: &mut Network, id: ConnectionId, wanted: fn(&ClientEvent) -> bool) -> Vec<ClientEvent> {
    let mut all = Vec::new();
    until(net, |net| {
        all.extend(events(net.client(id)));
        all.iter().any(wanted)
    });
    all
}

fn is_synced(event: &ClientEvent) -> bool {
    matches!(event, ClientEvent::Synced { .. })
}

fn is_resync(event: &ClientEvent) -> bool {
    matches!(event, ClientEvent::Resync { .. })
}

/// Steps until a connection has ended, and returns the server's reason and the client's.
#[track_caller]
fn reasons(net: &mut Network, id: ConnectionId) -> [DisconnectReason; 2] {
    until(net, |net| net.server.stats(id).is_none() && net.client(id).disconnect_reason().is_some());
    let on_server = server_events(&mut net.server).into_iter().find_map(|event| match event {
        ServerEvent::Disconnected { connection, reason, .. } if connection == id => Some(reason),
        _ => None,
    });
    [on_server.unwrap(), net.client(id).disconnect_reason().unwrap().clone()]
}
