//! The links between the client and the server.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use netblob::sim::{Capacity, Faults, Link, Recording};

/// A pair of links, and what happens to them halfway through the measured time.
#[derive(Clone)]
pub struct Route {
    pub name: &'static str,
    pub faults: Faults,
    /// Up, then down.
    capacities: Option<[Capacity; 2]>,
    pub change: Option<Change>,
}

#[derive(Clone, Copy)]
pub enum Change {
    Faults(Faults),
    /// Nothing arrives for this long, and then all of it does.
    Stall(Duration),
}

fn delay(millis: u64) -> Faults {
    Faults::none().delay(Duration::from_millis(millis))
}

impl Route {
    fn steady(name: &'static str, faults: Faults) -> Self {
        Self { name, faults, capacities: None, change: None }
    }

    pub fn clean() -> Self {
        Self::steady("clean", delay(25))
    }

    pub fn lossy() -> Self {
        Self::steady("lossy", delay(50).jitter(Duration::from_millis(20)).loss(0.05))
    }

    pub fn cellular(up: &Path, down: &Path) -> Result<Self> {
        Ok(Self { name: "cellular", capacities: Some([recorded(up)?, recorded(down)?]), ..Self::clean() })
    }

    pub fn step() -> Self {
        Self { name: "step", change: Some(Change::Faults(delay(100))), ..Self::clean() }
    }

    /// Those that have no headline figure.
    pub fn others() -> [Self; 6] {
        let thin = Capacity::kilobits_per_second(128);
        [
            Self::steady("no delay", delay(0)),
            Self::steady("bursts", Self::lossy().faults.bursts(3.0)),
            Self::steady("jitter", delay(50).jitter(Duration::from_millis(100))),
            Self { name: "128 kbit/s", capacities: Some([thin.clone(), thin]), ..Self::lossy() },
            Self { name: "stall", change: Some(Change::Stall(Duration::from_secs(1))), ..Self::lossy() },
            Self { change: Some(Change::Faults(delay(25))), ..Self::steady("shorter", delay(150)) },
        ]
    }

    /// Up, then down.
    pub fn links<P: Clone + AsRef<[u8]>>(&self, seed: u64) -> [Link<P>; 2] {
        let mut links = [0, 1].map(|way| Link::new(self.faults, 2 * seed + way));
        for (link, capacity) in links.iter_mut().zip(self.capacities.iter().flatten()) {
            link.set_capacity(Duration::ZERO, capacity.clone());
        }
        links
    }
}

impl Change {
    pub fn apply<P: Clone>(self, link: &mut Link<P>, now: Duration) {
        match self {
            Self::Faults(faults) => link.set_faults(faults),
            Self::Stall(length) => link.hold_until(now + length),
        }
    }
}

fn recorded(path: &Path) -> Result<Capacity> {
    let read = || -> Result<Recording> { Ok(std::fs::read_to_string(path)?.parse()?) };
    read().map(Capacity::recorded).with_context(|| format!("cannot read {}", path.display()))
}
