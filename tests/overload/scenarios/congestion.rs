//! 1,000 movers on links that are narrow, lossy, changing or shared.

use netblob::sim::Faults;

use super::rig::{Rig, Setup};
use super::samples::{Samples, TICKS_PER_SECOND, millis, ticks, ticks_in_ms};
use super::{Figure, Parameters};

/// The own player is fresh up to this age.
const FRESH_MS: f64 = 150.0;

fn crowd_on(parameters: Parameters, kbit: u32, queue_ms: u64) -> Rig {
    let mut rig = Rig::new(parameters, Setup { movers: 1000, ..Setup::default() });
    rig.set_rate(kbit, millis(queue_ms));
    rig
}

fn fresh_and_full(rig: &mut Rig) -> [Figure; 4] {
    [
        rig.loss().at_most(2.0),
        rig.chat_p99().at_most(FRESH_MS),
        rig.own_age_p99().at_most(FRESH_MS),
        rig.link_used().at_least(90.0),
    ]
}

pub fn crowd(parameters: Parameters) -> Vec<Figure> {
    let mut rig = crowd_on(parameters, 256, 200);
    let mut ages = Samples::new();
    rig.play(|rig| {
        if rig.is_measuring() && rig.tick().is_multiple_of(6) {
            (0..rig.movers.len()).for_each(|index| ages.add(rig.age(rig.movers[index].object)));
        }
    });
    let oldest = Figure::new("oldest_object_ms", ages.worst_ms()).at_most(6000.0);
    let figures = fresh_and_full(&mut rig);
    rig.report(figures.into_iter().chain([oldest, rig.steps_per_update()]))
}

pub fn steady(parameters: Parameters, kbit: u32, queue_ms: u64) -> Vec<Figure> {
    let mut rig = crowd_on(parameters, kbit, queue_ms);
    rig.play(|_| {});
    let figures = fresh_and_full(&mut rig);
    rig.report(figures)
}

/// A queue so short that it overflows before it shows in the round trip.
pub fn tiny_queue(parameters: Parameters) -> Vec<Figure> {
    let mut rig = crowd_on(parameters, 256, 15);
    rig.play(|_| {});
    rig.report([rig.loss().at_most(25.0), rig.link_used(), rig.own_age_p99()])
}

/// The budget is the limit, and the faults are in both directions.
pub fn ample(parameters: Parameters, loss: f64, jitter_ms: u64) -> Vec<Figure> {
    const BUDGET: u32 = 64_000;
    let mut rig = Rig::new(parameters, Setup { movers: 1000, budget: Some(BUDGET), ..Setup::default() });
    rig.set_rate(10_000, millis(200));
    rig.net.set_faults(Faults::none().delay(millis(25)).loss(loss).jitter(millis(jitter_ms)));
    rig.play(|_| {});
    let used = 100.0 * rig.bytes_per_second().value / f64::from(parameters.scaled(BUDGET));
    rig.report([Figure::new("budget_used_percent", used).at_least(90.0)])
}

pub fn beside_reno(parameters: Parameters) -> Vec<Figure> {
    let mut rig = crowd_on(parameters, 1000, 200);
    let now = rig.net.now();
    rig.net.downlink(rig.id).start_download(now, millis(50));
    rig.play(|_| {});
    let ours = rig.growth(|counters| counters.link.bytes_carried);
    let theirs = rig.growth(|counters| counters.link.download_bytes_carried);
    rig.report([Figure::new("share_percent", 100.0 * ours / (ours + theirs)).within(25.0, 60.0), rig.loss()])
}

/// The state of the connection at one tick. The counts are totals.
struct Moment {
    is_fresh: bool,
    packets_sent: u64,
    packets_dropped: u64,
    bytes_carried: u64,
}

impl Moment {
    fn of(rig: &mut Rig) -> Self {
        let link = rig.counters.link;
        Self {
            is_fresh: ticks_in_ms(rig.own_age() as f64) <= FRESH_MS,
            packets_sent: link.packets_sent,
            packets_dropped: link.packets_dropped,
            bytes_carried: link.bytes_carried,
        }
    }
}

