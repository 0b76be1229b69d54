//! Writes the updates that one connection is owed into packets.

use std::borrow::Cow;

use netblob_core::RawBits;
use netblob_core::internal::Scratch;

use super::Outbound;
use super::backlog::Class;
use super::compact::LOOKAHEAD;
use super::fast_path::{Run, Sources};
use super::replica::{Phase, Replica};
use crate::packet::payload::Payload;
use crate::packet::section::Section;
use crate::packet::writer::{Packet, TurnEnd};
use crate::replication::encode::body::{Body, Key, Source};
use crate::replication::format::record::{Baseline, Context, Head, Spawn};
use crate::replication::format::resolved;
use crate::replication::ids::ReplicaId;
use crate::replication::published::Published;
use crate::tick::Tick;

/// A record up to this size is repeated in every packet with an attachment that follows it, until it is acknowledged.
const REPEATED_BYTES: usize = 128;

/// One root's update, as one connection gets it.
pub(super) struct Record {
    pub(super) head: Head,
    /// With the references that this connection may not see withheld.
    pub(super) body: Payload,
}

/// The section of records being written.
struct Records {
    context: Context,
    /// The order of the code for the gaps.
    order: u32,
    /// One past the number of the last replica written, and `None` before the first.
    after: Option<usize>,
}

impl Records {
    fn new(batch: &[ReplicaId], world: &Published) -> Self {
        let gap = match batch {
            [only] => only.index() + 1,
            _ => batch
                .last()
                .zip(batch.first())
                .map_or(1, |(last, first)| (last.index() - first.index() + 1) / batch.len()),
        };
        Self { context: world.context(world.clock.tick), order: gap.ilog2(), after: None }
    }
}

enum Attempt {
    Written,
    NoRoom,
    /// No packet holds it.
    TooLarge,
}

/// How the state that an attachment follows stands.
pub(crate) enum StateAhead {
    /// The client has it, or it is in this packet or an earlier one, or it cannot be sent before the attachment.
    Sent,
    NotYet,
    NoRoom,
    TooLarge,
}

impl Outbound {
    /// Writes items of a class until the packet has about `turn_end` bits. Replicas whose update no packet can hold are
    /// added to `too_large`.
    pub(crate) fn write(
        &mut self,
        class: Class,
        packet: &mut Packet<'_>,
        turn_end: usize,
        world: &Published,
        too_large: &mut Vec<ReplicaId>,
    ) -> TurnEnd {
        if class == Class::Despawns {
            return match self.first_sync.is_due() && !self.first_sync.announce(packet) {
                true => TurnEnd::PacketFull,
                false => self.despawns.write(packet, turn_end, world),
            };
        }
        let (start, sent_before) = (packet.w.bit_len(), self.updates_sent);
        let batch = self.backlog.batch(class, packet.limit(turn_end) - start, world.clock.tick);
        self.replicas.table().prefetch_start(batch);
        let mut records = Records::new(batch, world);
        let end = loop {
            let Some(&id) = self.backlog.rest(class).first() else { break TurnEnd::More };
            if !packet.turn_goes_on(turn_end) {
                break TurnEnd::More;
            }
            let replica = self.replicas.get(id);
            // One that is paused is looked at again when it resumes, and one that returns is marked again.
            if replica.phase == Phase::Active && !replica.is_paused && replica.sent != world.clock.tick {
                let record = self.record(id, &replica, true, world);
                match self.try_write(id, &record, &mut records, 0, packet, world) {
                    Attempt::Written => {}
                    Attempt::NoRoom => break TurnEnd::PacketFull,
                    Attempt::TooLarge => too_large.push(id),
                }
            }
            if let Some(&ahead) = self.backlog.rest(class).get(LOOKAHEAD) {
                self.replicas.table().prefetch(ahead);
            }
            self.backlog.advance(class, 1);
            self.write_cached(class, &mut records, packet, turn_end, world);
        };
        if self.updates_sent > sent_before {
            self.backlog.on_written(class, (self.updates_sent - sent_before) as usize, packet.w.bit_len() - start);
        }
        end
    }

