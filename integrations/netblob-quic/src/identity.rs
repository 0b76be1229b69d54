//! How a server proves who it is.

use std::fmt;
use std::sync::Arc;

use quinn_proto::crypto::rustls::QuicServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::error::SetupError;
use crate::fingerprint::Fingerprint;
use crate::tls;

/// A server's certificate chain and private key.
#[derive(Clone)]
pub struct Identity {
    tls: Arc<rustls::ServerConfig>,
    fingerprint: Fingerprint,
}

impl Identity {
    /// A new key and certificate, for development and for games that players host. Clients pin its
    /// [fingerprint](Identity::fingerprint).
    ///
    /// # Errors
    /// If the system gives no random numbers.
    pub fn self_signed() -> Result<Self, SetupError> {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]);
        let made = made.map_err(|error| SetupError::Key(error.to_string()))?;
        Self::new(vec![made.cert.into()], made.signing_key.into())
    }

    /// Like [`Identity::self_signed`], with a certificate that browsers can pin as well. They take only one that is
    /// valid for at most two weeks, so a server has to start again with a new one within 13 days.
    ///
    /// # Errors
    /// If the system gives no random numbers.
    #[cfg(feature = "webtransport")]
    pub fn self_signed_for_browsers() -> Result<Self, SetupError> {
        use std::time::{Duration, SystemTime};

        let make = || {
            let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
            let mut params = rcgen::CertificateParams::new(["localhost".to_owned()])?;
            // It starts early for players whose clocks are behind.
            params.not_before = (SystemTime::now() - Duration::from_hours(23)).into();
            params.not_after = (SystemTime::now() + Duration::from_hours(13 * 24)).into();
            Ok((params.self_signed(&key)?, key))
        };
        let (certificate, key) = make().map_err(|error: rcgen::Error| SetupError::Key(error.to_string()))?;
        Self::new(vec![certificate.into()], key.into())
    }

    /// Reads the contents of two PEM files: the chain, with the server's own certificate first, and its private key.
    ///
    /// # Errors
    /// If either is missing or unreadable, or the key is not the certificate's.
    pub fn from_pem(chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Result<Self, SetupError> {
        let chain = tls::certificates(chain.as_ref())?;
        let key = PrivateKeyDer::from_pem_slice(tls::without_bom(key.as_ref())).map_err(|error| match error {
            pem::Error::NoItemsFound => SetupError::Key("there is no unencrypted `PRIVATE KEY` section".into()),
            other => SetupError::Key(other.to_string()),
        })?;
        Self::new(chain, key)
    }

    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self, SetupError> {
        let fingerprint = Fingerprint::of(&chain[0]);
        let builder = rustls::ServerConfig::builder_with_provider(tls::provider());
        let builder = builder.with_protocol_versions(tls::VERSIONS).expect(tls::SUPPORTED).with_no_client_auth();
        let mut config = builder.with_single_cert(chain, key).map_err(|error| match error {
            rustls::Error::InvalidCertificate(error) => SetupError::Certificate(error.to_string()),
            rustls::Error::InconsistentKeys(_) => SetupError::Key("it is not the first certificate's key".into()),
            other => SetupError::Key(other.to_string()),
        })?;
        // Clients keep nothing between connections, so tickets would be wasted.
        config.send_tls13_tickets = 0;
        Ok(Self { tls: Arc::new(config), fingerprint })
    }

    /// The TLS settings of a server that offers these application protocols.
    pub(crate) fn crypto(&self, protocols: &[&[u8]]) -> Arc<QuicServerConfig> {
        let mut config = rustls::ServerConfig::clone(&self.tls);
        config.alpn_protocols = protocols.iter().map(|protocol| protocol.to_vec()).collect();
        Arc::new(config.try_into().expect(tls::SUPPORTED))
    }

    /// The fingerprint of the server's own certificate, for [`Trust::fingerprint`](crate::Trust::fingerprint).
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("fingerprint", &self.fingerprint).finish_non_exhaustive()
    }
}
