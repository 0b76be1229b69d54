//! Fills a packet with the despawns and updates that one connection is owed. `record` has the layout.

use std::convert::Infallible;

use netblob_core::internal::{Export, Scratch};
use netblob_core::{BitWriter, RawBits};

use super::body::{Body, Key};
use super::handle::DespawnReason;
use super::record::{Baseline, Context, Head, MILLIS_BITS, TICK_BITS};
use super::replicas::{Carried, FirstSync, Frozen, Phase, Replica, Replicas, prefetch};
use super::view::View;
use super::world::World;
use crate::connection::Packet;
use crate::exports::Exporter;
use crate::payload::Payload;
use crate::wire;

/// The records of the packet being written.
struct Records {
    context: Context,
    /// One past the last replica written, and `None` before the first.
    after: Option<u32>,
    freezable: usize,
}

impl Replicas {
    #[inline]
    pub(crate) fn has_work(&self, world: &World) -> bool {
        self.has_news() || self.has_updates(world)
    }

    #[inline]
    fn has_news(&self) -> bool {
        !self.despawns.is_empty() || self.first_sync == FirstSync::Awaiting(0)
    }

    #[inline]
    fn has_updates(&self, world: &World) -> bool {
        let agenda = &self.agenda;
        if agenda.tick == world.clock.tick {
            agenda.next < agenda.locals.len()
        } else {
            self.any_dirty || !self.lost.is_empty()
        }
    }

    /// Writes the object section: the clock, and if it is the objects' `turn`, all that fits. A turn comes with the
    /// number of bytes that may be frozen.
    pub(crate) fn write(
        &mut self,
        packet: &mut Packet<'_>,
        world: &World,
        exporter: &mut Exporter,
        turn: Option<usize>,
    ) {
        let turn = turn.filter(|_| packet.has_allowance());
        packet.w.write_bool(turn.is_some());
        self.write_clock(&mut packet.w, world);
        let Some(freezable) = turn else { return };
        self.write_news(packet);
        if self.agenda.tick != world.clock.tick {
            self.plan(world, packet.allowance());
        }
        let start = packet.w.bit_len();
        let first = self.agenda.next;
        let mut records =
            Records { context: Context::new(world.clock.tick, world.registry.objects.len()), after: None, freezable };
        while let Some(&local) = self.agenda.locals.get(self.agenda.next)
            && packet.has_allowance()
            && self.write_record(local, &mut records, packet, world, exporter)
        {
            self.agenda.next += 1;
            self.write_plain_records(&mut records, packet, world);
        }
        if records.after.is_some() {
            let bits = (packet.w.bit_len() - start) / (self.agenda.next - first);
            self.agenda.usual_bits = (self.agenda.usual_bits * 3 + bits) / 4;
        }
        packet.w.write_bool(false);
    }

    fn write_clock(&self, w: &mut BitWriter<'_>, world: &World) {
        let clock = world.clock;
        let near = self.acked_clock.is_some_and(|acked| {
            clock.tick - acked.tick < 1 << TICK_BITS && clock.millis - acked.millis < 1 << MILLIS_BITS
        });
        w.write_bool(near);
        if near {
            wire::write_low(w, clock.tick, TICK_BITS);
            wire::write_low(w, clock.millis, MILLIS_BITS);
        } else {
            wire::write_clock(w, clock);
        }
    }

    fn write_news(&mut self, packet: &mut Packet<'_>) {
        /// The most that a despawn takes, with the bits around it.
        const DESPAWN_BITS: usize = 72;
        let present = self.has_news() && packet.room() >= DESPAWN_BITS;
        packet.w.write_bool(present);
        if !present {
            return;
        }
        let synced = self.first_sync == FirstSync::Awaiting(0);
        packet.w.write_bool(synced);
        if synced {
            self.first_sync = FirstSync::Announced;
            self.journal.push(Carried::Synced);
            packet.has_content = true;
        }
        while packet.room() >= DESPAWN_BITS - 2
            && let Some(local) = self.despawns.pop_front()
        {
            if self.replicas[local as usize].phase == Phase::Despawning {
                packet.w.write_bool(true);
                packet.w.write_golomb(local.into(), 6);
                packet.w.write_bool(self.details[local as usize].reason == DespawnReason::Irrelevant);
                self.journal.push(Carried::Despawn(local));
                packet.has_content = true;
            }
        }
        packet.w.write_bool(false);
    }

