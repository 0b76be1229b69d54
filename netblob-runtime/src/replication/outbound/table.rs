//! One connection's replicas, stored so that the usual update and its acknowledgement touch eight bytes.
//!
//! With many objects and clients, a tick is bound by the memory that those two read.

use prefetch_index::prefetch_index;

use crate::replication::format::view::View;

/// How many places ahead in a list a replica is asked for, so that it is in the processor's cache when its turn comes.
pub(in crate::replication) const LOOKAHEAD: usize = 32;

/// A replica is plain only with ticks younger than this, and all are looked at again this often. So 16 bits tell them.
const RECENT: u64 = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::replication) enum Phase {
    /// Relevant from the next tick on.
    Entering,
    Active,
    /// No longer relevant. Its attachments go first.
    Leaving,
    /// Its despawn is on the way.
    Despawning,
    Free,
}

/// What a connection holds of one root.
#[derive(Clone, Copy)]
pub(in crate::replication) struct Replica {
    /// The newest tick acknowledged; before the first, the tick before it entered.
    pub(in crate::replication) acked: u64,
    /// The newest tick sent, or the first at which its despawn was.
    pub(in crate::replication) sent: u64,
    pub(in crate::replication) root: u32,
    pub(in crate::replication) view: View,
    /// Conditions that flipped, and that no acknowledged update has accounted for.
    pub(in crate::replication) unsettled: View,
    pub(in crate::replication) phase: Phase,
    pub(in crate::replication) spawned: bool,
    /// Something was sent, so a despawn is owed.
    pub(in crate::replication) owed: bool,
    pub(in crate::replication) paused: bool,
}

/// The short form of a replica. While it is [plain](Self::is_plain), its ticks are the ones that count.
#[derive(Clone, Copy)]
pub(in crate::replication) struct Brief {
    /// The root, which is under 2^30, and two flags.
    tagged_root: u32,
    acked: u16,
    sent: u16,
}

impl Brief {
    const PLAIN: u32 = 1 << 31;
    const COMMON_VIEW: u32 = 1 << 30;

    fn new(replica: Replica, now: u64) -> Self {
        let Replica { acked, sent, root, view, unsettled, phase, spawned, owed, paused } = replica;
        let is_steady = phase == Phase::Active && spawned && owed && !paused && unsettled == View::NONE;
        let plain = if is_steady && now.wrapping_sub(acked) < RECENT { Self::PLAIN } else { 0 };
        let common = if view == View::COMMON { Self::COMMON_VIEW } else { 0 };
        Self { tagged_root: root | plain | common, acked: acked as u16, sent: sent as u16 }
    }

    /// Whether it can be sent a difference, with nothing else to see to.
    #[inline(always)]
    pub(in crate::replication) fn is_plain(self) -> bool {
        self.tagged_root & Self::PLAIN != 0
    }

    #[inline(always)]
    pub(in crate::replication) fn has_common_view(self) -> bool {
        self.tagged_root & Self::COMMON_VIEW != 0
    }

    #[inline(always)]
    pub(in crate::replication) fn root(self) -> u32 {
        self.tagged_root & (Self::COMMON_VIEW - 1)
    }

    // The rest is for plain ones.

    #[inline(always)]
    pub(in crate::replication) fn acked(self, now: u64) -> u64 {
        widen(self.acked, now)
    }

    /// Whether all that was sent has been acknowledged.
    #[inline(always)]
    pub(in crate::replication) fn is_settled(self) -> bool {
        self.sent == self.acked
    }

    #[inline(always)]
    pub(in crate::replication) fn on_sent(&mut self, now: u64) {
        self.sent = now as u16;
    }
}

/// The last tick up to `now` that ends in these bits.
#[inline(always)]
fn widen(low: u16, now: u64) -> u64 {
    now - u64::from((now as u16).wrapping_sub(low))
}

/// Indexed by the connection's own numbers.
#[derive(Default)]
pub(in crate::replication) struct Table {
    pub(in crate::replication) briefs: Vec<Brief>,
    full: Vec<Replica>,
    now: u64,
}

impl Table {
    pub(in crate::replication) fn len(&self) -> u32 {
        self.briefs.len() as u32
    }

    /// Due in every tick. `turn` spreads the connections' rare full passes over different ticks.
    #[inline]
    pub(in crate::replication) fn begin_tick(&mut self, now: u64, turn: u32) {
        self.now = now;
        if (now + u64::from(turn)).is_multiple_of(RECENT) {
            (0..self.len()).for_each(|local| self.edit(local, |_| {}));
        }
    }

    #[inline]
    pub(in crate::replication) fn root(&self, local: u32) -> u32 {
        self.briefs[local as usize].root()
    }

    #[inline]
    pub(in crate::replication) fn phase(&self, local: u32) -> Phase {
        if self.briefs[local as usize].is_plain() { Phase::Active } else { self.full[local as usize].phase }
    }

    #[inline]
    pub(in crate::replication) fn get(&self, local: u32) -> Replica {
        let (brief, full) = (self.briefs[local as usize], || self.full[local as usize]);
        if !brief.is_plain() {
            return full();
        }
        Replica {
            acked: brief.acked(self.now),
            sent: widen(brief.sent, self.now),
            root: brief.root(),
            view: if brief.has_common_view() { View::COMMON } else { full().view },
            unsettled: View::NONE,
            phase: Phase::Active,
            spawned: true,
            owed: true,
            paused: false,
        }
    }

    /// Replaces a replica, or adds one with the next number.
    #[inline]
    pub(in crate::replication) fn set(&mut self, local: u32, replica: Replica) {
        let brief = Brief::new(replica, self.now);
        if local < self.len() {
            (self.briefs[local as usize], self.full[local as usize]) = (brief, replica);
        } else {
            self.briefs.push(brief);
            self.full.push(replica);
        }
    }

    #[inline]
    pub(in crate::replication) fn edit<R>(&mut self, local: u32, change: impl FnOnce(&mut Replica) -> R) -> R {
        let mut replica = self.get(local);
        let result = change(&mut replica);
        self.set(local, replica);
        result
    }

    #[inline]
    pub(in crate::replication) fn on_sent(&mut self, local: u32) {
        let (brief, now) = (&mut self.briefs[local as usize], self.now);
        if brief.is_plain() {
            return brief.on_sent(now);
        }
        self.edit(local, |replica| (replica.sent, replica.owed) = (now, true));
    }

    /// Acknowledges `tick` for the plain replicas at the start of a list, and returns the rest.
    #[inline]
    pub(in crate::replication) fn acknowledge_plain<'a>(&mut self, mut locals: &'a [u32], tick: u64) -> &'a [u32] {
        // A new table, which has no replicas yet, lags behind until the next tick.
        let (now, age) = (self.now as u16, u16::try_from(self.now.saturating_sub(tick)).unwrap_or(u16::MAX));
        let briefs = &mut self.briefs[..];
        while let [local, later @ ..] = locals {
            if let Some(&ahead) = later.get(LOOKAHEAD) {
                prefetch_index(&*briefs, ahead as usize);
            }
            let brief = &mut briefs[*local as usize];
            if !brief.is_plain() {
                break;
            }
            brief.acked = now.wrapping_sub(now.wrapping_sub(brief.acked).min(age));
            locals = later;
        }
        locals
    }

    /// Asks for the replicas that a list starts with, which no lookahead reaches.
    #[inline]
    pub(in crate::replication) fn prefetch_start(&self, locals: &[u32]) {
        locals.iter().take(LOOKAHEAD).for_each(|&local| prefetch_index(&self.briefs, local as usize));
    }
}