    #[inline]
    fn write_cached(
        &mut self,
        class: Class,
        records: &mut Records,
        packet: &mut Packet<'_>,
        turn_end: usize,
        world: &Published,
    ) {
        let Some(after) = records.after else { return };
        let waiting = self.backlog.rest(class);
        let run = Run { waiting, after, order: records.order, end: packet.limit(turn_end) };
        let (replicas, peer) = (self.replicas.table_mut().steady(), self.peer);
        // A pinned baseline is no business of the cache.
        let encoder = self.pins.is_empty().then_some(&mut self.encoder);
        let count = run.write(&mut packet.w, &mut records.context, Sources { replicas, peer, encoder, world });
        if let Some(last) = waiting[..count].last() {
            records.after = Some(last.index() + 1);
            self.sent.extend(&waiting[..count]);
            self.updates_sent += count as u64;
            self.backlog.advance(class, count);
        }
    }

    /// Writes a root's update into the packet that an attachment of `tick` is about to go in, unless the client is sure
    /// to have that tick's state. So the two arrive together, or neither does.
    pub(crate) fn write_state_ahead(
        &mut self,
        id: ReplicaId,
        tick: Tick,
        attachment_bits: usize,
        packet: &mut Packet<'_>,
        world: &Published,
    ) -> StateAhead {
        let (replica, tick) = (self.replicas.get(id), tick.min(world.clock.tick));
        let is_in_packet = || replica.sent == world.clock.tick && self.sent.unsealed().any(|&other| other == id);
        if replica.phase != Phase::Active || replica.is_paused || replica.client_has(tick) || is_in_packet() {
            return StateAhead::Sent;
        }
        if !replica.has_been_sent() && self.despawns.is_behind() {
            return StateAhead::NotYet;
        }
        if !has_news(&replica, world) {
            return StateAhead::Sent;
        }
        let record = self.record(id, &replica, true, world);
        let is_repeat = replica.has_been_sent() && replica.sent >= tick;
        if is_repeat && record.body.size() > REPEATED_BYTES {
            return StateAhead::Sent;
        }
        // A small record waits for a packet that holds both. A large one goes ahead in its own.
        let spare = if record.body.size() <= REPEATED_BYTES { attachment_bits } else { 0 };
        let mut records = Records::new(&[id], world);
        let attempt = match self.try_write(id, &record, &mut records, spare, packet, world) {
            Attempt::TooLarge if is_repeat => return StateAhead::Sent,
            Attempt::TooLarge => self.try_write(id, &record, &mut Records::new(&[id], world), 0, packet, world),
            attempt => attempt,
        };
        match attempt {
            Attempt::Written => {
                self.backlog.remove(id);
                StateAhead::Sent
            }
            Attempt::NoRoom => StateAhead::NoRoom,
            Attempt::TooLarge => StateAhead::TooLarge,
        }
    }

    /// Writes a record if it fits with `spare` bits left.
    #[inline]
    fn try_write(
        &mut self,
        id: ReplicaId,
        record: &Record,
        records: &mut Records,
        spare: usize,
        packet: &mut Packet<'_>,
        world: &Published,
    ) -> Attempt {
        if record.body.bit_len() > 8 * packet.size() {
            return Attempt::TooLarge;
        }
        let undo = packet.begin_item();
        if records.after.is_some() {
            packet.w.write_bool(true);
        } else {
            packet.begin_list(Section::Records);
            packet.w.write_golomb(records.order.into(), 0);
        }
        packet.w.write_golomb((id.index() - records.after.unwrap_or(0)) as u64, records.order);
        record.head.write(&mut packet.w, &mut records.context);
        if record.head.has_exports {
            packet.write_exports(record.body.exports());
        }
        record.body.write(&mut packet.w);
        if !packet.end_item(undo, spare) {
            // The head that was taken back may have named a baseline. If the packet has records, they end here anyway.
            records.context = world.context(world.clock.tick);
            return if packet.has_content() { Attempt::NoRoom } else { Attempt::TooLarge };
        }
        records.after = Some(id.index() + 1);
        self.sent.push(id);
        self.on_sent(id, record, world);
        Attempt::Written
    }