    /// Lists the dirty replicas: by number if all of them will fit the budget, which is cheaper, and else by priority.
    fn plan(&mut self, world: &World, allowance: usize) {
        while let Some(local) = self.lost.pop() {
            let replica = &self.replicas[local as usize];
            if replica.acked < replica.sent || replica.unsettled != View::NONE {
                self.mark(local);
            }
        }
        let agenda = &mut self.agenda;
        let behind = agenda.next < agenda.locals.len();
        (agenda.tick, agenda.next) = (world.clock.tick, 0);
        agenda.locals.clear();
        let mut locals = std::mem::take(&mut agenda.locals);
        let dirty =
            self.dirty.as_raw_slice().iter().zip((0..).step_by(usize::BITS as usize)).flat_map(|(&word, first)| {
                let bits = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
                bits.take_while(|&rest| rest != 0).map(move |rest| first + rest.trailing_zeros())
            });
        prefetch(&self.replicas, dirty.inspect(|&local| locals.push(local)));
        agenda.locals = locals;
        self.any_dirty = !agenda.locals.is_empty();
        if !behind && agenda.locals.len() * agenda.usual_bits.max(32) <= allowance {
            let span = agenda.locals.last().map_or(0, |&last| last as usize + 1);
            agenda.gaps = Some((span / agenda.locals.len().max(1)).max(1).ilog2());
            return;
        }
        agenda.gaps = None;
        for &local in &agenda.locals {
            let replica = &self.replicas[local as usize];
            if replica.phase == Phase::Active {
                self.details[local as usize].priority += world.interest.priority(self.index, replica.root);
            }
        }
        let priority = |local: u32| self.details[local as usize].priority;
        agenda.locals.sort_unstable_by(|&a, &b| priority(b).total_cmp(&priority(a)).then(a.cmp(&b)));
    }

    /// Goes on with the records that need none of the care of [`Self::write_record`]: differences that another
    /// connection has encoded, with no exports, that surely fit. With many connections, that is nearly all of them.
    #[inline(never)]
    fn write_plain_records(&mut self, records: &mut Records, packet: &mut Packet<'_>, world: &World) {
        /// The most that such a record takes beside its body.
        const HEAD_BITS: usize = 200;
        let (Some(order), Some(mut after)) = (self.agenda.gaps, records.after) else { return };
        let end = (packet.w.bit_len() + packet.room().min(packet.allowance())).saturating_sub(HEAD_BITS);
        let (w, dirty, replicas) = (&mut packet.w, self.dirty.as_raw_mut_slice(), &mut self.replicas[..]);
        let waiting = &self.agenda.locals[self.agenda.next..];
        let mut count = 0;
        for &local in waiting {
            let replica = &mut replicas[local as usize];
            let Some(body) = world.cache.find(key(replica)) else { break };
            let is_plain = !body.absolute && matches!(body.payload, Payload::Inline { .. });
            let is_ready = replica.phase == Phase::Active && !replica.paused;
            if !(is_plain && is_ready) || w.bit_len() + body.payload.bit_len() > end {
                break;
            }
            let baseline = if replica.sent == replica.acked { Baseline::Newest } else { Baseline::Tick(replica.acked) };
            w.write_bool(true);
            w.write_golomb((local - after).into(), order);
            Head { baseline, has_exports: false, has_members: body.has_members }.write_with(
                &body.payload,
                w,
                &mut records.context,
            );
            (replica.sent, replica.owed, after) = (world.clock.tick, true, local + 1);
            dirty[(local / usize::BITS) as usize] &= !(1 << (local % usize::BITS));
            count += 1;
        }
        self.journal.extend(waiting[..count].iter().map(|&local| Carried::Update(local)));
        self.agenda.next += count;
        self.updates_sent += count as u64;
        records.after = Some(after);
    }

    /// Sends, freezes or passes over a replica. Returns false if it has to wait for the next packet.
    #[inline]
    fn write_record(
        &mut self,
        local: u32,
        records: &mut Records,
        packet: &mut Packet<'_>,
        world: &World,
        exporter: &mut Exporter,
    ) -> bool {
        let replica = self.replicas[local as usize];
        if replica.phase != Phase::Active || replica.paused {
            // A paused replica stays dirty. One that returns is marked again.
            self.dirty.set(local as usize, replica.phase == Phase::Active);
            return true;
        }
        let (key, mut spare) = (key(&replica), None);
        let body = world.cache.get(key, &mut spare, || {
            self.encoded += 1;
            self.encoder.encode(key, &world.store, &world.registry)
        });
        let head = self.head(local, body, world, replica.sent == replica.acked);
        let marks = (packet.w.mark(), exporter.journal.mark());
        packet.w.write_bool(true);
        if records.after.is_none() {
            wire::write_option(&mut packet.w, self.agenda.gaps, |w, order| w.write_golomb(order.into(), 0));
        }
        match self.agenda.gaps {
            Some(order) => packet.w.write_golomb((local - records.after.unwrap_or(0)).into(), order),
            None => packet.w.write_golomb(local.into(), 8),
        }
        head.write(&mut packet.w, &mut records.context);
        if head.has_exports {
            exporter.write(&mut packet.w, self.withhold(local, &body.payload, world).exports());
        }
        body.payload.write(&mut packet.w);
        if packet.fits() {
            self.journal.push(Carried::Update(local));
            (packet.has_content, records.after) = (true, Some(local + 1));
        } else {
            packet.w.rollback(marks.0);
            exporter.journal.rollback(marks.1);
            // No packet will hold it, or else the next one will. Either way this packet's records end here.
            if packet.has_content {
                return false;
            }
            records.context = Context::new(world.clock.tick, records.context.types);
            if records.freezable == 0 {
                return true;
            }
            let frozen = self.freeze(local, body, world);
            records.freezable = records.freezable.saturating_sub(frozen.payload.size());
            self.frozen.push(frozen);
        }
        self.fallbacks += u64::from(body.absolute && key.allows_differences());
        self.on_sent(local, world);
        self.dirty.as_raw_mut_slice()[(local / usize::BITS) as usize] &= !(1 << (local % usize::BITS));
        true
    }

