//! Packets as text.

use std::fmt::{self, Write};

use netblob_core::Protocol;

use super::listener::Listener;
use super::span::{Payer, Purpose};
use crate::config::{Config, Side};
use crate::registry::Registry;

/// Spells out the packets of one direction of one connection, field by field.
///
/// Packets build on earlier ones, so it has to see them from the first: either all that are sent, or all that arrive.
pub struct Inspector {
    registry: Registry,
    listener: Listener,
}

impl Inspector {
    /// For the packets that a server sends to one client. Give it the protocol and the settings that they use.
    pub fn of_server(protocol: &Protocol, config: Config) -> Self {
        Self::new(Side::Server, protocol, config)
    }

    /// For the packets that a client sends.
    pub fn of_client(protocol: &Protocol, config: Config) -> Self {
        Self::new(Side::Client, protocol, config)
    }

    fn new(sender: Side, protocol: &Protocol, config: Config) -> Self {
        let registry = Registry::new(protocol);
        Self { listener: Listener::new(sender, &config, &registry), registry }
    }

    /// Reads the next packet, and gives a line for each thing in it, with its bits. The text is for people, and may change.
    ///
    /// A packet that the receiver would refuse or ignore is read as far as it can be, and the last line gives the cause.
    /// What a packet's last part completes is spelled out too, with its bits in brackets.
    pub fn dump(&mut self, packet: &[u8]) -> String {
        let mut text = format!("packet of {} bytes\n", packet.len());
        for span in self.listener.hear(packet, true, &self.registry) {
            let bits = if span.assembled.is_some() { format!("({})", span.bits) } else { format!("{} ", span.bits) };
            let outermost = span.payer == Payer::Packets || matches!(span.purpose, Purpose::Header | Purpose::Despawn);
            _ = writeln!(text, "{bits:>8} {}{}", if outermost { "" } else { "  " }, span.text);
        }
        text
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}
