//! Which kinds of client a server takes, and the settings that their connections start with.

use std::sync::Arc;
use std::time::Duration;

use quinn_proto::{Connection, ServerConfig};

use crate::clock::Clock;
use crate::congestion::ControlSwitch;
use crate::error::SetupError;
use crate::framing::{Framing, Native};
use crate::identity::Identity;
use crate::options::ServerOptions;
use crate::session::{self, HANDSHAKE_LIFETIME};
use crate::tls;
#[cfg(feature = "webtransport")]
use crate::{framing::WebTransport, origins::Origins};

/// How long a client's proof of its address holds: for all of a handshake, and the way of its last packet.
const RETRY_TOKEN_LIFETIME: Duration = HANDSHAKE_LIFETIME.saturating_add(Duration::from_secs(10));

pub(super) struct Listener {
    /// What the settings of all connections share.
    pub(super) config: ServerConfig,
    /// `None` if no page may connect.
    #[cfg(feature = "webtransport")]
    origins: Option<Origins>,
}

impl Listener {
    #[cfg_attr(not(feature = "webtransport"), expect(unused_variables))]
    pub(super) fn new(identity: &Identity, options: &ServerOptions, clock: &Clock) -> Result<Self, SetupError> {
        let config = |protocols: &[&[u8]]| {
            let mut config = ServerConfig::with_crypto(identity.crypto(protocols));
            config.retry_token_lifetime(RETRY_TOKEN_LIFETIME).time_source(Arc::new(clock.clone()));
            config
        };
        #[cfg(feature = "webtransport")]
        if !options.origins.is_empty() {
            let origins = Some(Origins::parse(&options.origins)?);
            return Ok(Self { config: config(&[tls::ALPN, WebTransport::ALPN]), origins });
        }
        Ok(Self {
            config: config(&[tls::ALPN]),
            #[cfg(feature = "webtransport")]
            origins: None,
        })
    }

    pub(super) fn takes_browsers(&self) -> bool {
        #[cfg(feature = "webtransport")]
        if self.origins.is_some() {
            return true;
        }
        false
    }

    /// Streams are granted before the handshake says what kind of client this is, so they suit either.
    pub(super) fn connection_config(&self, switch: &ControlSwitch) -> Arc<ServerConfig> {
        let mut transport = session::transport(switch);
        transport.max_concurrent_uni_streams(1u8.into());
        #[cfg(feature = "webtransport")]
        if self.takes_browsers() {
            transport.max_concurrent_uni_streams(WebTransport::ONE_WAY_STREAMS.into());
            transport.max_concurrent_bidi_streams(1u8.into());
        }
        let mut config = self.config.clone();
        config.transport_config(Arc::new(transport));
        Arc::new(config)
    }

    /// The framing that a finished handshake has agreed on.
    #[cfg_attr(not(feature = "webtransport"), expect(unused_variables))]
    pub(super) fn framing(&self, connection: &Connection) -> Box<dyn Framing> {
        #[cfg(feature = "webtransport")]
        if let Some(origins) = &self.origins
            && let Some(handshake) = connection.crypto_session().handshake_data()
            && let Some(handshake) = handshake.downcast_ref::<quinn_proto::crypto::rustls::HandshakeData>()
            && handshake.protocol.as_deref() == Some(WebTransport::ALPN)
        {
            return Box::new(WebTransport::new(origins.clone()));
        }
        Box::new(Native::default())
    }
}
