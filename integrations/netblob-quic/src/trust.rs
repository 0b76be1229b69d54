//! How a client checks a server.

use std::fmt;
use std::sync::Arc;

use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{TransportError, TransportErrorCode};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WantsClientCert};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore,
    SignatureScheme, WantsVerifier,
};

use crate::error::SetupError;
use crate::fingerprint::Fingerprint;
use crate::tls;

/// Which server a client believes. There is no way to skip the check.
#[derive(Clone)]
pub struct Trust {
    pub(crate) crypto: Arc<QuicClientConfig>,
    /// `None` where the name plays no part.
    pub(crate) server_name: Option<String>,
}

impl Trust {
    /// Believes the holder of one certificate's key, whatever the certificate's names and dates.
    pub fn fingerprint(fingerprint: Fingerprint) -> Self {
        let pin = Pin { fingerprint, algorithms: tls::provider().signature_verification_algorithms };
        Self::new(builder().dangerous().with_custom_certificate_verifier(Arc::new(pin)), None)
    }

    /// Believes a current certificate for `server_name` from one of the public authorities on Mozilla's list.
    ///
    /// # Errors
    /// If the name is neither a host name nor an IP address.
    pub fn public_roots(server_name: &str) -> Result<Self, SetupError> {
        Self::rooted(server_name, RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() })
    }

    /// Believes a current certificate for `server_name` from one of the authorities in the contents of a PEM file.
    ///
    /// # Errors
    /// If the name is neither a host name nor an IP address, or the roots are missing or unreadable.
    pub fn roots(server_name: &str, pem: impl AsRef<[u8]>) -> Result<Self, SetupError> {
        let mut roots = RootCertStore::empty();
        for root in tls::certificates(pem.as_ref())? {
            roots.add(root).map_err(|error| SetupError::Certificate(error.to_string()))?;
        }
        Self::rooted(server_name, roots)
    }

    fn rooted(server_name: &str, roots: RootCertStore) -> Result<Self, SetupError> {
        ServerName::try_from(server_name).map_err(|_| SetupError::ServerName(server_name.into()))?;
        Ok(Self::new(builder().with_root_certificates(roots), Some(server_name.into())))
    }

    fn new(builder: ConfigBuilder<ClientConfig, WantsClientCert>, server_name: Option<String>) -> Self {
        let mut config = builder.with_no_client_auth();
        config.alpn_protocols = vec![tls::ALPN.to_vec()];
        config.resumption = Resumption::disabled();
        Self { crypto: Arc::new(config.try_into().expect(tls::SUPPORTED)), server_name }
    }
}

impl fmt::Debug for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trust").field("server_name", &self.server_name).finish_non_exhaustive()
    }
}

fn builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(tls::provider()).with_protocol_versions(tls::VERSIONS).expect(tls::SUPPORTED)
}

/// A certificate is public, so the handshake's signature is still checked: it proves that the server has the key.
#[derive(Debug)]
struct Pin {
    fingerprint: Fingerprint,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let pinned = Fingerprint::of(certificate) == self.fingerprint;
        pinned.then(ServerCertVerified::assertion).ok_or(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// What was wrong with the certificate, if that is why the client broke off the handshake.
pub(crate) fn objection(error: &TransportError) -> Option<String> {
    let is = |alert: AlertDescription| error.code == TransportErrorCode::crypto(alert.into());
    // rustls gives this alert only for a verifier's own verdict, which is `Pin`'s.
    if is(AlertDescription::AccessDenied) {
        return Some("its certificate has another fingerprint".into());
    }
    let alerts = [
        AlertDescription::BadCertificate,
        AlertDescription::UnsupportedCertificate,
        AlertDescription::CertificateRevoked,
        AlertDescription::CertificateExpired,
        AlertDescription::CertificateUnknown,
        AlertDescription::UnknownCA,
        AlertDescription::DecryptError,
    ];
    alerts.into_iter().any(is).then(|| error.reason.clone())
}
