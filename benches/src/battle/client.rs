//! What the `battle` workload costs a client, with no other client in the process to share its caches.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use netblob::{Budget, Client, Object};

use super::field::{Field, Soldier};
use super::ours::Netblob;
use super::{Contender, Links, SOLDIERS, WARM_UP_TICKS};
use crate::heap;
use crate::report::Table;
use crate::timing::{cpu_time, median};
use crate::wire::Packets;

const ROUNDS: usize = 11;
const FRAMES_PER_ROUND: usize = 60;

pub struct Outcome {
    pub nanos_per_update: f64,
    pub nanos_per_sample: f64,
    /// In the median frame.
    pub allocations: usize,
}

/// What one part of a frame cost.
#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    allocations: usize,
}

impl Cost {
    fn of(job: impl FnOnce()) -> Self {
        let (time, usage) = heap::count(|| cpu_time(job));
        Self { time, allocations: usage.allocations }
    }
}

struct Frame {
    /// Packets in, events, the tick, and packets out.
    reading: Cost,
    sampling: Cost,
    applying: Cost,
}

struct Screen {
    game: Netblob,
    /// The client's own copies.
    soldiers: Vec<Soldier>,
    outbox: Packets,
}

impl Screen {
    fn frame(&mut self) -> Frame {
        self.game.tick_server();
        let (session, objects) = (&mut self.game.session, &self.game.objects);
        let now = session.ends.now;
        let inbox = session.network.down.receive(now);
        let reading = Cost::of(|| session.ends.run_clients(&inbox, &mut self.outbox, |_, _| {}));
        session.network.up.send(now, &mut self.outbox);
        let client = &mut session.ends.clients[0];
        let sampling = Cost::of(|| sample_all(client, objects, now));
        let applying = Cost::of(|| apply_all(client, objects, &mut self.soldiers));
        Frame { reading, sampling, applying }
    }

    /// The updates that the server has sent, less the share of its packets that the link loses.
    fn updates_read(&self) -> f64 {
        let ends = &self.game.session.ends;
        ends.server.stats(ends.connections[0]).map_or(0.0, |stats| stats.updates_sent as f64 * (1.0 - super::LOSS))
    }
}

fn sample_all(client: &Client, objects: &[Object<Soldier>], now: Duration) {
    let time = client.render_time(now);
    for object in objects {
        black_box(client.sample::<Soldier>(object.id(), time).expect("the client holds every soldier"));
    }
}

fn apply_all(client: &mut Client, objects: &[Object<Soldier>], soldiers: &mut [Soldier]) {
    for (object, soldier) in objects.iter().zip(soldiers) {
        black_box(client.apply(object.id(), soldier).expect("the client holds every soldier"));
    }
}

/// Prints the client's table.
pub fn measure() -> Result<Outcome> {
    let mut game = Netblob::new(Field::new(SOLDIERS, true), &Links::single(), Budget::UNLIMITED)?;
    super::play(&mut game, WARM_UP_TICKS);
    let mut screen = Screen { game, soldiers: vec![Soldier::default(); SOLDIERS], outbox: Packets::default() };
    (0..FRAMES_PER_ROUND).for_each(|_| _ = screen.frame());

    let read_before = screen.updates_read();
    let frames: Vec<_> = (0..ROUNDS * FRAMES_PER_ROUND).map(|_| screen.frame()).collect();
    let updates_per_frame = (screen.updates_read() - read_before) / frames.len() as f64;

    let client = &screen.game.session.ends.clients[0];
    let mut copies = screen.game.objects.iter().zip(&screen.soldiers);
    ensure!(copies.all(|(object, copy)| client.get(object.id()).as_ref() == Some(copy)), "`apply` left a wrong copy");
    screen.game.check()?;

    let mut table = Table::new(&["One client", "Frame, ms", "ns each", "Allocations per frame"]);
    let mut row = |name: &str, items: f64, part: fn(&Frame) -> Cost| {
        let rounds = frames.chunks(FRAMES_PER_ROUND).map(|round| round.iter().map(|frame| part(frame).time).sum());
        let seconds = median::<Duration>(rounds.collect()).as_secs_f64() / FRAMES_PER_ROUND as f64;
        let allocations = median(frames.iter().map(|frame| part(frame).allocations).collect());
        let nanos_each = seconds * 1e9 / items;
        table.row(name, [format!("{:.3}", seconds * 1e3), format!("{nanos_each:.0}"), allocations.to_string()]);
        nanos_each
    };
    let nanos_per_update = row("reading updates", updates_per_frame, |frame| frame.reading);
    let nanos_per_sample = row("`sample`", SOLDIERS as f64, |frame| frame.sampling);
    row("`apply`", SOLDIERS as f64, |frame| frame.applying);
    table.print();
    let in_all = |frame: &Frame| frame.reading.allocations + frame.sampling.allocations + frame.applying.allocations;
    Ok(Outcome { nanos_per_update, nanos_per_sample, allocations: median(frames.iter().map(in_all).collect()) })
}
