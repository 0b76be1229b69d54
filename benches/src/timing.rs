//! Timing that survives a noisy machine: contenders take turns, and medians are compared.

use std::time::{Duration, Instant};

/// One round of one contender's job. It returns the time of the part that counts.
pub type Round<'a> = &'a mut dyn FnMut() -> Duration;

/// Runs each contender `rounds` times in turn, after one unmeasured round, and gives their median times.
pub fn interleave(rounds: usize, contenders: &mut [Round<'_>]) -> Vec<Duration> {
    for contender in contenders.iter_mut() {
        contender();
    }
    let mut samples = vec![Vec::with_capacity(rounds); contenders.len()];
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.push(contender());
        }
    }
    samples.into_iter().map(median).collect()
}

/// How long `job` takes.
pub fn time(job: impl FnOnce()) -> Duration {
    let start = Instant::now();
    job();
    start.elapsed()
}

/// The processor time that `job` takes on this thread. Unlike the clock, it leaves out other programs' turns, which
/// would fall on long jobs more than on short ones. Reading it costs too much for jobs of a few microseconds.
pub fn cpu_time(job: impl FnOnce()) -> Duration {
    let start = cpu_time::ThreadTime::now();
    job();
    start.elapsed()
}

/// The middle one of `samples`, which must not be empty.
pub fn median<T: PartialOrd + Copy>(mut samples: Vec<T>) -> T {
    samples.sort_by(|a, b| a.partial_cmp(b).expect("a sample is not a number"));
    samples[samples.len() / 2]
}
