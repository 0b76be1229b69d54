//! How a page checks a server.

use crate::error::SetupError;

/// Which server a client believes. There is no way to skip the check.
#[derive(Clone, Debug)]
pub struct Trust {
    pub(crate) fingerprint: Option<[u8; 32]>,
}

impl Trust {
    /// Believes the holder of one certificate's key. The text is the server's fingerprint as netblob-quic prints it,
    /// in either case, with or without colons and spaces.
    ///
    /// Browsers pin only a current ECDSA certificate that lasts at most 14 days, such as that of
    /// `Identity::self_signed_for_browsers`.
    ///
    /// # Errors
    /// If the text is not 64 hexadecimal digits.
    pub fn fingerprint(text: &str) -> Result<Self, SetupError> {
        let digits: Vec<u8> = text.bytes().filter(|&byte| byte != b':' && !byte.is_ascii_whitespace()).collect();
        let fingerprint = hex::FromHex::from_hex(digits).map_err(|_| SetupError::Fingerprint)?;
        Ok(Self { fingerprint: Some(fingerprint) })
    }

    /// Believes a current certificate for the address's host from a public authority that the browser knows.
    pub fn public_roots() -> Self {
        Self { fingerprint: None }
    }
}
