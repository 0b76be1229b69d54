//! The packet that ends a connection.

use super::handshake::VERSION;
use crate::error::{DisconnectReason, PacketError};
use crate::packet::codes::Parsed;

pub(super) const FAREWELL: u8 = 0x42;

/// Causes that mean the same at both ends. Their codes start at 2.
const SHARED: [DisconnectReason; 10] = [
    DisconnectReason::TimedOut,
    DisconnectReason::Unacknowledged,
    DisconnectReason::SchemaMismatch { types: Vec::new() },
    DisconnectReason::LimitMismatch,
    DisconnectReason::QueueOverflow,
    DisconnectReason::ObjectTooLarge,
    DisconnectReason::TooManyObjects,
    DisconnectReason::EventsNotPolled,
    DisconnectReason::NotTicked,
    DisconnectReason::HeldTooLong,
];

pub(super) fn write(reason: &DisconnectReason) -> [u8; 3] {
    let shared = SHARED.iter().position(|other| std::mem::discriminant(other) == std::mem::discriminant(reason));
    let blames_peer = matches!(reason, DisconnectReason::Violation(_) | DisconnectReason::Undecodable { .. });
    let cause = shared.map_or(blames_peer.into(), |at| at as u8 + 2);
    [FAREWELL, VERSION, cause]
}

pub(super) fn read(packet: &[u8]) -> Parsed<DisconnectReason> {
    Ok(match *packet {
        [_, VERSION, 1] => DisconnectReason::Rejected,
        [_, VERSION, cause] => {
            let shared = cause.checked_sub(2).and_then(|at| SHARED.into_iter().nth(at.into()));
            shared.unwrap_or(DisconnectReason::ClosedByPeer)
        }
        [_, theirs, _] => DisconnectReason::VersionMismatch { ours: VERSION, theirs },
        _ => return Err(PacketError::Malformed("a farewell has three bytes")),
    })
}
