//! One connection's replicas, stored so that the usual update and its acknowledgement touch eight bytes.
//!
//! With many objects and clients, a tick is bound by the memory that those two read.

use prefetch_index::prefetch_index;

use super::baselines::Kept;
use super::replica::{Phase, Replica};
use crate::replication::format::view::View;
use crate::replication::ids::{ReplicaId, Slot};
use crate::tick::Tick;

/// How many places ahead in a list a replica is asked for, so that it is in the processor's cache when its turn comes.
pub(super) const LOOKAHEAD: usize = 32;

/// The compact form stores 16-bit ticks. Checking every replica this often keeps them unambiguous.
const RECENT: u64 = 1 << 15;

/// The compact form of a replica. While it is [steady](Self::is_steady), its ticks are the ones that count.
#[derive(Clone, Copy)]
struct Compact {
    /// The root's slot, which is under 2^30, and two flags.
    tagged_root: u32,
    acked: u16,
    sent: u16,
}

impl Compact {
    const STEADY: u32 = 1 << 31;
    const COMMON_VIEW: u32 = 1 << 30;

    fn new(replica: Replica, now: Tick) -> Self {
        let is_recent = now.0.wrapping_sub(replica.acked.0) < RECENT;
        let steady = if replica.is_steady() && is_recent { Self::STEADY } else { 0 };
        let common = if replica.view == View::COMMON { Self::COMMON_VIEW } else { 0 };
        let tagged_root = replica.root.index() as u32 | steady | common;
        Self { tagged_root, acked: replica.acked.0 as u16, sent: replica.sent.0 as u16 }
    }

    /// Whether it can be sent a difference, with nothing else to see to.
    #[inline(always)]
    fn is_steady(self) -> bool {
        self.tagged_root & Self::STEADY != 0
    }

    #[inline(always)]
    fn has_common_view(self) -> bool {
        self.tagged_root & Self::COMMON_VIEW != 0
    }

    #[inline(always)]
    fn root(self) -> Slot {
        Slot::new((self.tagged_root & (Self::COMMON_VIEW - 1)) as usize)
    }

    // The rest is for steady ones.

    #[inline(always)]
    fn acked(self, now: Tick) -> Tick {
        widen(self.acked, now)
    }

    /// Whether all that was sent has been acknowledged.
    #[inline(always)]
    fn is_settled(self) -> bool {
        self.sent == self.acked
    }

    #[inline(always)]
    fn was_sent_at(self, now: Tick) -> bool {
        self.sent == now.0 as u16
    }

    #[inline(always)]
    fn on_sent(&mut self, now: Tick) {
        self.sent = now.0 as u16;
    }
}

/// The last tick up to `now` that ends in these bits.
#[inline(always)]
fn widen(low: u16, now: Tick) -> Tick {
    Tick(now.0 - u64::from((now.0 as u16).wrapping_sub(low)))
}

/// A steady replica that has not been sent in this tick.
pub(super) struct Due {
    pub(super) root: Slot,
    pub(super) acked: Tick,
    pub(super) view: View,
    /// All that was sent has been acknowledged.
    pub(super) is_settled: bool,
}

/// The table as the fast path uses it.
pub(super) struct SteadyReplicas<'a> {
    compact: &'a mut [Compact],
    full: &'a [Replica],
}

impl SteadyReplicas<'_> {
    #[inline(always)]
    pub(super) fn prefetch(&self, id: ReplicaId) {
        prefetch_index(&*self.compact, id.index());
    }

    #[inline(always)]
    pub(super) fn root(&self, id: ReplicaId) -> Slot {
        self.compact[id.index()].root()
    }

    #[inline(always)]
    pub(super) fn is_steady(&self, id: ReplicaId) -> bool {
        self.compact[id.index()].is_steady()
    }

    #[inline(always)]
    pub(super) fn due(&self, id: ReplicaId, now: Tick) -> Option<Due> {
        let compact = Some(self.compact[id.index()]).filter(|it| it.is_steady() && !it.was_sent_at(now))?;
        let view = if compact.has_common_view() { View::COMMON } else { self.full[id.index()].view };
        Some(Due { root: compact.root(), acked: compact.acked(now), view, is_settled: compact.is_settled() })
    }

    #[inline(always)]
    pub(super) fn on_sent(&mut self, id: ReplicaId, now: Tick) {
        self.compact[id.index()].on_sent(now);
    }
}

