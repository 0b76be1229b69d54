//! The way from a player to the host.

use std::time::Duration;

use netblob::Client;
use netblob::sim::Faults;

use crate::Error;

/// The faults that the player has added to the link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weather {
    /// The share of datagrams lost in each direction, in percent.
    pub loss: u8,
    /// What is added to the round trip.
    pub delay: Duration,
}

/// Carries a guest's packets: over QUIC, over a page's WebTransport, or in memory. It is all that they differ in.
pub trait Transport {
    /// Gives the client the packets that have arrived.
    ///
    /// # Errors
    /// Once, if the transport ends the connection.
    fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), Error>;

    /// Sends what the client has to say.
    fn send(&mut self, now: Duration, client: &mut Client);

    /// Puts faults on the link, and says whether it is one that can have any.
    fn set_faults(&mut self, faults: Faults) -> bool;

    /// The bytes that have come from the host with the transport's overhead, where that is known.
    fn wire_bytes_received(&self) -> Option<u64> {
        None
    }
}

#[cfg(feature = "native")]
impl Transport for netblob_quic::QuicClient {
    fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), Error> {
        Ok(self.receive(now, client)?)
    }

    fn send(&mut self, _: Duration, client: &mut Client) {
        self.send(client);
    }

    fn set_faults(&mut self, faults: Faults) -> bool {
        self.set_faults(faults);
        true
    }

    fn wire_bytes_received(&self) -> Option<u64> {
        Some(self.wire_stats().bytes_received)
    }
}
