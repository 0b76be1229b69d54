//! Tells a client that uses scenes up to which tick it knows its objects, those that have not changed included.
//!
//! Each tick ends with a claim: the tick before the oldest change that is still unsent, and the packets in flight that
//! hold an object's newest update. The client believes it once it has all of those.

use super::Outbound;
use super::records;
use super::replica::Phase;
use crate::connection::WINDOW;
use crate::packet::section::Section;
use crate::packet::writer::Packet;
use crate::replication::format::claim::Claim;
use crate::replication::ids::ReplicaId;
use crate::replication::published::Published;
use crate::tick::{Clock, Tick};

/// A resend takes a round trip, by which time the scene has passed. So on a link that has lost a packet this recently,
/// news is repeated in the next few ticks, for at most this many roots a tick.
const LOSSY_NANOS: u64 = 10_000_000_000;
const REPEATS: u8 = 3;
const MOST_REPEATED: usize = 64;

/// For each time that this many roots wait, a tick goes without a claim, as making one looks at them all.
const WAITING_PER_TICK: usize = 2048;

/// The news of one root that the client has not acknowledged.
#[derive(Clone, Copy, Default)]
struct Unconfirmed {
    unsent_since: Option<Tick>,
    /// The last packet that had the root, by [`Known::packets`].
    packet: Option<u64>,
    repeats: u8,
}

#[derive(Default)]
pub(super) struct Known {
    by_replica: Vec<Option<Unconfirmed>>,
    listed: Vec<ReplicaId>,
    /// How many packets have been sent.
    packets: u64,
    claim: Claim,
    is_due: bool,
    ticks_to_skip: usize,
    lossy_until: u64,
}

impl Known {
    fn entry(&mut self, id: ReplicaId) -> &mut Unconfirmed {
        if self.by_replica.len() <= id.index() {
            self.by_replica.resize(id.index() + 1, None);
        }
        self.by_replica[id.index()].get_or_insert_with(|| {
            self.listed.push(id);
            Unconfirmed::default()
        })
    }

    /// A root that the client may hold has changed, or has left.
    pub(super) fn on_news(&mut self, id: ReplicaId, tick: Tick) {
        let entry = self.entry(id);
        entry.unsent_since.get_or_insert(tick);
        entry.repeats = 0;
    }

    pub(super) fn on_loss(&mut self, sent: Clock) {
        self.lossy_until = sent.nanos + LOSSY_NANOS;
    }
}

impl Outbound {
    /// For a client that does not use scenes.
    pub(crate) fn stop_claims(&mut self) {
        self.known = None;
    }

    /// Due at the end of each tick.
    #[inline]
    pub(crate) fn prepare_claim(&mut self, has_room_to_spare: bool, world: &Published) {
        let Some(known) = &mut self.known else { return };
        let changed = self.backlog.marked().filter(|&id| self.replicas.get(id).may_be_held);
        changed.for_each(|id| known.on_news(id, world.clock.tick));
        known.is_due = known.ticks_to_skip == 0;
        known.ticks_to_skip = known.ticks_to_skip.saturating_sub(1);
        if has_room_to_spare && world.clock.nanos < known.lossy_until {
            self.repeat_news();
        }
    }

    fn repeat_news(&mut self) {
        let Some(Known { by_replica, listed, .. }) = self.known.as_deref_mut() else { return };
        let mut left = MOST_REPEATED;
        for &id in &*listed {
            let is_repeatable = |entry: &&mut Unconfirmed| entry.unsent_since.is_none() && entry.repeats < REPEATS;
            let Some(entry) = by_replica[id.index()].as_mut().filter(is_repeatable) else { continue };
            let replica = self.replicas.get(id);
            match replica.phase {
                _ if left == 0 => break,
                Phase::Active if !replica.client_has(replica.sent) => self.backlog.mark(id),
                Phase::Despawning => self.despawns.queue(id),
                _ => continue,
            }
            entry.repeats += 1;
            left -= 1;
        }
    }

    /// Takes note of the roots in the packet being written.
    pub(super) fn note_packet(&mut self) {
        let Some(known) = &mut self.known else { return };
        let packet = Some(known.packets);
        for id in self.sent.unsealed().copied().chain(self.despawns.in_packet()) {
            let entry = known.entry(id);
            (entry.unsent_since, entry.packet) = (None, packet);
        }
    }

    /// Due before a packet's journals are sealed.
    #[inline]
    pub(super) fn count_packet(&mut self) {
        self.note_packet();
        if let Some(known) = &mut self.known {
            known.packets += 1;
        }
    }

    #[inline]
    pub(crate) fn claim_is_due(&self) -> bool {
        self.known.as_ref().is_some_and(|known| known.is_due)
    }

    /// Ends a packet with this tick's claim. If it does not fit, it stays due.
    pub(crate) fn write_claim(&mut self, packet: &mut Packet<'_>, world: &Published) {
        self.note_packet();
        self.drop_confirmed(world);
        let Some(Known { by_replica, listed, packets, claim, is_due, ticks_to_skip, .. }) = self.known.as_deref_mut()
        else {
            return;
        };
        let entries = || listed.iter().filter_map(|id| by_replica[id.index()]);
        let unsent = || entries().filter_map(|entry| entry.unsent_since);
        claim.tick = unsent().fold(world.clock.tick, |known, since| known.min(since - 1));
        claim.needed.clear();
        claim.needed.extend(entries().filter_map(|entry| Some(*packets - entry.packet?)).filter(|&back| back > 0));
        claim.needed.sort_unstable();
        claim.needed.dedup();
        *ticks_to_skip = unsent().count() / WAITING_PER_TICK;
        if claim.needed.last().is_some_and(|&distance| distance >= WINDOW) {
            // Such a claim says nothing, but still brings the tick.
            *claim = Claim::default();
        }
        let undo = packet.begin_item();
        packet.begin_section(Section::Known);
        claim.write(&mut packet.w, world.clock.tick);
        *is_due = !packet.end_item(undo, 0) && packet.has_content();
    }

    fn drop_confirmed(&mut self, world: &Published) {
        let Some(Known { by_replica, listed, .. }) = self.known.as_deref_mut() else { return };
        listed.retain(|&id| {
            let replica = self.replicas.get(id);
            let is_confirmed = |entry: &mut Unconfirmed| match (replica.phase, entry.unsent_since) {
                (Phase::Free, _) => true,
                _ if !replica.may_be_held => true,
                (Phase::Active, None) => replica.client_has(replica.sent),
                (Phase::Active, Some(since)) => {
                    // A snapshot has brought it, which no packet speaks for.
                    if replica.client_has(since) {
                        (entry.unsent_since, entry.packet) = (Some(replica.acked.next()), None);
                    }
                    !records::has_news(&replica, world)
                }
                _ => false,
            };
            by_replica[id.index()].take_if(is_confirmed).is_none()
        });
    }
}
