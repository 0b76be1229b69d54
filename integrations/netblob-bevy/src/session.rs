//! Between netblob's packets and an aeronet session.

use aeronet_io::Session;
use aeronet_io::bytes::Bytes;
use aeronet_io::connection::DisconnectReason as IoReason;
use bevy_ecs::prelude::*;
use netblob::{DisconnectReason, PACKET_SIZE, PacketError};

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EndReason {
    /// netblob ended it, on either side.
    #[error(transparent)]
    Protocol(DisconnectReason),
    /// The session closed first, or never opened. The text is the transport's, and may come from the peer.
    #[error("the session closed: {0:?}")]
    Session(String),
}

impl EndReason {
    pub(crate) fn of_session(reason: &IoReason) -> Self {
        Self::Session(match reason {
            IoReason::ByUser(text) | IoReason::ByPeer(text) => text.clone(),
            IoReason::ByError(error) => error.to_string().lines().next().unwrap_or_default().to_owned(),
        })
    }

    /// netblob's own reason says more than the session's, unless it only blames the transport.
    pub(crate) fn of_connection(own: DisconnectReason, session: Option<Self>) -> Self {
        session.filter(|_| own == DisconnectReason::Transport).unwrap_or(Self::Protocol(own))
    }

    pub(crate) fn removed() -> Self {
        Self::Session("its entity or link was removed".to_owned())
    }

    /// What a session is closed with. It is short, as a WebSocket's closing frame holds only 123 bytes.
    pub(crate) fn farewell(&self) -> String {
        let mut text = self.to_string();
        text.truncate(text.floor_char_boundary(120));
        text
    }
}

/// On a session whose transport is this crate's own, and has no aeronet `Session`.
#[derive(Component, Default)]
pub(crate) struct OwnTransport;

/// A session that can carry packets.
pub(crate) type Open = Or<(With<Session>, With<OwnTransport>)>;

/// Hands over every packet that has arrived. The connection's counters keep track of those that are refused.
pub(crate) fn drain(session: &mut Session, mut handle: impl FnMut(&[u8]) -> Result<(), PacketError>) {
    for packet in session.recv.drain(..) {
        if let Err(error) = handle(&packet.payload) {
            log::debug!("refused a packet: {error}");
        }
    }
}

/// Queues every packet that `write` gives, at the session's size of the moment.
pub(crate) fn fill(session: &mut Session, mut write: impl FnMut(&mut [u8]) -> Option<usize>) {
    let mut buffer = [0; PACKET_SIZE];
    let buffer = &mut buffer[..session.mtu().min(PACKET_SIZE)];
    while let Some(len) = write(buffer) {
        session.send.push(Bytes::copy_from_slice(&buffer[..len]));
    }
}
