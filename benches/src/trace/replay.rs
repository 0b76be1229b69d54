//! Plays a match through a server and a client, and checks the client after every packet.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use netblob::{Budget, Config, Object, ObjectId, Protocol, Replicated, Tick};

use super::file::{Frame, Motion};
use crate::player::{same_rotation, within_half_a_step};
use crate::session::Ends;
use crate::wire::{Network, Packets};

const ROUND_TRIP: Duration = Duration::from_millis(100);
/// The file leaves out frames in which nothing happened. The game still ticks about this often.
const FRAME: Duration = Duration::from_millis(33);
const STEP: f32 = 0.01;
const ROTATION_BITS: u32 = 18;
/// The file's angular velocities are in hundredths, and a `rate` is in radians.
const SPIN_PER_RADIAN: f32 = 100.0;

pub trait Declaration: Replicated + From<Motion> + Into<Motion> {}

macro_rules! body {
    ($name:ident $(, $velocity:ident, $spin:ident)?) => {
        #[derive(Replicated)]
        pub struct $name {
            sleeping: bool,
            #[net(step = 0.01 $(, rate = $velocity)?)]
            position: [f32; 3],
            #[net(rotation(bits = ROTATION_BITS) $(, rate = $spin)?)]
            rotation: [f32; 4],
            #[net(step = 0.01)]
            velocity: [f32; 3],
            #[net(step = 0.0001)]
            spin: [f32; 3],
        }

        impl Declaration for $name {}

        impl From<Motion> for $name {
            fn from(Motion { sleeping, position, rotation, velocity, spin }: Motion) -> Self {
                Self { sleeping, position, rotation, velocity, spin: spin.map(|spin| spin / SPIN_PER_RADIAN) }
            }
        }

        impl From<$name> for Motion {
            fn from($name { sleeping, position, rotation, velocity, spin }: $name) -> Self {
                Self { sleeping, position, rotation, velocity, spin: spin.map(|spin| spin * SPIN_PER_RADIAN) }
            }
        }
    };
}
body!(Body, velocity, spin);
body!(WithoutRates);

/// Every byte that the server sends for a match, from the handshake until the client has the last frame.
pub fn replay<T: Declaration>(frames: &[Frame], loss: f64) -> Result<usize> {
    let protocol = Protocol::builder().object::<T>().build()?;
    let ends = Ends::new(&protocol, &Config::default().budget(Budget::UNLIMITED), &[ROUND_TRIP]);
    let start = ends.now + FRAME;
    let mut replay = Replay::<T> {
        bytes: ends.handshake_bytes,
        ends,
        network: Network::new(&[ROUND_TRIP], loss, 0),
        live: HashMap::new(),
        truth: HashMap::new(),
    };
    let mut now = start;
    for frame in frames {
        let time = start + (frame.time - frames[0].time);
        while now + 2 * FRAME <= time {
            now += FRAME;
            replay.tick(now, None)?;
        }
        now = time;
        replay.tick(now, Some(frame)).with_context(|| format!("at {} ms", frame.time.as_millis()))?;
    }
    for _ in 0..100 {
        if replay.is_up_to_date() {
            return Ok(replay.bytes);
        }
        now += FRAME;
        replay.tick(now, None)?;
    }
    anyhow::bail!("the client did not end on the last frame")
}

struct Replay<T> {
    ends: Ends,
    network: Network,
    live: HashMap<u64, Object<T>>,
    /// Each body's states, by the tick that first had them.
    truth: HashMap<ObjectId, BTreeMap<Tick, Motion>>,
    bytes: usize,
}

impl<T: Declaration> Replay<T> {
    fn tick(&mut self, now: Duration, frame: Option<&Frame>) -> Result<()> {
        self.run_client(now)?;
        self.ends.now = now;
        self.ends.read(&self.network.up.receive(now));
        let mut synced = Vec::new();
        for row in frame.iter().flat_map(|frame| &frame.rows) {
            let server = &mut self.ends.server;
            let Some(motion) = row.state else {
                server.despawn(self.live.remove(&row.body).context("a body despawns twice")?)?;
                continue;
            };
            match self.live.get(&row.body) {
                Some(&object) => server.sync(object, &motion.into())?,
                None => _ = self.live.insert(row.body, server.spawn(&motion.into())?),
            }
            synced.push((self.live[&row.body].id(), motion));
        }
        let tick = self.ends.server.tick(now);
        for (id, motion) in synced {
            self.truth.entry(id).or_default().insert(tick, motion);
        }
        let mut outbox = Packets::default();
        self.ends.write(&mut outbox);
        self.bytes += outbox.byte_count();
        self.network.down.send(now, &mut outbox);
        self.ends.check_connected()
    }

    /// The client answers each packet as it arrives, so that an ack takes the round trip and no more.
    fn run_client(&mut self, until: Duration) -> Result<()> {
        while let Some(arrival) = self.network.down.next_arrival().filter(|&arrival| arrival <= until) {
            self.ends.now = arrival;
            for (client, packet) in self.network.down.receive(arrival).iter() {
                let (mut inbox, mut outbox) = (Packets::default(), Packets::default());
                inbox.push(client, packet);
                self.ends.run_clients(&inbox, &mut outbox, |_, _| {});
                self.network.up.send(arrival, &mut outbox);
                let client = &self.ends.clients[0];
                for id in client.objects() {
                    let right = client.confirmed_tick(id).is_some_and(|tick| self.holds(id, ..=tick));
                    ensure!(right, "the client holds {id} as the server never had it");
                }
            }
        }
        Ok(())
    }

    fn is_up_to_date(&self) -> bool {
        self.ends.clients[0].objects().count() == self.live.len()
            && self.live.values().all(|object| self.holds(object.id(), ..))
    }

    /// Whether the client holds a body as it last was within `ticks`.
    fn holds(&self, id: ObjectId, ticks: impl std::ops::RangeBounds<Tick>) -> bool {
        let truth = self.truth.get(&id).and_then(|states| states.range(ticks).next_back());
        let held = self.ends.clients[0].get::<T>(id).map(Into::<Motion>::into);
        truth.zip(held).is_some_and(|((_, truth), held)| {
            held.sleeping == truth.sleeping
                && same_rotation(held.rotation, truth.rotation, ROTATION_BITS)
                && within_half_a_step(held.position, truth.position, STEP)
                && within_half_a_step(held.velocity, truth.velocity, STEP)
                && within_half_a_step(held.spin, truth.spin, STEP)
        })
    }
}
