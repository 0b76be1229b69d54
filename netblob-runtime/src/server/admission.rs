//! Whether one connection is held, and what its hold waits for.
//!
//! ```text
//!              a tick           the old objects and blobs            the client
//!                               are acknowledged                     answers
//! resync: Begun -----> Draining ------------------------> Announced -----------> none
//! ```
//!
//! A connection is held until the game has admitted it and it has no resync. One that has been kicked stays held.

use std::time::Duration;

use crate::blob::Fence;
use crate::config::Config;
use crate::endpoint::Endpoint;
use crate::epoch::Epoch;
use crate::error::DisconnectReason;
use crate::packet::status::LONGEST_REASON;
use crate::replication::Outbound;

/// A kick's reason waits this long for earlier blobs, and the connection this long for the client to get the reason.
const KICK_WAITS_FOR_BLOBS: Duration = Duration::from_secs(2);
const KICK_LASTS: Duration = Duration::from_secs(5);

enum Resync {
    Begun,
    Draining(Fence),
    Announced,
}

struct Kick {
    reason: String,
    /// The blobs that go first, until the reason has been announced.
    after: Option<Fence>,
}

pub(super) struct Admission {
    epoch: Epoch,
    is_admitted: bool,
    resync: Option<Resync>,
    kick: Option<Box<Kick>>,
    /// The first tick's time after the hold began.
    held_since: Option<Duration>,
}

impl Admission {
    pub(super) fn new(config: &Config) -> Self {
        Self {
            epoch: Epoch::default(),
            is_admitted: !config.hold_connections,
            resync: None,
            kick: None,
            held_since: None,
        }
    }

    #[inline]
    pub(super) fn is_held(&self) -> bool {
        !self.is_admitted || self.resync.is_some()
    }

    #[inline]
    pub(super) fn is_kicked(&self) -> bool {
        self.kick.is_some()
    }

    pub(super) fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub(super) fn admit(&mut self) {
        self.is_admitted = true;
    }

    pub(super) fn begin_resync(&mut self) -> Epoch {
        self.hold();
        self.resync = Some(Resync::Begun);
        self.epoch = self.epoch.next();
        self.epoch
    }

    pub(super) fn kick(&mut self, reason: &str, after: Fence) {
        self.hold();
        self.resync = None;
        let reason = reason[..reason.floor_char_boundary(LONGEST_REASON)].to_owned();
        self.kick = Some(Box::new(Kick { reason, after: Some(after) }));
    }

    fn hold(&mut self) {
        (self.is_admitted, self.held_since) = (false, None);
    }

    /// Takes a client's word that it is ready. Says whether that is the answer which the hold waits for.
    pub(super) fn on_answer(&mut self, epoch: Epoch) -> bool {
        self.resync.take_if(|resync| matches!(resync, Resync::Announced) && epoch == self.epoch).is_some()
    }

    /// The reason to give the game for a connection that has closed.
    pub(super) fn final_reason(&self, closed: &DisconnectReason) -> DisconnectReason {
        self.kick
            .as_ref()
            .map_or_else(|| closed.clone(), |kick| DisconnectReason::Kicked { reason: kick.reason.clone() })
    }

    /// Due at the end of each tick of a held connection.
    pub(super) fn end_tick(&mut self, endpoint: &mut Endpoint, outbound: &Outbound, config: &Config) {
        let now = endpoint.connection.now();
        let held_for = now - *self.held_since.get_or_insert(now);
        if let Some(kick) = &mut self.kick {
            kick.advance(held_for, endpoint);
        } else if held_for > config.hold_limit.max(endpoint.connection.timeout()) {
            endpoint.connection.close(DisconnectReason::HeldTooLong);
        } else {
            self.advance_resync(endpoint, outbound);
        }
    }

    fn advance_resync(&mut self, endpoint: &mut Endpoint, outbound: &Outbound) {
        if let Some(Resync::Begun) = self.resync {
            self.resync = Some(Resync::Draining(endpoint.sender.fence()));
        }
        if let Some(Resync::Draining(blobs)) = &mut self.resync
            && blobs.is_passed(&endpoint.sender)
            && outbound.client_holds_nothing()
        {
            self.resync = Some(Resync::Announced);
            endpoint.announce(|status| status.epoch = self.epoch);
        }
    }
}

impl Kick {
    /// The client ends the connection when it gets the reason.
    fn advance(&mut self, elapsed: Duration, endpoint: &mut Endpoint) {
        let is_due = |blobs: &mut Fence| elapsed >= KICK_WAITS_FOR_BLOBS || blobs.is_passed(&endpoint.sender);
        if self.after.take_if(is_due).is_some() {
            endpoint.announce(|status| status.kick = Some(self.reason.clone()));
        } else if elapsed >= KICK_LASTS {
            endpoint.connection.close(DisconnectReason::Closed);
        }
    }
}
