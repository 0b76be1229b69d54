//! What the server tells the game.

use netblob_core::ConnectionId;

use crate::blob::Blob;
use crate::epoch::Epoch;
use crate::error::DisconnectReason;
use crate::replication::Finding;

/// What [`Server::poll_event`](crate::Server::poll_event) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client has completed the handshake.
    #[non_exhaustive]
    Connected {
        /// Its connection.
        connection: ConnectionId,
    },
    /// A connection has ended. Every one that was opened gives this once, whether or not it was ever `Connected`.
    #[non_exhaustive]
    Disconnected {
        /// The connection, whose ID is now stale but for [`owned`](crate::Server::owned) and
        /// [`hand_over`](crate::Server::hand_over).
        connection: ConnectionId,
        /// Why it ended.
        reason: DisconnectReason,
    },
    /// A client sent a blob.
    #[non_exhaustive]
    Blob {
        /// The client.
        sender: ConnectionId,
        /// The blob.
        blob: Blob,
    },
    /// The [audit](crate::Config::audit) found a mistake.
    Finding(Finding),
    /// A client has [answered](crate::Client::ready) its newest [resync](crate::Server::resync).
    #[non_exhaustive]
    Ready {
        /// Its connection.
        connection: ConnectionId,
        /// The epoch that it is ready for.
        epoch: Epoch,
    },
}
