//! Fields with `predict` are exact for those who predict their object, and quantized for the others.

use netblob::sim::Network;
use netblob::{Audience, DeltaCodec, Protocol, Replicated, Tracked, Viewers, field};

use crate::common::*;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Body<T> {
    #[net(step = 0.1, predict)]
    mass: T,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Ship {
    #[net(step = 0.1, predict, notify, rate = velocity)]
    position: [f32; 2],
    #[net(bits = 4, predict)]
    crew: u8,
    #[net(flatten)]
    body: Body<f64>,
    #[net(step = 0.1, predict)]
    velocity: [f32; 2],
    #[net(step = 0.1, predict, owner_only)]
    fuel: f32,
    #[net(step = 0.1, max_len = 4, predict)]
    trail: Vec<f32>,
    last: u8,
}

const SHIPS: Protocol = netblob::protocol! { objects: [Ship] };

fn ship(number: f32) -> Ship {
    let body = Body { mass: number.into() };
    Ship { position: [number; 2], crew: 3, body, velocity: [number; 2], fuel: number, trail: vec![number], last: 9 }
}

fn rounded(mut ship: Ship) -> Ship {
    netblob::quantize_object(&mut ship);
    Ship { fuel: 0.0, ..ship }
}

#[test]
fn the_owner_and_named_predictors_get_the_exact_value_for_as_long_as_they_are() {
    let mut net = Network::new(&SHIPS, config(), lossy(), 1);
    let [owner, predictor, stranger] = [(); 3].map(|()| net.connect());
    let object = net.server.spawn(&ship(1.234)).unwrap();
    net.server.set_owner(object, owner).unwrap();
    net.server.set_audience(object, Audience::PREDICTORS, Viewers::Only(vec![predictor])).unwrap();
    let mut copy = Ship::default();
    for number in [1.234, 1.2345, 7.77] {
        net.server.sync(object, &ship(number)).unwrap();
        net.run(60);
        assert_eq!(net.client(owner).get(object.id()), Some(ship(number)));
        assert_eq!(net.client(stranger).get(object.id()), Some(rounded(ship(number))));
        let notifies = net.client(predictor).apply(object.id(), &mut copy).unwrap();
        assert_eq!((&copy, notifies.len()), (&Ship { fuel: 0.0, ..ship(number) }, usize::from(number != 1.2345)));
    }
    net.server.set_audience(object, Audience::PREDICTORS, Viewers::Nobody).unwrap();
    net.run(60);
    net.client(predictor).apply(object.id(), &mut copy).unwrap();
    assert_eq!(copy, rounded(ship(7.77)));
}

#[test]
fn a_change_under_a_step_alters_no_byte_for_a_client_that_does_not_predict() {
    let packets = |noise: f32| {
        let mut net = Network::new(&SHIPS, config(), lossy(), 1);
        let ([owner, stranger], object) = ([(); 2].map(|()| net.connect()), net.server.spawn(&ship(1.0)).unwrap());
        net.server.set_owner(object, owner).unwrap();
        let mut packets = Vec::new();
        for tick in 0..200 {
            net.server.sync(object, &ship((tick / 20) as f32 + noise * (tick % 7) as f32)).unwrap();
            net.step_with(|id, _, packet| packets.extend((id == stranger).then(|| packet.to_vec())));
        }
        packets
    };
    assert_eq!(packets(0.0), packets(0.001));
}

#[test]
fn setters_and_named_fields_mark_both_forms_and_no_other_field() {
    let mut net = Network::new(&SHIPS, config(), clean(), 1);
    let (owner, mut tracked) = (net.connect(), Tracked::new(ship(1.0)));
    let object = net.server.spawn(&ship(1.0)).unwrap();
    net.server.set_owner(object, owner).unwrap();
    net.server.sync_tracked(object, &mut tracked).unwrap();
    tracked.set_velocity([2.345; 2]);
    tracked.set_last(1);
    net.server.sync_tracked(object, &mut tracked).unwrap();
    net.server.sync_fields(object, &ship(3.456), &[field!(Ship, body.mass)]).unwrap();
    net.run(30);
    let expected = Ship { velocity: [2.345; 2], last: 1, body: ship(3.456).body, ..ship(1.0) };
    assert_eq!(net.client(owner).get(object.id()), Some(expected));
}

#[test]
fn a_stored_difference_keeps_the_exact_value() {
    let (mut codec, mut value) = (DeltaCodec::<Ship>::new(), ship(1.234));
    let bytes = codec.encode(&value, &ship(1.2345)).unwrap().to_vec();
    codec.apply(&mut value, &bytes).unwrap();
    assert_eq!(value, ship(1.2345));
}
