//! What the `battle` workload costs a client, with no other client in the process to share its caches.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use netblob::scene::Fidelity;
use netblob::{Budget, Config, ServerTime};

use super::field::{Field, Soldier, SoldierChange};
use super::ours::Netblob;
use super::{Contender, LOSS, Links, SOLDIERS, WARM_UP_TICKS};
use crate::heap;
use crate::report::Table;
use crate::timing::{cpu_time, median};
use crate::wire::{Packets, TICK};

/// Until nearly every soldier has had a target, and the buffers have seen their fullest packet.
const WARM_UP_FRAMES: usize = 600;
const ROUNDS: usize = 11;
const FRAMES_PER_ROUND: usize = 60;

/// How far a drawn soldier may be from its path: a step, and the bend that a few lost updates hide.
const TOLERANCE: f32 = 0.03;

pub struct Outcome {
    pub nanos_per_update: f64,
    pub nanos_per_sample: f64,
    /// The most in any frame.
    pub allocations: usize,
    /// A peer's time to read a frame's packets, over ours.
    pub speedup: Option<f64>,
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
    /// Every soldier from `sample`, or from the scene if there is one.
    drawing: Cost,
    applying: Cost,
}

impl Frame {
    fn allocations(&self) -> usize {
        self.reading.allocations + self.drawing.allocations + self.applying.allocations
    }
}

/// A game with one client, which draws every soldier in every frame.
struct Screen {
    game: Netblob,
    /// The client's own copies.
    copies: Vec<Soldier>,
    changes: Vec<SoldierChange>,
    drawn: Vec<Option<Soldier>>,
    /// The server's time at each tick, and the soldiers' positions then.
    paths: Vec<(Duration, Vec<[f32; 3]>)>,
    outbox: Packets,
}

impl Screen {
    fn new(config: Config) -> Result<Self> {
        let mut screen = Self {
            game: Netblob::new(Field::new(SOLDIERS, true), &Links::single(), config.budget(Budget::UNLIMITED))?,
            copies: vec![Soldier::default(); SOLDIERS],
            changes: Vec::with_capacity(SOLDIERS),
            drawn: vec![None; SOLDIERS],
            paths: Vec::new(),
            outbox: Packets::default(),
        };
        super::play(&mut screen.game, WARM_UP_TICKS);
        (0..WARM_UP_FRAMES).for_each(|_| _ = screen.frame());
        Ok(screen)
    }

    /// Also gives the time that it drew.
    fn frame(&mut self) -> (Frame, ServerTime) {
        let Self { game, copies, changes, drawn, paths, outbox } = self;
        game.tick_server();
        let now = game.session.ends.now;
        paths.push((now, game.field.soldiers.iter().map(|soldier| soldier.position).collect()));

        let inbox = game.session.network.down.receive(now);
        let reading = Cost::of(|| game.session.ends.run_clients(&inbox, outbox, |_, _| {}));
        game.session.network.up.send(now, outbox);

        let (client, ids) = (&mut game.session.ends.clients[0], game.objects.iter().map(|object| object.id()));
        let time = client.scene_time(now);
        let places = ids.clone().zip(drawn);
        let drawing = Cost::of(|| match client.has_scenes().then(|| client.scene(time)) {
            Some(scene) => places.for_each(|(id, drawn)| *drawn = scene.get(id)),
            None => places.for_each(|(id, drawn)| *drawn = client.sample(id, time)),
        });
        let applying = Cost::of(|| {
            changes.clear();
            for (id, copy) in ids.zip(copies) {
                client.apply_into(id, copy, changes).expect("the client holds every soldier");
            }
        });
        (Frame { reading, drawing, applying }, time)
    }