    #[inline]
    fn on_sent(&mut self, local: u32, world: &World) {
        let replica = &mut self.replicas[local as usize];
        (replica.sent, replica.owed) = (world.clock.tick, true);
        self.updates_sent += 1;
        if self.agenda.gaps.is_none() {
            self.details[local as usize].priority = 0.0;
        }
    }

    /// `newest` says that nothing was sent since the baseline, so the client's newest version is the one.
    #[inline]
    fn head(&self, local: u32, body: &Body, world: &World, newest: bool) -> Head {
        let replica = &self.replicas[local as usize];
        let baseline = if body.absolute {
            let root = &world.store.shadows[replica.root as usize];
            let spawn = (!replica.spawned).then_some((root.id, root.kind));
            Baseline::Absolute { spawn, view: replica.view }
        } else if newest {
            Baseline::Newest
        } else {
            Baseline::Tick(replica.acked)
        };
        Head { baseline, has_exports: !body.payload.exports().is_empty(), has_members: body.has_members }
    }

    /// Withholds the references to objects that this connection does not hold, and remembers to send them if it comes to.
    fn withhold(&mut self, local: u32, payload: &Payload, world: &World) -> Payload {
        if self.withheld.len() > 2 * self.withheld_kept + 64 {
            let replicas = &self.replicas;
            self.withheld
                .retain(|&(id, holder)| world.store.get(id).is_ok() && replicas[holder as usize].phase != Phase::Free);
            self.withheld_kept = self.withheld.len();
        }
        payload.withhold(|id| {
            let Some(target) = world.store.lookup(id) else { return false };
            let root = world.store.shadows[target.root as usize].id;
            let held = self.find(root).is_some_and(|target| self.replicas[target as usize].phase == Phase::Active);
            if !held {
                self.withheld.insert((root, local));
            }
            held
        })
    }

    fn freeze(&mut self, local: u32, body: &Body, world: &World) -> Frozen {
        let head = self.head(local, body, world, false);
        let exports: Vec<Export> = self.withhold(local, &body.payload, world).exports().to_vec();
        let mut scratch = Scratch::default();
        let Ok(()) = scratch.encode(None, |w| {
            wire::write_clock(w, world.clock);
            w.write_golomb(local.into(), 8);
            head.write(w, &mut Context::new(world.clock.tick, world.registry.objects.len()));
            body.payload.write(w);
            Ok::<(), Infallible>(())
        });
        let payload = Payload::shared(RawBits::from_parts(scratch.bytes().to_vec(), scratch.bit_len()), exports);
        Frozen { local, root: self.details[local as usize].id, tick: world.clock.tick, payload }
    }

    /// Freezes a replica so that attachments can follow it, whether or not its ordinary updates have arrived.
    pub(crate) fn snapshot(&mut self, local: u32, world: &World) -> Frozen {
        let tick = world.clock.tick;
        // The client will hold a version that no packet's acknowledgement speaks of, so differences must wait.
        self.unsettle(local, View::RESTART, tick);
        self.details[local as usize].snapshot = tick;
        let body = self.encoder.encode(key(&self.replicas[local as usize]), &world.store, &world.registry);
        let frozen = self.freeze(local, &body, world);
        self.on_sent(local, world);
        frozen
    }

    /// Leaves a replica to the snapshot that was just taken of it, instead of sending the same values again.
    pub(crate) fn rely_on_snapshot(&mut self, local: u32) {
        self.pause(local);
        self.dirty.set(local as usize, false);
    }
}

#[inline]
fn key(replica: &Replica) -> Key {
    let (acked, unsettled) = if replica.spawned { (replica.acked, replica.unsettled) } else { (0, View::NONE) };
    Key { root: replica.root, acked, view: replica.view, unsettled }
}
