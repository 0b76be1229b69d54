//! Costs that must grow no faster than the job. They are timed, so they are reported and never checked.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Duration;

use fastrand::Rng;
use netblob::{Budget, Client, Config, Group, NetBlob, Protocol, Relevancy, Replicated, Server};

use super::scenarios::game::{GAME, Mover, Part};
use super::scenarios::{Figure, Scenario};
use crate::heap;
use crate::session::{Ends, Session, Threads};
use crate::timing::{cpu_time, median};
use crate::wire::{Network, TICK};

/// What ten times the job may cost, with room for the caches.
const LINEAR: f64 = 15.0;

/// How much two times may differ and count as the same.
const SAME: f64 = 1.5;

const ITEMS: u32 = 100_000;

pub fn all() -> Vec<Scenario> {
    vec![
        Scenario::new("cost_join", "joining 50,000 and 500,000 objects", |_| join()),
        Scenario::new("cost_group", "100 clients with 5,000 or 50,000 objects change groups", |_| group()),
        Scenario::new("cost_vec", "one item of 100,000 changes in a `Vec`", |_| list()),
        Scenario::new("cost_map", "the same in a `BTreeMap`", |_| map()),
        Scenario::new("cost_overrides", "500 and 5,000 overrides on one object", |_| overrides()),
    ]
}

fn millis(name: &'static str, time: Duration) -> Figure {
    Figure::new(name, time.as_secs_f64() * 1e3)
}

fn ratio(name: &'static str, time: Duration, base: Duration) -> Figure {
    Figure::new(name, time.div_duration_f64(base))
}

fn join() -> Vec<Figure> {
    let [small, large] = [50_000, 500_000].map(join_ticks);
    let [small_sum, large_sum] = [&small, &large].map(|ticks| ticks.iter().sum());
    let spike = |name, ticks: Vec<Duration>| ratio(name, ticks.iter().copied().max().unwrap(), median(ticks));
    vec![
        millis("small_ms", small_sum),
        millis("large_ms", large_sum),
        ratio("growth_ratio", large_sum, small_sum).at_most(LINEAR),
        spike("small_worst_tick_ratio", small).at_most(10.0),
        spike("large_worst_tick_ratio", large).at_most(10.0),
    ]
}

/// The server's time in each tick, from `connect` until the client holds a world of still objects.
fn join_ticks(objects: usize) -> Vec<Duration> {
    let (mut server, mut random) = (Server::new(&GAME, Config::default()), Rng::with_seed(1));
    let ids: Vec<_> = (0..objects).map(|_| server.spawn(&Mover::random(&mut random)).unwrap().id()).collect();
    let now = TICK * 2;
    server.tick(TICK);
    server.tick(now);
    let mut connections = Vec::new();
    let connecting = cpu_time(|| connections.push(server.connect(now)));
    let clients = vec![Client::new(&GAME, Config::default(), now)];
    let ends = Ends { server, connections, clients, now, handshake_bytes: 0 };
    let mut session = Session::new(ends, Network::new(&[Duration::from_millis(50)], 0.0, 0));

    let (mut ticks, mut missing) = (Vec::new(), ids.iter().peekable());
    while missing.peek().is_some() {
        ticks.push(session.tick(Threads::One, |_, _| {}).time);
        session.ends.check_connected().unwrap();
        assert!(ticks.len() < 36_000, "the join takes over ten minutes");
        while missing.next_if(|&&id| session.ends.clients[0].kind(id).is_some()).is_some() {}
    }
    ticks[0] += connecting;
    ticks
}

fn session(protocol: &Protocol, clients: usize) -> Session {
    let round_trips = vec![Duration::ZERO; clients];
    let ends = Ends::new(protocol, &Config::default().budget(Budget::UNLIMITED), &round_trips);
    Session::new(ends, Network::new(&round_trips, 0.0, 0)).with_one_client()
}

fn group() -> Vec<Figure> {
    let [small, large] = [5000, 50_000].map(group_tick);
    vec![millis("small_ms", small), millis("large_ms", large), ratio("growth_ratio", large, small).at_most(SAME)]
}