    fn checked_frame(&mut self) -> Result<Frame> {
        let (frame, time) = self.frame();
        let client = &self.game.session.ends.clients[0];
        let next = self.paths.partition_point(|(at, _)| *at <= time.get()).clamp(1, self.paths.len() - 1);
        let ((start, from), (_, to)) = (&self.paths[next - 1], &self.paths[next]);
        let progress = (time.get() - *start).div_duration_f32(TICK);
        for (index, object) in self.game.objects.iter().enumerate() {
            let drawn = self.drawn[index].as_ref().context("a soldier was not drawn")?;
            let truth = |axis: usize| from[index][axis] + (to[index][axis] - from[index][axis]) * progress;
            let is_on_path = (0..3).all(|axis| (drawn.position[axis] - truth(axis)).abs() <= TOLERANCE);
            let is_late = client.has_scenes() && client.scene(time).fidelity(object.id()) == Some(Fidelity::Late);
            ensure!(is_on_path || is_late, "soldier {index} is drawn off its path");
            ensure!(client.get(object.id()).as_ref() == Some(&self.copies[index]), "`apply_into` left a wrong copy");
        }
        Ok(frame)
    }

    /// The updates that the server has sent, less the share of its packets that the link loses.
    fn updates_read(&self) -> f64 {
        self.game.updates_sent() as f64 * (1.0 - LOSS)
    }

    /// The frames, and the updates that each read on average.
    fn measure(mut self) -> Result<(Vec<Frame>, f64)> {
        let read_before = self.updates_read();
        let frames = (0..ROUNDS * FRAMES_PER_ROUND).map(|_| self.checked_frame()).collect::<Result<Vec<_>>>()?;
        let updates = (self.updates_read() - read_before) / frames.len() as f64;
        self.game.check()?;
        Ok((frames, updates))
    }
}

/// The mean time of a frame in the median round.
fn usual_seconds(times: &[Duration]) -> f64 {
    let rounds = times.chunks(FRAMES_PER_ROUND).map(|round| round.iter().sum());
    median::<Duration>(rounds.collect()).as_secs_f64() / FRAMES_PER_ROUND as f64
}

#[cfg(feature = "replicon")]
fn peer_seconds() -> Result<Option<f64>> {
    let mut peer = super::peer::Replicon::new(Field::new(SOLDIERS, true), &Links::single());
    super::play(&mut peer, WARM_UP_TICKS);
    let frame = |_| {
        peer.tick();
        peer.client_time
    };
    let times: Vec<_> = (0..ROUNDS * FRAMES_PER_ROUND).map(frame).collect();
    peer.check()?;
    Ok(Some(usual_seconds(&times)))
}

#[cfg(not(feature = "replicon"))]
fn peer_seconds() -> Result<Option<f64>> {
    Ok(None)
}

/// Prints the client's table.
pub fn measure() -> Result<Outcome> {
    let (plain, updates) = Screen::new(Config::default())?.measure()?;
    let (with_scenes, scene_updates) = Screen::new(Config::default().scenes(true))?.measure()?;
    let peer = peer_seconds()?;

    let mut table = Table::new(&["One client", "Frame, ms", "ns each", "Most allocations in a frame"]);
    let mut row = |name: &str, frames: &[Frame], items: f64, part: fn(&Frame) -> Cost| {
        let seconds = usual_seconds(&frames.iter().map(|frame| part(frame).time).collect::<Vec<_>>());
        let allocations = frames.iter().map(|frame| part(frame).allocations).max().unwrap_or(0);
        let nanos_each = seconds * 1e9 / items;
        table.row(name, [format!("{:.3}", seconds * 1e3), format!("{nanos_each:.0}"), allocations.to_string()]);
        nanos_each
    };
    let nanos_per_update = row("reading updates", &plain, updates, |frame| frame.reading);
    let nanos_per_sample = row("`sample`", &plain, SOLDIERS as f64, |frame| frame.drawing);
    row("`apply_into`", &plain, SOLDIERS as f64, |frame| frame.applying);
    row("reading updates, with scenes", &with_scenes, scene_updates, |frame| frame.reading);
    row("`Scene::get`", &with_scenes, SOLDIERS as f64, |frame| frame.drawing);
    if let Some(seconds) = peer {
        let nanos_each = seconds * 1e9 / (SOLDIERS as f64 * (1.0 - LOSS));
        table.row("bevy_replicon, reading updates", [format!("{:.3}", seconds * 1e3), format!("{nanos_each:.0}")]);
    }
    table.print();
    Ok(Outcome {
        nanos_per_update,
        nanos_per_sample,
        allocations: plain.iter().chain(&with_scenes).map(Frame::allocations).max().unwrap_or(0),
        speedup: peer.map(|seconds| seconds * 1e9 / (nanos_per_update * updates)),
    })
}
