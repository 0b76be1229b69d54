//! Games that ask a connection for more than it carries, and what must hold while they play.
//!
//! A scenario plays on a virtual clock at 60 Hz, with the default `Config` apart from the budget. Unless it says
//! otherwise, it lasts a minute, its round trip is 50 ms, and its first 10 s are not measured.
//!
//! The crate that includes this module provides `crate::heap::growth`.

pub mod cellular;
mod congestion;
mod figure;
pub mod game;
mod inbound;
mod load;
mod rig;
mod samples;

pub use figure::Figure;

pub const MEMORY_GROWTH: &str = "memory_growth_mib";

/// The size of one run of a scenario.
#[derive(Clone, Copy, Debug)]
pub struct Parameters {
    /// Multiplies the load, the capacity, the budget, and the bounds that are in bytes.
    pub scale: f64,
    /// Multiplies the time played. Above 1, memory must be flat in every scenario.
    pub length: u64,
    pub seed: u64,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { scale: 1.0, length: 1, seed: 1 }
    }
}

impl Parameters {
    fn scaled(self, amount: u32) -> u32 {
        (f64::from(amount) * self.scale).round().max(1.0) as u32
    }
}

pub struct Scenario {
    pub name: String,
    pub summary: String,
    pub play: Box<dyn Fn(Parameters) -> Vec<Figure>>,
}

impl Scenario {
    pub fn new(name: &str, summary: &str, play: impl Fn(Parameters) -> Vec<Figure> + 'static) -> Self {
        Self { name: name.to_owned(), summary: summary.to_owned(), play: Box::new(play) }
    }
}

pub fn all() -> Vec<Scenario> {
    [of_games(), of_links()].into_iter().flatten().collect()
}

/// The ways in which a game asks for too much.
pub fn of_games() -> Vec<Scenario> {
    use load::Motion::{Moving, Still};
    vec![
        Scenario::new("crowd", "1,000 movers on 256 kbit/s", congestion::crowd),
        Scenario::new("download", "20 movers and 1 MB downloads on 256 kbit/s", load::download),
        Scenario::new("effects", "300 movers with 10 effects a second each", load::effects),
        Scenario::new("projectiles", "300 projectiles a second, each with an effect", |p| load::projectiles(p, Still)),
        Scenario::new("projectiles_moving", "the same, moving in every tick", |p| load::projectiles(p, Moving)),
        Scenario::new("slow_client", "3,000 a second, beside a client that loses 97%", load::slow_client),
        Scenario::new("short_lived", "300 projectiles a second on 82% of their need", load::short_lived),
        Scenario::new("large_list", "one of 10,000 items changes in each tick", |p| load::large_list(p, false)),
        Scenario::new("large_list_freeze", "the same, after a freeze of 1.5 s", |p| load::large_list(p, true)),
        Scenario::new("join", "joining 50,000 still objects", load::join),
        Scenario::new("subobjects", "one of 100 subobjects is replaced in each tick", load::subobjects),
        Scenario::new("references", "10,000 references come into view one by one", load::references),
        Scenario::new("flood", "a client sends 570 Mbit/s of empty blobs", inbound::flood),
        Scenario::new("busy_client", "an honest client uses its whole budget", inbound::busy_client),
    ]
}

/// The links that the congestion controller has to cope with, each under 1,000 movers.
pub fn of_links() -> Vec<Scenario> {
    use congestion::Interruption::{Freeze, Outage};
    // 256 kbit/s behind 200 ms is `crowd`.
    let steady = [(128, 50), (128, 200), (128, 2000), (256, 50), (256, 2000), (1000, 50), (1000, 200), (1000, 2000)];
    let steady = steady.map(|(kbit, queue)| {
        let (name, summary) = (format!("link_{kbit}_{queue}"), format!("{kbit} kbit/s behind a queue of {queue} ms"));
        Scenario::new(&name, &summary, move |p| congestion::steady(p, kbit, queue))
    });
    let others = [
        Scenario::new("tiny_queue", "256 kbit/s behind a queue of 15 ms", congestion::tiny_queue),
        Scenario::new("rate_change", "4,000 kbit/s falls to 256, and returns", congestion::rate_change),
        Scenario::new("loss_10", "ample capacity, 10% random loss", |p| congestion::ample(p, 0.1, 0)),
        Scenario::new("loss_20", "ample capacity, 20% random loss", |p| congestion::ample(p, 0.2, 0)),
        Scenario::new("jitter", "ample capacity, 30 ms of jitter", |p| congestion::ample(p, 0.0, 30)),
        Scenario::new("outage", "outages of 1, 3 and 7 s on 256 kbit/s", |p| congestion::interrupted(p, Outage)),
        Scenario::new("freeze", "the client freezes for as long", |p| congestion::interrupted(p, Freeze)),
        Scenario::new("reno", "1,000 kbit/s shared with a Reno download", congestion::beside_reno),
        Scenario::new("cellular_fast", "a made-up cellular link with gaps of up to 1.7 s", cellular::fast),
        Scenario::new("cellular_slow", "a slower one with gaps of up to 5 s", cellular::slow),
    ];
    steady.into_iter().chain(others).collect()
}
