//! Plays one library's server and client over a route, on a virtual clock, and judges every input from the outside.

use std::{collections::BTreeMap, iter, time::Duration};

use anyhow::{Result, ensure};

use super::{
    game::{Controls, Player},
    routes::Route,
    script::Script,
};

const WARM_UP: Duration = Duration::from_secs(10);

/// The runs that are averaged. Each has another phase of the client's frame, and another seed for the links.
const PHASES: u32 = 4;

/// An input is part of a change's aftermath unless it comes after this long without a miss.
const CALM: Duration = Duration::from_secs(2);

pub type Packet = Vec<u8>;

/// The controls that one end used in one of its ticks.
#[derive(Clone, Copy)]
pub struct Step {
    pub tick: u64,
    pub controls: Controls,
}

/// What one end did in a frame. A client's replays are not among its steps.
#[derive(Default)]
pub struct Output {
    pub packets: Vec<Packet>,
    pub steps: Vec<Step>,
}

/// One library's server and client.
pub trait Contender: Sized {
    const NAME: &str;

    fn new(tick: Duration, script: Script) -> Result<Self>;

    fn server_frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output>;

    /// `now` is on the client's own clock.
    fn client_frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output>;

    /// How often the client's prediction has been wrong.
    fn corrections(&self) -> u64;

    fn player_on_server(&mut self) -> Result<Player>;
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub tick: Duration,
    pub frame: Duration,
    /// The share of the time that the client's clock gains.
    pub drift: f64,
    /// The measured time.
    pub length: Duration,
}

#[derive(Clone, Copy)]
pub struct Outcome {
    /// From the frame that sampled an input to the tick that applied it.
    pub latency_ms: f64,
    /// The same over the last quarter of the time.
    pub final_latency_ms: f64,
    /// The share of the server's ticks that did not apply the input which was sampled for them.
    pub missed: f64,
    /// From the route's change until inputs are no longer missed.
    pub recovery_seconds: f64,
    pub corrections_per_minute: f64,
}

/// The mean outcome over the phases.
pub fn measure<C: Contender>(script: &Script, route: &Route, timing: Timing) -> Result<Outcome> {
    let outcome = |phase| Ok(play::<C>(script.tagged(), route, timing, phase)?.outcome(timing));
    let outcomes = (0..PHASES).map(outcome).collect::<Result<Vec<_>>>()?;
    let over_phases = |figure: fn(&Outcome) -> f64| mean(outcomes.iter().map(figure));
    Ok(Outcome {
        latency_ms: over_phases(|it| it.latency_ms),
        final_latency_ms: over_phases(|it| it.final_latency_ms),
        missed: over_phases(|it| it.missed),
        recovery_seconds: over_phases(|it| it.recovery_seconds),
        corrections_per_minute: over_phases(|it| it.corrections_per_minute),
    })
}

/// The client's bytes a second, without UDP and IP. It is a run of its own, as tags would cost bytes.
pub fn upstream<C: Contender>(script: &Script, route: &Route, timing: Timing) -> Result<f64> {
    Ok(play::<C>(script.clone(), route, timing, 0)?.upstream_bytes as f64 / timing.length.as_secs_f64())
}

/// What happened in the measured time.
#[derive(Default)]
struct Record {
    /// The time of each of the server's ticks, and its input's latency unless that was missed.
    ticks: Vec<(Duration, Option<Duration>)>,
    upstream_bytes: usize,
    corrections: u64,
}

fn play<C: Contender>(script: Script, route: &Route, timing: Timing, phase: u32) -> Result<Record> {
    let mut game = C::new(timing.tick, script)?;
    let [mut up, mut down] = route.links::<Packet>(phase.into());
    let (mut change, mut record) = (route.change, Record::default());
    let (mut sampled, mut expected) = (BTreeMap::new(), Player::default());
    let (mut next_tick, mut client_clock) = (timing.tick, timing.frame * (2 * phase + 1) / (2 * PHASES));
    let mut corrections_in_warm_up = 0;

    while next_tick <= WARM_UP + timing.length {
        let next_frame = client_clock.div_f64(1.0 + timing.drift);
        let now = next_tick.min(next_frame);
        if let Some(change) = change.take_if(|_| now >= timing.halfway()) {
            change.apply(&mut up, now);
            change.apply(&mut down, now);
        }
        if next_frame < next_tick {
            let output = game.client_frame(client_clock, iter::from_fn(|| down.poll(now)).collect())?;
            sampled.extend(output.steps.iter().map(|step| (step.tick, (step.controls, now))));
            match now > WARM_UP {
                true => record.upstream_bytes += output.packets.iter().map(Vec::len).sum::<usize>(),
                false => corrections_in_warm_up = game.corrections(),
            }
            output.packets.into_iter().for_each(|packet| up.send(now, packet));
            client_clock += timing.frame;
        } else {
            let output = game.server_frame(now, iter::from_fn(|| up.poll(now)).collect())?;
            for step in output.steps {
                expected.step(&step.controls, timing.tick);
                let sample = sampled.remove(&step.tick).filter(|(controls, _)| *controls == step.controls);
                record.ticks.extend((now > WARM_UP).then(|| (now, sample.map(|(_, at)| now - at))));
            }
            output.packets.into_iter().for_each(|packet| down.send(now, packet));
            next_tick += timing.tick;
        }
    }

    ensure!(game.player_on_server()? == expected, "{}'s player is not where its inputs lead", C::NAME);
    let has_arrived = record.ticks.iter().any(|(_, latency)| latency.is_some());
    ensure!(has_arrived, "none of {}'s inputs came in time over the {} link", C::NAME, route.name);
    Ok(Record { corrections: game.corrections() - corrections_in_warm_up, ..record })
}

impl Timing {
    fn halfway(self) -> Duration {
        WARM_UP + self.length / 2
    }
}

impl Record {
    fn outcome(&self, timing: Timing) -> Outcome {
        let latency_ms = |ticks: &[(Duration, Option<Duration>)]| {
            mean(ticks.iter().filter_map(|&(_, latency)| latency).map(|latency| latency.as_secs_f64() * 1e3))
        };
        let misses = || self.ticks.iter().filter(|(_, latency)| latency.is_none()).map(|&(time, _)| time);
        let recovered =
            misses().fold(timing.halfway(), |last, miss| if miss < last + CALM { last.max(miss) } else { last });
        Outcome {
            latency_ms: latency_ms(&self.ticks),
            final_latency_ms: latency_ms(&self.ticks[self.ticks.len() * 3 / 4..]),
            missed: misses().count() as f64 / self.ticks.len() as f64,
            recovery_seconds: (recovered - timing.halfway()).as_secs_f64(),
            corrections_per_minute: self.corrections as f64 * 60.0 / timing.length.as_secs_f64(),
        }
    }
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}
