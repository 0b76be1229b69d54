//! chrono's and rapier2d's types are fields with `#[net(serde)]`, and no wrapper.

use std::time::Duration;

use chrono::{DateTime, FixedOffset, Utc};
use netblob::sim::{Faults, Network};
use netblob::{Config, NetBlob, Replicated};
use rapier2d::prelude::*;

#[derive(NetBlob, Debug, PartialEq)]
struct Schedule {
    #[net(serde)]
    start: DateTime<Utc>,
    #[net(serde)]
    rounds: Vec<DateTime<FixedOffset>>,
}

#[test]
fn chronos_times_come_back() {
    let round = DateTime::parse_from_rfc3339("2031-05-06T07:08:09.123456789+05:30").unwrap();
    let schedule = Schedule { start: round.to_utc(), rounds: vec![round] };
    let received: Schedule = netblob::from_bytes(&netblob::to_bytes(&schedule).unwrap()).unwrap();
    assert_eq!((&received, received.rounds[0].offset()), (&schedule, round.offset()));
}

#[derive(Replicated, Default)]
struct Physics {
    #[net(serde)]
    bodies: RigidBodySet,
}

#[test]
fn rapiers_set_of_bodies_replicates_over_a_lossy_link() {
    let mut physics = Physics::default();
    let body = |at: u8| RigidBodyBuilder::dynamic().translation(Vector::new(at.into(), 1.0));
    let mut handles: Vec<_> = (0..20).map(|at| physics.bodies.insert(body(at))).collect();
    let faults = Faults::none().loss(0.1).delay(Duration::from_millis(30));
    let mut net = Network::new(&netblob::protocol! { objects: [Physics] }, Config::default(), faults, 1);
    let client = net.connect();
    let object = net.server.spawn(&physics).unwrap();
    for tick in 0..30 {
        physics.bodies[handles[usize::from(tick) % 20]].set_linvel(Vector::new(0.5, tick.into()), true);
        handles.push(physics.bodies.insert(body(tick)));
        net.server.sync(object, &physics).unwrap();
        net.run(2);
    }
    net.run(120);
    let received: Physics = net.client(client).get(object.id()).unwrap();
    assert_eq!(received.bodies.len(), 50);
    for handle in handles {
        let (sent, received) = (&physics.bodies[handle], &received.bodies[handle]);
        assert_eq!((received.translation(), received.linvel()), (sent.translation(), sent.linvel()));
    }
}
