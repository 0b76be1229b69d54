//! What one connection holds of one root, and so which baseline its next update has.
//!
//! ```text
//!        relevant            tick            no longer relevant       tick             acknowledged
//! Free ----------> Entering ------> Active --------------------> Leaving ----> Despawning ------------> Free
//!                     ^                                             |              |
//!                     +------------------ relevant again -----------+--------------+
//! ```

use crate::replication::encode::body::Key;
use crate::replication::format::view::View;
use crate::replication::ids::Slot;
use crate::tick::Tick;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Entering,
    Active,
    Leaving,
    Despawning,
    Free,
}

#[derive(Clone, Copy)]
pub(super) struct Replica {
    /// The newest tick acknowledged; before the first, the tick before it entered.
    pub(super) acked: Tick,
    /// The newest tick sent; before the first, the same.
    pub(super) sent: Tick,
    pub(super) root: Slot,
    /// `NONE` until a tick has shown the root to this connection.
    pub(super) view: View,
    /// Conditions that flipped, and that no acknowledged update has accounted for.
    pub(super) unsettled: View,
    pub(super) phase: Phase,
    /// The client has acknowledged it.
    pub(super) is_spawned: bool,
    /// The client may hold it, so a despawn is owed.
    pub(super) may_be_held: bool,
    /// No ordinary update is sent.
    pub(super) is_paused: bool,
    /// Its updates carry references that had been withheld.
    pub(super) is_resolving: bool,
}

impl Replica {
    /// A root that is relevant from the tick after `tick`.
    pub(super) fn entering(root: Slot, tick: Tick, may_be_held: bool) -> Self {
        Self { phase: Phase::Entering, is_spawned: false, may_be_held, ..Self::steady(root, View::NONE, tick, tick) }
    }

    #[inline]
    pub(super) fn steady(root: Slot, view: View, acked: Tick, sent: Tick) -> Self {
        Self {
            acked,
            sent,
            root,
            view,
            unsettled: View::NONE,
            phase: Phase::Active,
            is_spawned: true,
            may_be_held: true,
            is_paused: false,
            is_resolving: false,
        }
    }

    /// Whether [`Replica::steady`] says all there is to say of it.
    #[inline]
    pub(super) fn is_steady(&self) -> bool {
        self.phase == Phase::Active && self.is_spawned && !self.is_paused && !self.has_news_beside_changes()
    }

    /// Whether the client lacks something that no change of the root accounts for.
    pub(super) fn has_news_beside_changes(&self) -> bool {
        self.unsettled != View::NONE || self.is_resolving
    }

    pub(super) fn has_been_shown(&self) -> bool {
        self.view != View::NONE
    }

    pub(super) fn has_been_sent(&self) -> bool {
        self.is_spawned || self.sent > self.acked
    }

    /// Whether the client has acknowledged a state of this tick or a later one.
    pub(super) fn client_has(&self, tick: Tick) -> bool {
        self.is_spawned && self.acked >= tick
    }

    #[inline]
    pub(super) fn key(&self) -> Key {
        let unsettled = if self.is_spawned { self.unsettled } else { View::NONE };
        Key { root: self.root, acked: self.is_spawned.then_some(self.acked), view: self.view, unsettled }
    }
}
