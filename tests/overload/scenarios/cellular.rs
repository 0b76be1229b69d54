//! 1,000 movers on a cellular link, whose rate wanders and which sometimes carries nothing.

use std::time::Duration;

use fastrand::Rng;
use netblob::sim::{Capacity, Faults, Link, Recording};

use super::rig::{Rig, Setup};
use super::samples::{Samples, TICKS_PER_SECOND, millis, ticks};
use super::{Figure, Parameters};

/// Plays the downlink's recording once, and for at least a minute, with 25 ms of delay and a queue of 256 KB each way.
///
/// The connection must last, and the own player's median age be within 200 ms. Its 95th percentile must be within
/// 300 ms on a link that allows it, which is one whose own gaps take no more than 200 ms of that.
pub fn recorded(parameters: Parameters, up: &Recording, down: &Recording) -> Vec<Figure> {
    let setup = Setup { movers: 1000, seconds: down.length().as_secs().max(60), ..Setup::default() };
    let [up, down] = [up, down].map(|recording| scaled(recording, parameters));
    let best = best_ages(down.clone(), &setup);
    let mut rig = Rig::new(parameters, setup);
    rig.set_capacities(up, down);
    rig.play(|_| {});
    let p95 = Figure::new("own_age_p95_ms", rig.own_ages.percentile_ms(95));
    rig.report([
        Figure::new("own_age_median_ms", rig.own_ages.percentile_ms(50)).at_most(200.0),
        if best.percentile_ms(95) <= 200.0 { p95.at_most(300.0) } else { p95 },
        Figure::new("best_possible_p95_ms", best.percentile_ms(95)),
        rig.link_used(),
    ])
}

/// Repeats or leaves out chances, evenly. The last one stays, so that the length does.
fn scaled(recording: &Recording, parameters: Parameters) -> Capacity {
    let total = |chances: usize| (chances as f64 * parameters.scale).ceil() as usize;
    let from_the_end = recording.chances().iter().rev().enumerate();
    let chances = from_the_end.flat_map(|(index, &time)| std::iter::repeat_n(time, total(index + 1) - total(index)));
    Capacity::recorded(Recording::new(chances).unwrap()).queue_bytes(parameters.scaled(256_000) as usize)
}

/// The ages that a sender would reach with nothing but its tick number to send.
fn best_ages(capacity: Capacity, setup: &Setup) -> Samples {
    let mut link = Link::new(Faults::none().delay(millis(setup.round_trip_ms) / 2), 0);
    link.set_capacity(Duration::ZERO, capacity);
    let (mut ages, mut newest) = (Samples::new(), 0);
    for tick in 1..=ticks(setup.seconds) {
        let now = Duration::from_secs(tick) / TICKS_PER_SECOND as u32;
        link.send(now, tick.to_le_bytes());
        while let Some(packet) = link.poll(now) {
            newest = u64::from_le_bytes(packet);
        }
        if tick > ticks(setup.warm_up_seconds) {
            ages.add(tick - newest);
        }
    }
    ages
}

pub fn fast(parameters: Parameters) -> Vec<Figure> {
    made_up(parameters, (1000.0, 12_000.0), &[300, 1700, 150, 500])
}

pub fn slow(parameters: Parameters) -> Vec<Figure> {
    made_up(parameters, (200.0, 2500.0), &[800, 5000, 400, 2500, 1200])
}

fn made_up(parameters: Parameters, kbit: (f64, f64), gaps_ms: &[u64]) -> Vec<Figure> {
    let mut random = Rng::with_seed(parameters.seed);
    let [up, down] = [(); 2].map(|()| make_recording(&mut random, kbit, gaps_ms));
    recorded(parameters, &up, &down)
}

/// 90 s of chances at random times. Their rate takes a random step every 100 ms, and the gaps are spread evenly.
fn make_recording(random: &mut Rng, (slowest, fastest): (f64, f64), gaps_ms: &[u64]) -> Recording {
    const LENGTH_MS: u64 = 90_000;
    const CHANCE_BITS: f64 = 12_000.0;
    let spacing = LENGTH_MS / (gaps_ms.len() as u64 + 1);
    let gaps: Vec<_> = (1..).zip(gaps_ms).map(|(number, gap)| number * spacing..number * spacing + gap).collect();
    let mut kbit = (slowest * fastest).sqrt();
    let mut chances = vec![millis(LENGTH_MS)];
    for time in (0..LENGTH_MS).filter(|time| !gaps.iter().any(|gap| gap.contains(time))) {
        if time.is_multiple_of(100) {
            kbit = (kbit * (0.4 * (random.f64() - 0.5)).exp()).clamp(slowest, fastest);
        }
        if random.f64() < kbit / CHANCE_BITS {
            chances.push(millis(time));
        }
    }
    Recording::new(chances).unwrap()
}
