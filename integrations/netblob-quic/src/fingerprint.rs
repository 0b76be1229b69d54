//! A certificate's fingerprint, and its form as text.

use std::fmt;
use std::str::FromStr;

use rustls::pki_types::CertificateDer;

use crate::tls;

/// The SHA-256 hash of a server's certificate. It is no secret, but clients must get it by a way that they trust.
///
/// It prints as 64 hexadecimal digits, and parses from those in either case, with or without colons and spaces.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

/// The text is not a [`Fingerprint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a fingerprint is 64 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseFingerprintError;

impl Fingerprint {
    pub(crate) fn of(certificate: &CertificateDer<'_>) -> Self {
        Self(tls::sha256(certificate))
    }
}

impl FromStr for Fingerprint {
    type Err = ParseFingerprintError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.replace(|c: char| c == ':' || c.is_whitespace(), "");
        hex::FromHex::from_hex(digits).map(Self).map_err(|_| ParseFingerprintError)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}
