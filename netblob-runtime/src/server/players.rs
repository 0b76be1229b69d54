//! The game's calls on who takes part in a match, and as whom.

use std::time::Duration;

use netblob_core::{ConnectionId, ObjectId};

use super::peer::Peer;
use super::{Server, ServerEvent, find};
use crate::epoch::Epoch;
use crate::error::Error;
use crate::replication::PeerIndex;

/// # Login and changes of map
///
/// A *held* connection gets no object and no broadcast. Blobs that name it with [`To::One`](crate::To::One) or
/// [`To::Many`](crate::To::Many) reach it, and its own reach the game, but for attachments. It cannot steer. It can be
/// given objects, groups and viewpoints, which count once its hold ends.
///
/// These fail if the connection has ended or is ending.
#[allow(clippy::missing_errors_doc)]
impl Server {
    /// Whether a connection is held: from its start if [`Config::hold_connections`](crate::Config::hold_connections) is
    /// on, and from a [resync](Server::resync) or a [kick](Server::kick).
    pub fn is_held(&self, id: ConnectionId) -> bool {
        self.peer(id).is_ok_and(|peer| peer.admission.is_held())
    }

    /// Ends a connection's hold. After a [resync](Server::resync), that takes effect once the client is
    /// [ready](crate::Client::ready).
    pub fn admit(&mut self, id: ConnectionId) -> Result<(), Error> {
        self.open_peer(id)?.admission.admit();
        self.follow_hold(id);
        Ok(())
    }

    /// Holds a connection again, for a change of map, and starts its next epoch.
    ///
    /// The client loses all its objects, inputs and spawn keys, and gets the reliable blobs that were sent up to the next
    /// tick. Then it gets [`ClientEvent::Resync`](crate::ClientEvent::Resync).
    ///
    /// No object comes until it has [answered](crate::Client::ready) and the game has [admitted](Server::admit) it, in
    /// either order. `Synced` follows as it does after a join.
    pub fn resync(&mut self, id: ConnectionId) -> Result<Epoch, Error> {
        let epoch = self.open_peer(id)?.admission.begin_resync();
        self.replicator.outbound(PeerIndex::of(id)).0.restart_first_sync();
        self.follow_hold(id);
        Ok(epoch)
    }

    /// The epoch of a connection's last [resync](Server::resync), until the connection ends.
    pub fn epoch(&self, id: ConnectionId) -> Option<Epoch> {
        self.peer(id).ok().map(|peer| peer.admission.epoch())
    }

    /// Gives one connection another [timeout](crate::Config::timeout), such as a long one while either end loads.
    ///
    /// The client is told no later than it gets anything that is sent after this, and uses the longer of this and its
    /// own. A [local](crate::matches::LocalLink) connection has no timeout, and is left as it is.
    pub fn set_timeout(&mut self, id: ConnectionId, timeout: Duration) -> Result<(), Error> {
        let peer = self.open_peer(id)?;
        if !peer.is_local {
            peer.endpoint.connection.set_timeout(timeout);
            peer.endpoint.announce(|status| status.timeout = Some(timeout));
        }
        Ok(())
    }

    /// Turns a client away or throws it out, and tells it why. Both ends get
    /// [`DisconnectReason::Kicked`](crate::DisconnectReason::Kicked) with the first 200 bytes of `reason`.
    ///
    /// From this call on the connection is held, takes no new blobs, and gives the game none. The reliable blobs sent so
    /// far have 2 s to arrive first. The reason is then resent until it arrives, and the connection ends within 5 s in
    /// any case. One that has ended or has been kicked is left as it is.
    pub fn kick(&mut self, id: ConnectionId, reason: &str) {
        self.hand_out_batch();
        let Some(peer) = find(&mut self.peers, id) else { return };
        if peer.endpoint.connection.closed().is_none() && !peer.admission.is_kicked() {
            peer.admission.kick(reason, peer.endpoint.sender.fence());
            let is_its_blob = |event: &ServerEvent| matches!(event, ServerEvent::Blob { sender, .. } if *sender == id);
            let events = self.events.len();
            self.events.retain(|event| !is_its_blob(event));
            peer.blobs_refused += (events - self.events.len()) as u64;
            self.follow_hold(id);
        }
    }

    /// The broadcasts gathered so far go to those who were not held when they were sent.
    fn open_peer(&mut self, id: ConnectionId) -> Result<&mut Peer, Error> {
        self.hand_out_batch();
        find(&mut self.peers, id).filter(|peer| peer.is_open()).ok_or(Error::NoSuchConnection(id))
    }

    fn follow_hold(&mut self, id: ConnectionId) {
        self.replicator.set_held(PeerIndex::of(id), self.is_held(id));
    }

    /// A client has said that it is ready for this epoch.
    pub(super) fn on_answer(&mut self, id: ConnectionId, epoch: Epoch) {
        if self.open_peer(id).is_ok_and(|peer| peer.admission.on_answer(epoch)) {
            self.follow_hold(id);
            self.events.push_back(ServerEvent::Ready { connection: id, epoch });
        }
    }
}

/// # Leaving, returning and watching
impl Server {
    /// The root objects that a connection owns, directly or through other objects.
    ///
    /// A connection that has ended keeps its list until the objects are despawned or given to someone else.
    pub fn owned(&self, id: ConnectionId) -> Vec<ObjectId> {
        self.replicator.owned(id).collect()
    }

    /// Moves one connection's place in the game to another: its objects, groups, audiences, overrides, viewpoints and
    /// spectators, and whom it spectates. What `to` has already, it keeps.
    ///
    /// `from` may be open, and then stays so with none of those, except that what was hidden from it stays hidden. It
    /// may also have ended. The server remembers an ended connection while it owns an object, and otherwise until 256
    /// more have ended that had groups, overrides or viewpoints.
    ///
    /// # Errors
    /// If `to` has ended.
    pub fn hand_over(&mut self, from: ConnectionId, to: ConnectionId) -> Result<(), Error> {
        self.peer(to)?;
        if from != to {
            self.replicator.hand_over(from, to);
        }
        Ok(())
    }

    /// Adds another connection's view to this one's, or with `None` takes it away again.
    ///
    /// The spectator holds what the target holds, unless its own override hides it. It gets the target's audiences, and
    /// both the `owner_only` and the `skip_owner` fields of the target's objects. It gets none of the target's rights,
    /// exact `predict` fields, spawn keys, `Ownership` events or [`To::Owner`](crate::To::Owner) blobs. A target that is
    /// held or has ended adds nothing, and neither does what the target spectates in turn.
    ///
    /// # Errors
    /// If either connection has ended.
    pub fn spectate(&mut self, id: ConnectionId, target: Option<ConnectionId>) -> Result<(), Error> {
        self.peer(id)?;
        if let Some(target) = target {
            self.peer(target)?;
        }
        self.replicator.spectate(PeerIndex::of(id), target);
        Ok(())
    }
}
