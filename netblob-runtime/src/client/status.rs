//! The client's part in a resync, a change of timeout and a kick.

use super::{Client, ClientEvent};
use crate::blob::Fence;
use crate::epoch::Epoch;
use crate::error::DisconnectReason;
use crate::packet::status::Status;
use crate::tick::Tick;

/// Where the client stands in its epoch.
#[derive(Default)]
pub(super) struct SyncState {
    epoch: Epoch,
    /// The game is ready, and the server is told so once these blobs have arrived.
    answer_after: Option<Fence>,
    is_answered: bool,
    is_synced: bool,
}

/// # Changes of map
impl Client {
    /// The epoch of the last [`ClientEvent::Resync`], or the first epoch if there has been none.
    pub fn epoch(&self) -> Epoch {
        self.sync.epoch
    }

    /// Answers a [`ClientEvent::Resync`]: this client can take the new objects. The server gets
    /// [`ServerEvent::Ready`](crate::ServerEvent::Ready), after the reliable blobs sent so far.
    ///
    /// An answer to an earlier epoch than the newest is ignored, and so is a second answer.
    pub fn ready(&mut self, epoch: Epoch) {
        let is_awaited = epoch == self.sync.epoch && epoch > Epoch::default() && !self.sync.is_answered;
        if is_awaited {
            self.sync.is_answered = true;
            self.sync.answer_after = Some(self.endpoint.sender.fence());
        }
    }

    #[inline]
    pub(super) fn answer_if_due(&mut self) {
        if self.sync.answer_after.take_if(|fence| fence.is_passed(&self.endpoint.sender)).is_some() {
            self.endpoint.announce(|status| status.epoch = self.sync.epoch);
        }
    }

    /// Due after the rest of a packet of this tick has been taken in.
    #[inline]
    pub(super) fn follow_server(&mut self, tick: Tick) {
        if let Some(status) = self.endpoint.poll_status() {
            self.on_status(status);
        }
        if self.inbound.is_synced() && !std::mem::replace(&mut self.sync.is_synced, true) {
            self.events.push_back(ClientEvent::Synced { tick, epoch: self.sync.epoch });
        }
    }

    fn on_status(&mut self, Status { epoch, timeout, kick }: Status) {
        if let Some(timeout) = timeout {
            self.endpoint.connection.set_timeout(timeout.max(self.config.timeout));
        }
        if let Some(reason) = kick {
            self.endpoint.connection.close(DisconnectReason::Kicked { reason });
        } else if epoch > self.sync.epoch {
            self.begin_epoch(epoch);
        }
    }

    fn begin_epoch(&mut self, epoch: Epoch) {
        self.sync = SyncState { epoch, ..SyncState::default() };
        self.inbound.begin_epoch();
        self.steering.iter_mut().for_each(|steering| steering.on_resync());
        if let Some(playback) = &mut self.playback {
            playback.skip_to_newest();
        }
        self.events.push_back(ClientEvent::Resync { epoch });
    }
}
