//! The server's quantized copy of one object.

use std::collections::VecDeque;

use netblob_core::ObjectId;
use netblob_core::internal::State;

use super::history::Touch;
use crate::replication::handle::UpdateRate;
use crate::replication::ids::Slot;
use crate::tick::Tick;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    Alive,
    /// Despawned by the game. Packets still show it until the next tick.
    Dying,
    Free,
}

pub(crate) struct Shadow {
    pub(crate) id: ObjectId,
    pub(crate) kind: usize,
    /// The slot of its root, or its own.
    pub(crate) root: Slot,
    pub(super) life: Life,
    /// Where its unpublished changes are.
    pub(super) staged: Option<u32>,
    pub(crate) state: State,
    pub(crate) touches: Vec<Touch>,
    /// The tick that first shows it.
    pub(crate) born: Tick,
    /// The last tick at which it jumped. At first that is the tick before it was born, as are the next two.
    pub(crate) teleported: Tick,
    /// The last tick in which it was given an attachment.
    pub(super) addressed: Tick,
    /// A tick that still shows a subobject although the game has despawned it.
    pub(super) last_shown: Tick,

    // The rest is used in roots only.
    /// A tick that publishes it even if it is not its turn.
    pub(super) flush: Tick,
    /// Its subobjects, including those that the next tick will be the first to show.
    pub(crate) members: Vec<Slot>,
    pub(super) removals: Option<Box<Removals>>,
    pub(crate) rate: UpdateRate,
}

impl Shadow {
    pub(crate) fn is_alive(&self) -> bool {
        self.life == Life::Alive
    }

    pub(crate) fn is_root(&self) -> bool {
        self.root == Slot::of(self.id)
    }

    pub(crate) fn has_turn(&self, tick: Tick) -> bool {
        self.rate == UpdateRate::EVERY_TICK || (tick.0 + self.root.index() as u64).is_multiple_of(self.rate.0.into())
    }

    /// Whether this tick takes a subobject away. One that has an attachment in it stays for one more, as that attachment
    /// may need a snapshot that shows it. So does one whose last change it publishes.
    pub(crate) fn leaves_at(&self, tick: Tick) -> bool {
        !self.is_alive() && self.addressed != tick && self.last_shown != tick
    }

    #[inline]
    pub(crate) fn has_lost_members_since(&self, tick: Tick) -> bool {
        self.last_removal() > tick
    }

    /// The last tick that took a subobject away, or 0.
    #[inline]
    pub(crate) fn last_removal(&self) -> Tick {
        self.removals.as_ref().and_then(|removals| removals.recent.back()).map_or(Tick::default(), |&(at, _)| at)
    }

    /// The subobjects that have gone since a tick, unless that is too long ago to tell.
    pub(crate) fn members_lost_since(&self, tick: Tick) -> Option<impl ExactSizeIterator<Item = ObjectId>> {
        let removals = self.removals.as_ref().filter(|removals| removals.forgotten <= Some(tick))?;
        let first = removals.recent.partition_point(|&(at, _)| at <= tick);
        Some(removals.recent.range(first..).map(|&(_, id)| id))
    }
}

/// The subobjects that a root has lost.
#[derive(Default)]
pub(super) struct Removals {
    recent: VecDeque<(Tick, ObjectId)>,
    /// The newest tick that is no longer in the list.
    forgotten: Option<Tick>,
}

impl Removals {
    pub(super) fn add(&mut self, member: ObjectId, tick: Tick, history: u64) {
        while let Some((at, _)) = self.recent.pop_front_if(|(at, _)| tick.0 - at.0 > history) {
            self.forgotten = Some(at);
        }
        self.recent.push_back((tick, member));
    }
}
