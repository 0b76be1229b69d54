//! Sending blobs from the server.

use netblob_core::{ConnectionId, Delivery, NetBlob, ObjectId};

use super::Server;
use crate::blob::{Batch, Outgoing, QueueKey, SendOptions, Target};
use crate::error::{DisconnectReason, Error};
use crate::packet::payload::Payload;
use crate::replication::{Object, PeerIndex};

/// Who gets a blob. An attachment goes only to those of them who see its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum To<'a> {
    /// Every connection that is not [held](Server::is_held).
    All,
    /// One connection. If it cannot take the blob, the call fails.
    One(ConnectionId),
    /// These connections. Those that have ended are passed over.
    Many(&'a [ConnectionId]),
    /// All of those but one.
    AllExcept(ConnectionId),
    /// Those that see the object that the blob is attached to.
    Relevant,
    /// The owner of the object that the blob is attached to, if it has one. If it cannot take the blob, the call fails.
    Owner,
}

impl<T> From<Object<T>> for Target {
    fn from(object: Object<T>) -> Self {
        object.id().into()
    }
}

impl Server {
    /// Queues a blob on its type's channel. It is serialized once, however many get it, and leaves after the next tick.
    ///
    /// When it goes to several, a connection with no room for it ends with
    /// [`QueueOverflow`](DisconnectReason::QueueOverflow), and the others get it.
    ///
    /// # Errors
    /// If the type is unregistered or not the server's to send, the value is invalid or too large, or the one recipient
    /// has ended or has no [room](Server::room). Nothing is sent, and later blobs are not affected.
    #[inline]
    pub fn send<T: NetBlob>(&mut self, to: To<'_>, blob: &T) -> Result<(), Error> {
        self.send_with(to, blob, SendOptions::new())
    }

    /// Queues a blob that is attached to an object. It never arrives before the object, and if it is reliable, never
    /// after the object has left.
    ///
    /// # Errors
    /// As [`Server::send`], and if the object is gone or the one recipient does not see it.
    pub fn send_on<T: NetBlob>(&mut self, target: impl Into<Target>, to: To<'_>, blob: &T) -> Result<(), Error> {
        self.send_with(to, blob, SendOptions::new().on(target))
    }

    /// Queues a blob with a target, delivery, channel or urgency of the caller's choosing.
    ///
    /// # Errors
    /// As [`Server::send_on`].
    #[inline]
    pub fn send_with<T: NetBlob>(&mut self, to: To<'_>, blob: &T, options: SendOptions) -> Result<(), Error> {
        let outgoing = Outgoing::new::<T>(&self.replicator.world().registry, &self.limits, options)?;
        let root = outgoing.target.map(|target| self.replicator.root_of(target.object)).transpose()?;
        let gathers = to == To::All && Batch::suits(&outgoing);
        let first = if gathers {
            self.peers.iter().flatten().find(|peer| peer.takes_broadcasts())
        } else {
            self.choose(to, root)?;
            self.recipients.first().and_then(|&index| self.peers[index].as_ref())
        };
        let first = first.map(|peer| peer.id);
        let (shared, personal) = Outgoing::encode(blob, first, &self.limits, &mut self.scratch)?;
        if let Some(recorder) = &mut self.recorder {
            recorder.check_blob(blob, &self.replicator.world().registry);
        }
        if gathers && !personal && matches!(shared, Payload::Inline(_)) {
            if self.batch.is_closed_to(&outgoing) {
                self.hand_out_batch();
            }
            self.batch.push(&outgoing, shared);
            return Ok(());
        }
        if gathers {
            self.choose(to, root)?;
        }
        self.personal.clear();
        if personal {
            for peer in self.recipients.iter().skip(1).filter_map(|&index| self.peers[index].as_ref()) {
                self.personal.push(Outgoing::encode(blob, Some(peer.id), &self.limits, &mut self.scratch)?.0);
            }
        }
        self.queue(&outgoing, &shared, root, matches!(to, To::One(_) | To::Owner))
    }