    #[inline]
    pub(super) fn on_sent(&mut self, id: ReplicaId, record: &Record, world: &Published) {
        if let Baseline::Absolute { .. } = record.head.baseline {
            self.fallbacks += u64::from(self.replicas.get(id).key().baseline().is_some());
        }
        self.spawns_sent += usize::from(self.replicas.on_sent(id, world.clock.tick));
        self.updates_sent += 1;
    }

    /// A replica's update to the last tick. One that is read `in_order` with its packet may name its baseline briefly.
    #[inline]
    pub(super) fn record(&mut self, id: ReplicaId, replica: &Replica, in_order: bool, world: &Published) -> Record {
        let key = replica.key();
        let body = match self.pins.get(id, key.baseline()) {
            Some(states) => Cow::Owned(self.encoder.encode(key, Source::Pinned(states), &world.store, &world.registry)),
            None => world.cache.find(key).map(Cow::Borrowed).unwrap_or_else(|| {
                let body = self.encoder.encode(key, Source::Published, &world.store, &world.registry);
                world.cache.keep(key, body).map_or_else(Cow::Owned, Cow::Borrowed)
            }),
        };
        let mut record = self.personalize(id, key, &body, in_order && replica.sent == replica.acked, world);
        if replica.is_resolving && replica.is_spawned {
            self.append_resolved(id, &mut record, world);
        }
        record
    }

    /// `is_settled` says that nothing has been sent since the baseline.
    #[inline]
    pub(super) fn personalize(
        &mut self,
        id: ReplicaId,
        key: Key,
        body: &Body,
        is_settled: bool,
        world: &Published,
    ) -> Record {
        let baseline = match key.acked.filter(|_| !body.absolute) {
            Some(acked) => Baseline::at(acked, is_settled),
            None => Baseline::Absolute { spawn: key.acked.is_none().then(|| self.spawn(id, world)), view: key.view },
        };
        let payload = body.whole_payload();
        let has_exports = !payload.exports().is_empty();
        Record {
            head: Head { baseline, has_exports, has_members: body.has_members, has_resolved: false },
            body: match has_exports {
                true => self.references.withhold(id, &payload, &self.replicas, world),
                false => payload.into_owned(),
            },
        }
    }

    fn spawn(&self, id: ReplicaId, world: &Published) -> Spawn {
        let replica = self.replicas.get(id);
        let root = &world.store[replica.root];
        let births = world.store.published_family(replica.root).map(|shadow| shadow.born);
        Spawn { id: root.id, kind: root.kind, entered: births.fold(replica.acked.next(), Tick::max) }
    }

    #[cold]
    fn append_resolved(&mut self, id: ReplicaId, record: &mut Record, world: &Published) {
        let fields = self.references.resolved(id, &self.replicas, world);
        if !fields.is_empty() {
            record.head.has_resolved = true;
            record.body = rewrite(&record.body, |w| {
                record.body.write(w);
                resolved::write(w, &fields);
            });
        }
    }
}

/// Whether the client lacks anything of a replica, as far as its acknowledgements tell.
pub(super) fn has_news(replica: &Replica, world: &Published) -> bool {
    !replica.is_spawned
        || replica.has_news_beside_changes()
        || world.store.has_changed_since(replica.root, replica.acked, replica.view, &world.registry)
}

/// A payload of what `write` writes, with the exports of another.
pub(super) fn rewrite(exports_of: &Payload, write: impl Fn(&mut netblob_core::BitWriter<'_>)) -> Payload {
    let mut scratch = Scratch::default();
    scratch.write(write);
    Payload::shared(RawBits::from_parts(scratch.bytes().to_vec(), scratch.bit_len()), exports_of.exports().to_vec())
}
