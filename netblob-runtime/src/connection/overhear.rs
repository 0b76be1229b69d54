//! A connection that only listens to one side of another, for the traffic tools.

use std::ops::Range;

use super::{Connection, SEQUENCE_BITS, farewell, handshake};

impl Connection {
    /// The bits of a data packet before its acknowledgement.
    pub(crate) const HEADER_BITS: usize = 1 + SEQUENCE_BITS as usize;

    /// The ranges that the packet just opened acknowledges. Having sent nothing itself, the listener believes them.
    pub(crate) fn overhear_ack(&mut self) -> &[Range<u64>] {
        if let Some(newest) = self.ack.ranges.first() {
            self.next_sequence = self.next_sequence.max(newest.end);
        }
        &self.ack.ranges
    }

    /// What a packet says, if it is a sound hello or farewell.
    pub(crate) fn overhear_control(packet: &[u8]) -> Option<String> {
        match packet {
            [handshake::HELLO, handshake::VERSION, rest @ ..] => handshake::describe(rest).ok(),
            [handshake::HELLO, version, ..] => Some(format!("hello of version {version}")),
            [farewell::FAREWELL, ..] => Some(format!("farewell: {}", farewell::read(packet).ok()?)),
            _ => None,
        }
    }
}
