//! What both ends' TLS settings share.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
#[cfg(feature = "aws-lc-rs")]
use rustls::crypto::aws_lc_rs as backend;
#[cfg(not(feature = "aws-lc-rs"))]
use rustls::crypto::ring as backend;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::error::SetupError;

/// Names the exchange of the token and the close codes. netblob's own handshake carries its wire version.
pub(crate) const ALPN: &[u8] = b"netblob/1";

pub(crate) const VERSIONS: &[&rustls::SupportedProtocolVersion] = &[&rustls::version::TLS13];

/// Why building on [`provider`] cannot fail.
pub(crate) const SUPPORTED: &str = "both providers have TLS 1.3 and the cipher suite that QUIC starts with";

/// Named here, so that a game may install any default provider for its other uses of rustls.
#[cfg_attr(not(feature = "aws-lc-rs"), allow(deprecated, reason = "the game chose ring, for all that it lacks"))]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(backend::default_provider())
}

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    let suite = backend::cipher_suite::TLS13_AES_128_GCM_SHA256.tls13().expect(SUPPORTED);
    suite.common.hash_provider.hash(bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// Windows editors put a byte order mark before the first `BEGIN` line, which would hide that section.
pub(crate) fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

/// At least one certificate.
pub(crate) fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    match CertificateDer::pem_slice_iter(without_bom(pem)).collect::<Result<Vec<_>, _>>() {
        Ok(found) if found.is_empty() => Err(SetupError::Certificate("there is no `BEGIN CERTIFICATE` line".into())),
        found => found.map_err(|error| SetupError::Certificate(error.to_string())),
    }
}
