//! Fills a packet with the despawns and updates that one connection is owed. `record` has the layout.

use std::borrow::Cow;
use std::convert::Infallible;

use netblob_core::internal::{Export, Scratch};
use netblob_core::{BitWriter, RawBits};
use prefetch_index::prefetch_index;

use super::fast_path::Stretch;
use super::table::{LOOKAHEAD, Phase, Replica};
use super::{Announcement, FirstSync, Frozen, Replicas};
use crate::connection::Packet;
use crate::packet::codes;
use crate::packet::exports::Exporter;
use crate::packet::payload::Payload;
use crate::replication::encode::body::{Body, Key};
use crate::replication::format::record::{Baseline, Context, Head, MILLIS_BITS, TICK_BITS};
use crate::replication::format::view::View;
use crate::replication::handle::DespawnReason;
use crate::replication::world::World;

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
        let is_new_tick = self.agenda.tick != world.clock.tick;
        !self.agenda.waiting().is_empty() || (is_new_tick && (self.agenda.may_have_marks() || !self.lost.is_empty()))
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
        // A link that seems dead is not worth a plan in every tick, which would grow to hold all that the client sees.
        if std::mem::replace(&mut self.agenda.tick, world.clock.tick) != world.clock.tick
            && (!packet.is_probe || self.agenda.waiting().is_empty())
        {
            self.plan(world, packet.allowance());
        }
        let (start, waiting) = (packet.w.bit_len(), self.agenda.waiting().len());
        let mut records =
            Records { context: Context::new(world.clock.tick, world.registry.objects.len()), after: None, freezable };
        while let Some(&local) = self.agenda.waiting().first()
            && packet.has_allowance()
            && self.write_record(local, &mut records, packet, world, exporter)
        {
            if let Some(&ahead) = self.agenda.waiting().get(LOOKAHEAD) {
                prefetch_index(&self.table.briefs, ahead as usize);
            }
            self.agenda.advance(1);
            self.write_plain_records(&mut records, packet, world);
        }
        if records.after.is_some() {
            self.agenda.measure(waiting - self.agenda.waiting().len(), packet.w.bit_len() - start);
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
            codes::write_low(w, clock.tick, TICK_BITS);
            codes::write_low(w, clock.millis, MILLIS_BITS);
        } else {
            codes::write_clock(w, clock);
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
            self.news.push(Announcement::Synced);
            packet.has_content = true;
        }
        while packet.room() >= DESPAWN_BITS - 2
            && let Some(local) = self.despawns.pop_front()
        {
            if self.table.phase(local) == Phase::Despawning {
                packet.w.write_bool(true);
                packet.w.write_golomb(local.into(), 6);
                packet.w.write_bool(self.details[local as usize].reason == DespawnReason::Irrelevant);
                self.news.push(Announcement::Despawn(local));
                packet.has_content = true;
            }
        }
        packet.w.write_bool(false);
    }

    fn plan(&mut self, world: &World, allowance: usize) {
        for local in self.lost.drain(..) {
            let replica = self.table.get(local);
            if replica.acked < replica.sent || replica.unsettled != View::NONE {
                self.agenda.mark(local);
            }
        }
        self.agenda.plan(allowance, |local| {
            let priority = &mut self.details[local as usize].priority;
            if self.table.phase(local) == Phase::Active {
                *priority += world.interest.priority(self.index, self.table.root(local));
            }
            *priority
        });
        self.table.prefetch_start(self.agenda.waiting());
    }

    #[inline]
    fn write_plain_records(&mut self, records: &mut Records, packet: &mut Packet<'_>, world: &World) {
        let (Some(order), Some(after)) = (self.agenda.gaps, records.after) else { return };
        let (waiting, end) = (self.agenda.waiting(), packet.w.bit_len() + packet.room().min(packet.allowance()));
        let stretch = Stretch { waiting, after, order, end };
        let count = stretch.write(&mut packet.w, &mut records.context, &mut self.table.briefs, &world.cache.shelves);
        if let Some(last) = waiting[..count].last() {
            records.after = Some(last + 1);
            self.updates.extend(&waiting[..count]);
            self.updates_sent += count as u64;
            self.agenda.advance(count);
        }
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
        let replica = self.table.get(local);
        if replica.phase != Phase::Active || replica.paused {
            // A paused replica stays marked. One that returns is marked again.
            if replica.phase == Phase::Active {
                self.agenda.mark(local);
            }
            return true;
        }
        let key = key(&replica);
        let body = &world.cache.find(key).unwrap_or_else(|| {
            let body = self.encoder.encode(key, &world.store, &world.registry);
            world.cache.keep(key, &body);
            Cow::Owned(body)
        });
        let head = head(&replica, body, world, replica.sent == replica.acked);
        let marks = (packet.w.checkpoint(), exporter.journal.mark());
        packet.w.write_bool(true);
        if records.after.is_none() {
            codes::write_option(&mut packet.w, self.agenda.gaps, |w, order| w.write_golomb(order.into(), 0));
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
            self.updates.push(local);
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
                self.agenda.mark(local);
                return true;
            }
            let frozen = self.freeze(local, body, world);
            records.freezable = records.freezable.saturating_sub(frozen.payload.size());
            self.frozen.push(frozen);
        }
        self.fallbacks += u64::from(body.absolute && key.allows_differences());
        self.on_sent(local);
        true
    }

    #[inline]
    fn on_sent(&mut self, local: u32) {
        self.table.on_sent(local);
        self.updates_sent += 1;
        if self.agenda.gaps.is_none() {
            self.details[local as usize].priority = 0.0;
        }
    }

    /// Withholds the references to objects that this connection does not hold, and remembers to send them if it comes to.
    fn withhold(&mut self, local: u32, payload: &Payload, world: &World) -> Payload {
        if self.withheld.len() > 2 * self.withheld_kept + 64 {
            self.withheld
                .retain(|&(id, holder)| world.store.get(id).is_ok() && self.table.phase(holder) != Phase::Free);
            self.withheld_kept = self.withheld.len();
        }
        payload.withhold(|id| {
            let Some(target) = world.store.lookup(id) else { return false };
            let root = world.store.shadows[target.root as usize].id;
            let held = self.find(root).is_some_and(|target| self.table.phase(target) == Phase::Active);
            if !held {
                self.withheld.insert((root, local));
            }
            held
        })
    }

    fn freeze(&mut self, local: u32, body: &Body, world: &World) -> Frozen {
        let head = head(&self.table.get(local), body, world, false);
        let exports: Vec<Export> = self.withhold(local, &body.payload, world).exports().to_vec();
        let mut scratch = Scratch::default();
        let Ok(()) = scratch.encode(None, |w| {
            codes::write_clock(w, world.clock);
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
        let body = self.encoder.encode(key(&self.table.get(local)), &world.store, &world.registry);
        let frozen = self.freeze(local, &body, world);
        self.on_sent(local);
        frozen
    }

    /// Leaves a replica to the snapshot that was just taken of it, instead of sending the same values again.
    pub(crate) fn rely_on_snapshot(&mut self, local: u32) {
        self.pause(local);
        self.agenda.unmark(local);
    }
}

#[inline]
fn key(replica: &Replica) -> Key {
    let (acked, unsettled) = if replica.spawned { (replica.acked, replica.unsettled) } else { (0, View::NONE) };
    Key { root: replica.root, acked, view: replica.view, unsettled }
}

#[inline]
fn head(replica: &Replica, body: &Body, world: &World, is_settled: bool) -> Head {
    let baseline = if body.absolute {
        let root = &world.store.shadows[replica.root as usize];
        Baseline::Absolute { spawn: (!replica.spawned).then_some((root.id, root.kind)), view: replica.view }
    } else {
        Baseline::at(replica.acked, is_settled)
    };
    Head { baseline, has_exports: !body.payload.exports().is_empty(), has_members: body.has_members }
}
