//! The UDP port by which guests reach a game.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use netblob_quic::{Fingerprint, Identity, QuicServer, ServerOptions};

use crate::Error;

const MAX_PLAYERS: usize = 16;

/// A socket for a [`Host`](super::Host), with a new self-signed certificate.
#[derive(Debug)]
pub struct Door {
    quic: QuicServer,
    fingerprint: Fingerprint,
}

impl Door {
    /// Listens for native guests, and for pages from these origins.
    pub fn open(address: SocketAddr, origins: &[String]) -> Result<Self, Error> {
        let identity = Identity::self_signed_for_browsers()?;
        let options = ServerOptions::default().max_clients(MAX_PLAYERS).allow_origins(origins);
        Ok(Self { quic: QuicServer::bind(address, &identity, options)?, fingerprint: identity.fingerprint() })
    }

    /// Where this machine reaches it. One that listens everywhere is reached on loopback.
    pub fn address(&self) -> SocketAddr {
        let address = self.quic.local_addr();
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
            _ => address,
        }
    }

    /// What guests pin.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The options with which the window joins.
    pub fn invitation(&self) -> String {
        let address = match self.quic.local_addr() {
            any if any.ip().is_unspecified() => format!("THIS_MACHINE:{}", any.port()),
            one => one.to_string(),
        };
        format!("--join {address} --fingerprint {}", self.fingerprint)
    }

    pub(super) fn into_quic(self) -> QuicServer {
        self.quic
    }
}
