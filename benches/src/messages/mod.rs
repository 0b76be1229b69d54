//! The `messages` workload: reliable messages, small and large, beside renet.

mod ours;
mod peer;

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use self::{ours::Netblob, peer::Renet};
use crate::{
    report::{Table, figure},
    timing::{cpu_time, interleave, median, time},
    wire::{Network, Packets, TICK},
};

const ROUND_TRIP: Duration = Duration::from_millis(100);
const MESSAGES_PER_TICK: usize = 100;
const BROADCAST_CLIENTS: usize = 100;
const BYTES_PER_TICK: usize = 60_000;
const LARGE_BYTES: usize = 1 << 20;
const LARGE_LOSS: f64 = 0.1;
const LARGE_SEEDS: u64 = 101;

type Message = [u8; 16];

/// A server and its connected clients. Each `run_` call is one tick of that side.
trait Contender {
    fn broadcast(&mut self, messages: &[Message]);
    fn broadcast_large(&mut self, bytes: Vec<u8>);
    fn run_server(&mut self, inbox: &Packets, outbox: &mut Packets);
    /// Appends each client's messages to its `received`.
    fn run_clients(&mut self, inbox: &Packets, outbox: &mut Packets, received: &mut [Vec<u8>]);
}

pub fn run() -> Result<()> {
    let single = small_messages(1, 3001, |spent| spent.server + spent.clients)?;
    let broadcast = small_messages(BROADCAST_CLIENTS, 201, |spent| spent.server)?;
    let large = [
        large_message(|| Netblob::new(1))?,
        large_message(|| Renet::new(1, peer::DEFAULT_RESEND))?,
        large_message(|| Renet::new(1, peer::TUNED_RESEND))?,
    ];

    let mut table =
        Table::new(&["Small messages", "ns each, both ends", "ns each per client, broadcast", "Overhead, bytes"]);
    for (index, name) in ["netblob", "renet"].into_iter().enumerate() {
        let (single, broadcast) = (&single[index], &broadcast[index]);
        table.row(
            name,
            [format!("{:.1}", single.nanos), format!("{:.1}", broadcast.nanos), format!("{:.2}", single.overhead)],
        );
    }
    table.print();
    let mut table = Table::new(&["1 MiB at 10% loss", "Ticks", "Bytes sent / size"]);
    for (name, large) in ["netblob", "renet", "renet, resend time tuned"].into_iter().zip(&large) {
        table.row(name, [large.ticks.to_string(), format!("{:.3}", large.wire_ratio)]);
    }
    table.print();

    figure("messages.speedup", single[1].nanos / single[0].nanos, 2);
    figure("messages.broadcast_speedup", broadcast[1].nanos / broadcast[0].nanos, 2);
    figure("messages.overhead_bytes", single[0].overhead, 2);
    figure("messages.large_ticks", large[0].ticks.into(), 0);
    figure("messages.large_wire_ratio", large[0].wire_ratio, 3);
    Ok(())
}

struct Small {
    /// Per message and client.
    nanos: f64,
    overhead: f64,
}

/// netblob's figures, then renet's, for the part of the time that `counted` picks.
fn small_messages(clients: usize, rounds: usize, counted: fn(Spent) -> Duration) -> Result<[Small; 2]> {
    let mut ours = Run::new(Netblob::new(clients), clients, 0.0, 0);
    let mut peer = Run::new(Renet::new(clients, peer::DEFAULT_RESEND), clients, 0.0, 0);
    let times = interleave(rounds, &mut [&mut || counted(ours.round()), &mut || counted(peer.round())]);
    let per_round = (MESSAGES_PER_TICK * clients) as f64;
    let small = |time: Duration, overhead| Small { nanos: time.as_nanos() as f64 / per_round, overhead };
    Ok([small(times[0], ours.overhead()?), small(times[1], peer.overhead()?)])
}

struct Large {
    ticks: u32,
    wire_ratio: f64,
}

fn large_message<C: Contender>(connect: impl Fn() -> C) -> Result<Large> {
    let (mut ticks, mut ratios) = (Vec::new(), Vec::new());
    for seed in 0..LARGE_SEEDS {
        let mut run = Run::new(connect(), 1, LARGE_LOSS, seed);
        run.sent.resize(LARGE_BYTES, 0);
        run.rng.fill(&mut run.sent);
        run.contender.broadcast_large(run.sent.clone());
        ticks.push(run.deliver()?);
        ratios.push(run.wire_bytes as f64 / LARGE_BYTES as f64);
    }
    Ok(Large { ticks: median(ticks), wire_ratio: median(ratios) })
}

#[derive(Clone, Copy, Default)]
struct Spent {
    server: Duration,
    clients: Duration,
}

/// A contender on a network, with a record of what was sent and what arrived.
struct Run<C> {
    contender: C,
    network: Network,
    now: Duration,
    outbox: Packets,
    rng: fastrand::Rng,
    sent: Vec<u8>,
    received: Vec<Vec<u8>>,
    wire_bytes: usize,
}

impl<C: Contender> Run<C> {
    fn new(contender: C, clients: usize, loss: f64, seed: u64) -> Self {
        Self {
            contender,
            network: Network::new(&vec![ROUND_TRIP; clients], loss, seed),
            now: Duration::ZERO,
            outbox: Packets::default(),
            rng: fastrand::Rng::with_seed(seed),
            sent: Vec::new(),
            received: vec![Vec::new(); clients],
            wire_bytes: 0,
        }
    }

    fn round(&mut self) -> Spent {
        let mut spent = Spent::default();
        let mut messages = [Message::default(); MESSAGES_PER_TICK];
        self.rng.fill(messages.as_flattened_mut());
        self.sent.extend_from_slice(messages.as_flattened());
        self.tick(&messages, &mut spent);
        spent
    }

    fn tick(&mut self, messages: &[Message], spent: &mut Spent) {
        self.now += TICK;
        let inbox = self.network.up.receive(self.now);
        let serve = || {
            self.contender.broadcast(messages);
            self.contender.run_server(&inbox, &mut self.outbox);
        };
        // A broadcast's tick is long enough for other programs to get a turn in it.
        spent.server += if self.received.len() > 1 { cpu_time(serve) } else { time(serve) };
        self.wire_bytes += self.outbox.byte_count();
        self.network.down.send(self.now, &mut self.outbox);

        let inbox = self.network.down.receive(self.now);
        for received in &mut self.received {
            // Growing the record, and faulting its pages in, is no part of either contender's time.
            let len = received.len();
            received.resize(len + 2 * size_of_val(messages), 0);
            received.truncate(len);
        }
        spent.clients += time(|| self.contender.run_clients(&inbox, &mut self.outbox, &mut self.received));
        self.network.up.send(self.now, &mut self.outbox);
    }

    /// Ticks until every client has everything, once and in order, and says how many ticks that took.
    fn deliver(&mut self) -> Result<u32> {
        for ticks in 1..1000 {
            self.tick(&[], &mut Spent::default());
            if self.received.iter().all(|bytes| bytes.len() >= self.sent.len()) {
                let intact = self.received.iter().all(|bytes| *bytes == self.sent);
                ensure!(intact, "{} delivered other bytes than were sent", std::any::type_name::<C>());
                return Ok(ticks);
            }
        }
        bail!("{} did not deliver everything", std::any::type_name::<C>())
    }

    /// The server's bytes beyond the messages' own, per message and client.
    fn overhead(&mut self) -> Result<f64> {
        self.deliver()?;
        let messages = self.sent.len() / size_of::<Message>() * self.received.len();
        Ok(self.wire_bytes as f64 / messages as f64 - size_of::<Message>() as f64)
    }
}