/// The time until the start of the first `window` ticks that are good. Infinite if none are.
fn ms_until(moments: &[Moment], window: u64, is_good: impl Fn(&[Moment]) -> bool) -> f64 {
    moments.windows(window as usize + 1).position(is_good).map_or(f64::INFINITY, |tick| ticks_in_ms(tick as f64))
}

fn stays_fresh(moments: &[Moment]) -> bool {
    moments.iter().all(|moment| moment.is_fresh)
}

fn growth(moments: &[Moment], counter: fn(&Moment) -> u64) -> f64 {
    (counter(&moments[moments.len() - 1]) - counter(&moments[0])) as f64
}

fn bytes_per_tick(moments: &[Moment]) -> f64 {
    growth(moments, |moment| moment.bytes_carried) / (moments.len() - 1) as f64
}

/// The rate changes every 10 s, and the queue is 200 ms at either rate.
///
/// A fall has settled at the start of the first 2 s in which the own player stays fresh and at most 2% is lost. A rise
/// has settled at the start of the first quarter second that carries 90% of what the fast link did before.
pub fn rate_change(parameters: Parameters) -> Vec<Figure> {
    let phase = ticks(10);
    let mut rig = crowd_on(parameters, 4000, 200);
    let mut moments = Vec::with_capacity(phase as usize);
    let (mut full_rate, mut worst_fall, mut worst_rise) = (0.0_f64, 0.0_f64, 0.0_f64);
    rig.play(|rig| {
        moments.push(Moment::of(rig));
        if moments.len() < phase as usize {
            return;
        }
        let was_fast = (rig.tick() / phase).is_multiple_of(2);
        if was_fast {
            if rig.is_measuring() {
                let is_full = |moments: &[Moment]| bytes_per_tick(moments) >= 0.9 * full_rate;
                worst_rise = worst_rise.max(ms_until(&moments, TICKS_PER_SECOND / 4, is_full));
            }
            full_rate = full_rate.max(bytes_per_tick(&moments[moments.len() - ticks(2) as usize..]));
        } else {
            let is_settled = |moments: &[Moment]| {
                let loss = growth(moments, |at| at.packets_dropped) / growth(moments, |at| at.packets_sent);
                stays_fresh(moments) && loss <= 0.02
            };
            worst_fall = worst_fall.max(ms_until(&moments, ticks(2), is_settled));
        }
        moments.clear();
        rig.set_rate(if was_fast { 256 } else { 4000 }, millis(200));
    });
    rig.report([
        Figure::new("fall_settles_ms", worst_fall).at_most(2000.0),
        Figure::new("rise_settles_ms", worst_rise).at_most(2000.0),
        Figure::new("fast_bytes_per_second", full_rate * TICKS_PER_SECOND as f64),
    ])
}

#[derive(Clone, Copy)]
pub enum Interruption {
    /// Both directions lose everything.
    Outage,
    /// The client runs no frames.
    Freeze,
}

/// In every 20 s, an interruption of 1, 3 or 7 s ends at the 17th. The connection has recovered at the start of the
/// first second in which the own player stays fresh.
pub fn interrupted(parameters: Parameters, interruption: Interruption) -> Vec<Figure> {
    let (round, end) = (ticks(20), ticks(17));
    let mut rig = crowd_on(parameters, 256, 200);
    let mut moments = Vec::with_capacity(round as usize);
    let mut worst = [0.0_f64; 3];
    rig.play(|rig| {
        let (kind, tick) = ((rig.tick() / round % 3) as usize, rig.tick() % round);
        let seconds = [1, 3, 7][kind];
        if tick == end - ticks(seconds) {
            let until = rig.net.now() + millis(1000 * seconds);
            match interruption {
                Interruption::Freeze => rig.net.freeze_until(rig.id, until),
                Interruption::Outage => {
                    rig.net.uplink(rig.id).black_out_until(until);
                    rig.net.downlink(rig.id).black_out_until(until);
                }
            }
        }
        if tick >= end {
            moments.push(Moment::of(rig));
        }
        if tick == round - 1 {
            worst[kind] = worst[kind].max(ms_until(&moments, ticks(1), stays_fresh));
            moments.clear();
        }
    });
    let names = ["fresh_after_1_s_ms", "fresh_after_3_s_ms", "fresh_after_7_s_ms"];
    rig.report(names.into_iter().zip(worst).map(|(name, ms)| Figure::new(name, ms).at_most(500.0)))
}