/// The median tick of 100, in each of which one client joins an empty group and the one before it leaves.
fn group_tick(objects: u32) -> Duration {
    const CLIENTS: usize = 100;
    let mut session = session(&GAME, CLIENTS);
    (0..objects).for_each(|number| _ = session.ends.server.spawn(&Part(number)).unwrap());
    for _ in 0..60 {
        if session.ends.clients[0].objects().count() < objects as usize {
            session.settle().unwrap();
        }
    }
    assert_eq!(session.ends.clients[0].objects().count(), objects as usize, "the clients hold every object");
    session.settle().unwrap();
    let tick = |turn: usize| {
        let cost = session.tick(Threads::One, |server, connections| {
            server.leave_group(connections[(turn + CLIENTS - 1) % CLIENTS], Group::new(1)).unwrap();
            server.join_group(connections[turn], Group::new(1)).unwrap();
        });
        cost.time
    };
    median((0..CLIENTS).map(tick).collect())
}

#[derive(Replicated, NetBlob, PartialEq)]
struct List(#[net(max_len = 1_000_000)] Vec<u32>);

#[derive(Replicated, NetBlob, PartialEq)]
struct Map(#[net(max_len = 1_000_000)] BTreeMap<u32, u32>);

fn list() -> Vec<Figure> {
    let change = |list: &mut List, key: u32| list.0[key as usize] += 1;
    let [memory, times @ ..] = collection(List((0..ITEMS).collect()), change);
    [memory.at_most(12.0)].into_iter().chain(times).collect()
}

fn map() -> Vec<Figure> {
    let change = |map: &mut Map, key| *map.0.entry(key).or_default() += 1;
    collection(Map((0..ITEMS).map(|key| (key, key)).collect()), change).into()
}

/// The memory is that of the server and one client, once the history is full.
fn collection<T: Replicated + NetBlob + PartialEq>(mut value: T, change: fn(&mut T, u32)) -> [Figure; 4] {
    const TICKS: usize = 200;
    let protocol = Protocol::builder().object::<T>().build().unwrap();
    let (mut random, mut ticks, mut encodings) = (Rng::with_seed(1), Vec::new(), Vec::new());
    let ((mut session, object), usage) = heap::count(|| {
        let mut session = session(&protocol, 1);
        let object = session.ends.server.spawn(&value).unwrap();
        session.settle().unwrap();
        for _ in 0..TICKS {
            change(&mut value, random.u32(..ITEMS));
            ticks.push(session.tick(Threads::One, |server, _| server.sync(object, &value).unwrap()).time);
            encodings.push(cpu_time(|| _ = black_box(netblob::to_bytes(&value).unwrap())));
        }
        (session, object)
    });
    session.settle().unwrap();
    assert!(session.ends.clients[0].get(object.id()) == Some(value), "the client holds the collection");
    let (tick, encoding) = (median(ticks), median(encodings));
    [
        Figure::new("memory_mib", usage.growth as f64 / (1024.0 * 1024.0)),
        millis("tick_ms", tick),
        millis("to_bytes_ms", encoding),
        ratio("tick_ratio", tick, encoding).at_most(1.5),
    ]
}

fn overrides() -> Vec<Figure> {
    let [small, large] = [500, 5000].map(|clients| median((0..5).map(|_| override_time(clients)).collect()));
    vec![millis("small_ms", small), millis("large_ms", large), ratio("growth_ratio", large, small).at_most(LINEAR)]
}

/// The time to show a hidden object to each client, with the tick in which that takes effect.
fn override_time(clients: usize) -> Duration {
    let mut server = Server::new(&GAME, Config::default());
    let object = server.spawn(&Part(0)).unwrap();
    server.set_relevancy(object, Relevancy::Owner).unwrap();
    let connections: Vec<_> = (0..clients).map(|_| server.connect(Duration::ZERO)).collect();
    server.tick(TICK);
    let time = cpu_time(|| {
        connections.iter().for_each(|&id| server.override_relevancy(object, id, Some(true)).unwrap());
        server.tick(TICK * 2);
    });
    assert!(connections.iter().all(|&id| server.is_relevant(object, id)));
    time
}