    /// The size of the largest reliable or ordered blob that a connection's queues would take now; 0 if it has ended.
    pub fn room(&self, id: ConnectionId) -> usize {
        let Some(peer) = self.peer(id).ok().filter(|peer| peer.is_open()) else { return 0 };
        peer.endpoint.sender.room().saturating_sub(if peer.takes_broadcasts() { self.batch.cost() } else { 0 })
    }

    /// Moves the gathered broadcasts into the queues. Whatever else looks at a queue, or adds one, comes after this.
    pub(super) fn hand_out_batch(&mut self) {
        if self.batch.len() == 0 {
            return;
        }
        let tick = self.current_tick().next();
        for peer in self.peers.iter_mut().flatten().filter(|peer| peer.takes_broadcasts()) {
            if !peer.endpoint.sender.push_batch(&mut self.batch, tick, &self.config) {
                peer.endpoint.connection.close(DisconnectReason::QueueOverflow);
            }
        }
        self.batch.clear();
    }

    /// Fills `recipients` with the indices of open connections, each once.
    fn choose(&mut self, to: To<'_>, root: Option<ObjectId>) -> Result<(), Error> {
        self.hand_out_batch();
        let mut chosen = std::mem::take(&mut self.recipients);
        chosen.clear();
        let open = |id: ConnectionId| self.peer(id).is_ok_and(|peer| peer.is_open());
        let sees = |id: ConnectionId| root.is_none_or(|root| self.replicator.sees(PeerIndex::of(id), root));
        let takes = |id: &ConnectionId| open(*id) && sees(*id);
        let owner = root.filter(|_| to == To::Owner).and_then(|root| self.replicator.owner(root));
        match (owner.filter(|&id| self.peer(id).is_ok()).map_or(to, To::One), root) {
            (To::One(id), _) if !open(id) => return Err(Error::NoSuchConnection(id)),
            (To::One(id), Some(root)) if !sees(id) => return Err(Error::NotRelevant(root)),
            (To::One(id), _) => chosen.push(PeerIndex::of(id)),
            (To::Many(ids), _) => {
                chosen.extend(ids.iter().copied().filter(takes).map(PeerIndex::of));
                chosen.sort_unstable();
                chosen.dedup();
            }
            (To::Owner, Some(_)) => {}
            (To::Owner | To::Relevant, None) => return Err(Error::NoTarget),
            (To::All | To::AllExcept(_) | To::Relevant, _) => {
                match root {
                    Some(root) => self.replicator.viewers(root, &mut chosen),
                    None => chosen.extend((0..self.peers.len()).map(PeerIndex::new)),
                }
                let peer = |index: &PeerIndex| self.peers[*index].as_ref();
                chosen.retain(|index| {
                    peer(index).is_some_and(|peer| peer.takes_broadcasts() && to != To::AllExcept(peer.id))
                });
            }
        }
        self.recipients = chosen;
        Ok(())
    }

    /// Gives the first recipient `shared`, and the others their own bits if there are any.
    fn queue(&mut self, blob: &Outgoing, shared: &Payload, root: Option<ObjectId>, alone: bool) -> Result<(), Error> {
        let key = root.map_or(QueueKey::Channel(blob.channel), QueueKey::Attachments);
        let tick = self.current_tick().next();
        for (at, &index) in self.recipients.iter().enumerate() {
            let Some(peer) = &mut self.peers[index] else { continue };
            let payload = at.checked_sub(1).and_then(|at| self.personal.get(at)).unwrap_or(shared);
            match peer.endpoint.sender.check_room(blob, payload) {
                Ok(()) => {}
                Err(error) if alone => return Err(error),
                Err(_) => {
                    peer.endpoint.connection.close(DisconnectReason::QueueOverflow);
                    continue;
                }
            }
            // An unreliable attachment needs no snapshot: its object's update goes in the same packet.
            if let Some(needed) = blob.target.and_then(|target| self.replicator.address(index, target.object))
                && blob.delivery != Delivery::Unreliable
            {
                peer.endpoint.sender.require_gate(key, needed, &self.config);
            }
            let payload = payload.withhold(|id| self.replicator.may_name(index, id));
            peer.endpoint.sender.push(key, blob, payload, tick, &self.config);
        }
        Ok(())
    }
}
