//! Tells a client when all the objects that it saw at first have arrived, once in each epoch.

use super::Outbound;
use super::bits::ReplicaSet;
use super::replica::Phase;
use crate::packet::journal::{Fate, Journal};
use crate::packet::section::Section;
use crate::packet::writer::Packet;
use crate::replication::ids::ReplicaId;

#[derive(Default)]
enum Stage {
    #[default]
    NotBegun,
    /// The game has until the next tick to say what the new client sees, and then all of that has to be taken on.
    Settling,
    Awaiting,
    Due,
    Announced,
}

#[derive(Default)]
pub(super) struct FirstSync {
    stage: Stage,
    /// The replicas that entered before it had settled, and have not arrived.
    missing: ReplicaSet,
    missing_count: usize,
    announcements: Journal<()>,
}

impl Outbound {
    pub(crate) fn restart_first_sync(&mut self) {
        self.first_sync = FirstSync::default();
    }

    /// Whether every object that the client may have held has left, and its despawn has been acknowledged.
    pub(crate) fn client_holds_nothing(&self) -> bool {
        self.ids().all(|id| self.replicas.table().phase(id) == Phase::Free)
    }
}

impl FirstSync {
    /// Due in every tick of an established connection that is not held.
    #[inline]
    pub(super) fn tick(&mut self, has_intake: bool) {
        match self.stage {
            Stage::NotBegun => self.stage = Stage::Settling,
            Stage::Settling if !has_intake => {
                self.stage = if self.missing_count == 0 { Stage::Due } else { Stage::Awaiting };
            }
            _ => {}
        }
    }

    /// A replica that the client does not have has become relevant.
    pub(super) fn on_enter(&mut self, id: ReplicaId) {
        if matches!(self.stage, Stage::NotBegun | Stage::Settling) {
            self.missing_count += usize::from(self.missing.insert(id));
        }
    }

    /// A replica has arrived, or is no longer relevant.
    pub(super) fn on_done(&mut self, id: ReplicaId) {
        self.missing_count -= usize::from(self.missing.remove(id));
        if matches!(self.stage, Stage::Awaiting) && self.missing_count == 0 {
            self.stage = Stage::Due;
        }
    }

    #[inline]
    pub(super) fn is_due(&self) -> bool {
        matches!(self.stage, Stage::Due)
    }

    /// Says whether it fitted.
    pub(super) fn announce(&mut self, packet: &mut Packet<'_>) -> bool {
        let undo = packet.begin_item();
        packet.begin_section(Section::Synced);
        let fits = packet.end_item(undo, 0);
        if fits {
            self.stage = Stage::Announced;
            self.announcements.push(());
        }
        fits
    }

    #[inline]
    pub(super) fn on_packet_sent(&mut self, sequence: u64) {
        self.announcements.seal(sequence);
    }

    #[inline]
    pub(super) fn on_fate(&mut self, sequence: u64, fate: Fate) {
        if fate == Fate::Lost && self.announcements.items(sequence).next().is_some() {
            self.stage = Stage::Due;
        }
    }

    #[inline]
    pub(super) fn forget_before(&mut self, oldest: u64) {
        self.announcements.forget_before(oldest);
    }
}