#[derive(Default)]
pub(super) struct Table {
    compact: Vec<Compact>,
    full: Vec<Replica>,
    now: Tick,
}

impl Table {
    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = ReplicaId> + use<> {
        (0..self.compact.len()).map(ReplicaId::new)
    }

    /// Due in every tick. `turn` spreads the connections' rare full passes over different ticks.
    #[inline]
    pub(super) fn begin_tick(&mut self, now: Tick, turn: usize) {
        self.now = now;
        if (now.0 + turn as u64).is_multiple_of(RECENT) {
            self.ids().for_each(|id| self.edit(id, |_| {}));
        }
    }

    #[inline]
    pub(super) fn steady(&mut self) -> SteadyReplicas<'_> {
        SteadyReplicas { compact: &mut self.compact, full: &self.full }
    }

    #[inline]
    pub(super) fn root(&self, id: ReplicaId) -> Slot {
        self.compact[id].root()
    }

    #[inline]
    pub(super) fn phase(&self, id: ReplicaId) -> Phase {
        if self.compact[id].is_steady() { Phase::Active } else { self.full[id].phase }
    }

    #[inline]
    pub(super) fn get(&self, id: ReplicaId) -> Replica {
        let compact = self.compact[id];
        if !compact.is_steady() {
            return self.full[id];
        }
        let view = if compact.has_common_view() { View::COMMON } else { self.full[id].view };
        Replica::steady(compact.root(), view, compact.acked(self.now), widen(compact.sent, self.now))
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.compact.reserve(more);
        self.full.reserve(more);
    }

    /// Replaces a replica, or adds one with the next number.
    #[inline]
    pub(super) fn set(&mut self, id: ReplicaId, replica: Replica) {
        id.put(&mut self.compact, Compact::new(replica, self.now));
        id.put(&mut self.full, replica);
    }

    #[inline]
    pub(super) fn edit<R>(&mut self, id: ReplicaId, change: impl FnOnce(&mut Replica) -> R) -> R {
        let mut replica = self.get(id);
        let result = change(&mut replica);
        self.set(id, replica);
        result
    }

    /// Notes that a replica has been sent in this tick, if it is steady. Says whether it is.
    #[inline]
    pub(super) fn on_steady_sent(&mut self, id: ReplicaId) -> bool {
        let compact = &mut self.compact[id];
        if compact.is_steady() {
            compact.on_sent(self.now);
        }
        compact.is_steady()
    }

    /// Acknowledges `tick` for the steady replicas at the start of a list, and returns the rest.
    #[inline]
    pub(super) fn acknowledge_steady<'a>(
        &mut self,
        ids: &'a [ReplicaId],
        tick: Tick,
        kept: Option<Kept>,
    ) -> &'a [ReplicaId] {
        let now = self.now;
        match kept.filter(|_| tick < now) {
            None => self.advance_baselines(ids, tick, |_| true),
            Some(kept) => {
                self.advance_baselines(ids, tick, |it| widen(it.sent, now) <= tick || !kept.contains(&it.acked(now)))
            }
        }
    }

    #[inline(always)]
    fn advance_baselines<'a>(
        &mut self,
        mut ids: &'a [ReplicaId],
        tick: Tick,
        advances: impl Fn(Compact) -> bool,
    ) -> &'a [ReplicaId] {
        // A new table, which has no replicas yet, lags behind until the next tick.
        let (now, age) = (self.now.0 as u16, u16::try_from(self.now.0.saturating_sub(tick.0)).unwrap_or(u16::MAX));
        let all = &mut self.compact[..];
        while let [id, later @ ..] = ids {
            if let Some(ahead) = later.get(LOOKAHEAD) {
                prefetch_index(&*all, ahead.index());
            }
            let compact = &mut all[id.index()];
            if !compact.is_steady() {
                break;
            }
            if advances(*compact) {
                compact.acked = now.wrapping_sub(now.wrapping_sub(compact.acked).min(age));
            }
            ids = later;
        }
        ids
    }

    #[inline]
    pub(super) fn prefetch(&self, id: ReplicaId) {
        prefetch_index(&self.compact, id.index());
    }

    /// Asks for the replicas that a list starts with, which no lookahead reaches.
    #[inline]
    pub(super) fn prefetch_start(&self, ids: &[ReplicaId]) {
        ids.iter().take(LOOKAHEAD).for_each(|&id| self.prefetch(id));
    }
}
