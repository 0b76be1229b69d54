use netblob::traffic::HintKind::{self, ExactFloat, Saturated, UnusedRange};
use netblob::{NetBlob, Protocol, Replicated, To};

use crate::game::connected;

#[derive(Replicated)]
struct Car {
    fuel: f32,
    #[net(range = 0.0..=1000.0, step = 0.5)]
    speed: f32,
    #[net(range = -1.0..=1.0, step = 0.1)]
    steering: f32,
    #[net(range = 0..=100)]
    damage: u8,
    /// Stays at the end of its range, but never passes it.
    #[net(range = 0.0..=1.0, step = 0.5)]
    grip: f32,
    #[net(normal(bits = 10))]
    up: [f32; 3],
}

#[derive(NetBlob)]
struct Horn {
    pitch: u32,
    #[net(range = 0.0..=1.0, bits = 6)]
    volume: f32,
}

const RACE: Protocol = netblob::protocol! { blobs: [Horn], objects: [Car] };

fn hints(ticks: u8) -> Vec<(HintKind, String)> {
    let car = |tick: u8| {
        let t = f32::from(tick);
        let up = [f32::from(tick % 2) / 50.0, 0.0, 1.0];
        Car { fuel: 50.0 - t / 4.0, speed: t / 2.0, steering: t / 40.0 - 1.0, damage: tick, grip: 1.0, up }
    };
    let (mut network, _) = connected(&RACE);
    let object = network.server.spawn(&car(0)).unwrap();
    for tick in 0..=ticks {
        network.server.sync(object, &car(tick)).unwrap();
        network.server.send(To::All, &Horn { pitch: 400 + u32::from(tick), volume: f32::from(tick) / 99.0 }).unwrap();
        network.step();
    }
    network.server.traffic().unwrap().hints.iter().map(|hint| (hint.kind, hint.to_string())).collect()
}

#[test]
fn declarations_that_do_not_suit_the_values_get_hints_and_others_none() {
    let expected = [
        (Saturated, "Car.steering: A float was NaN or outside `-1.0..=1.0` 20 times,"),
        (Saturated, "Horn: A float was NaN or outside its range once,"),
        (UnusedRange, "Horn.pitch: Values stayed in `400..=500` of `0..=4294967295`. That `range` saves 25 bits"),
        (ExactFloat, "Car.fuel: Floats are sent exact, at 32 bits, and stayed in `25.0..=50.0`."),
        (UnusedRange, "Car.speed: Values stayed in `0.0..=50.0` of `0.0..=1000.0`. That `range` saves 4 bits"),
    ];
    let hints = hints(100);
    assert_eq!(hints.len(), expected.len(), "{hints:#?}");
    for ((kind, text), (expected, start)) in hints.iter().zip(expected) {
        assert!(*kind == expected && text.starts_with(start), "{hints:#?}");
    }
}

#[test]
fn a_few_values_say_nothing_about_a_range() {
    assert!(matches!(hints(5)[..], [(ExactFloat, _)]));
}
