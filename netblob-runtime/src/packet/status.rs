//! The section in which one end tells the other how their connection stands.

use std::fmt;
use std::time::Duration;

use netblob_core::{BitReader, BitWriter};

use super::codes::{self, Parsed};
use crate::epoch::Epoch;
use crate::error::PacketError;

/// The bytes of a kick's reason that travel, which the smallest packet has room for.
pub(crate) const LONGEST_REASON: usize = 200;

const TIMEOUT_ORDER: u32 = 14;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// From the server, the epoch that has begun. From a client, the one that it is ready for.
    pub(crate) epoch: Epoch,
    /// The server's timeout for this connection, if the game has set one.
    pub(crate) timeout: Option<Duration>,
    /// Why the server's game ends the connection.
    pub(crate) kick: Option<String>,
}

impl Status {
    pub(crate) fn write(&self, w: &mut BitWriter<'_>) {
        w.write_golomb(self.epoch.0, 0);
        codes::write_option(w, self.timeout, |w, timeout| {
            let millis = timeout.as_nanos().div_ceil(1_000_000).min(u32::MAX.into());
            w.write_golomb(millis as u64, TIMEOUT_ORDER);
        });
        codes::write_option(w, self.kick.as_deref(), codes::write_text);
    }

    pub(crate) fn read(r: &mut BitReader<'_>, is_from_server: bool) -> Parsed<Self> {
        let status = Self {
            epoch: Epoch(r.read_golomb(0)?),
            timeout: codes::read_option(r, |r| Ok(Duration::from_millis(codes::read_u32(r, TIMEOUT_ORDER)?.into())))?,
            kick: codes::read_option(r, |r| Ok(codes::read_text(r, &mut [0; 255])?.to_owned()))?,
        };
        if !is_from_server && (status.timeout.is_some() || status.kick.is_some()) {
            return Err(PacketError::Malformed("a client's status has a timeout or a kick"));
        }
        Ok(status)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "epoch {}", self.epoch)?;
        if let Some(timeout) = self.timeout {
            write!(f, ", timeout {timeout:?}")?;
        }
        self.kick.iter().try_for_each(|reason| write!(f, ", kicked: {reason:?}"))
    }
}
