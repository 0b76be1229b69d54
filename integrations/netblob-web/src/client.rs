//! The browser's end of the transport.

use std::fmt;
use std::time::Duration;

use netblob::sim::{Faults, Link};
use netblob::{Client, DisconnectReason};

use crate::MAX_TOKEN;
use crate::error::{ConnectionError, SetupError};
use crate::session::{self, Session};
use crate::trust::Trust;

/// No path of the internet takes more, whatever a browser says.
const LARGEST_PACKET: usize = 1400;

/// The codes with which a netblob-quic server closes a session.
mod goodbye {
    pub(super) const CLOSED: u32 = 0;
    pub(super) const REFUSED: u32 = 1;
    pub(super) const FULL: u32 = 2;
    pub(super) const UNANSWERED: u32 = 3;
    pub(super) const FOREIGN_ORIGIN: u32 = 5;
}

struct Simulation {
    inbound: Box<dyn BadLink>,
    outbound: Box<dyn BadLink>,
}

/// The simulator's [`Link`]. Behind a trait, it is left out of the download of a page that sets no faults.
trait BadLink {
    fn set_faults(&mut self, faults: Faults);
    fn send(&mut self, now: Duration, packet: Vec<u8>);
    fn poll(&mut self, now: Duration) -> Option<Vec<u8>>;
}

impl BadLink for Link<Vec<u8>> {
    fn set_faults(&mut self, faults: Faults) {
        self.set_faults(faults);
    }

    fn send(&mut self, now: Duration, packet: Vec<u8>) {
        self.send(now, packet);
    }

    fn poll(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.poll(now)
    }
}

/// Carries one [`Client`]'s packets. To connect again, make a new one of each.
///
/// In each frame, call [`WebClient::receive`] before the client's events are polled, and [`WebClient::send`] after its
/// tick. In between, the newest 512 packets are kept.
pub struct WebClient {
    session: Session,
    /// The time of the last `receive`.
    now: Duration,
    simulation: Option<Simulation>,
}

impl WebClient {
    /// Starts connecting to `server`, which is a host, a colon and a UDP port.
    ///
    /// The token is for the server's game to judge, and is sent once the server is verified.
    /// [`ClientEvent::Connected`](netblob::ClientEvent::Connected) follows once it is accepted.
    ///
    /// # Errors
    /// If this page cannot use WebTransport, the address is malformed, or the token is over [`MAX_TOKEN`].
    pub fn connect(server: &str, trust: &Trust, token: impl AsRef<[u8]>) -> Result<Self, SetupError> {
        let token = token.as_ref();
        if token.len() > MAX_TOKEN {
            return Err(SetupError::TokenTooLong(token.len()));
        } else if !session::is_secure_page() {
            return Err(SetupError::InsecurePage);
        } else if !session::has_web_transport() {
            return Err(SetupError::Unsupported);
        } else if server.contains('/') {
            return Err(SetupError::Address("it has a scheme or a path".into()));
        }
        let session = Session::new(&format!("https://{server}/"), trust.fingerprint.map(Vec::from), token.to_vec());
        let session = session.map_err(|error| SetupError::Address(error.message()))?;
        Ok(Self { session, now: Duration::ZERO, simulation: None })
    }

    /// Gives the client the packets that have arrived. `now` is on the clock of [`Client::tick`].
    ///
    /// # Errors
    /// Once, if the transport ends the connection. The client gives its `Disconnected` event as well. An end that
    /// netblob can name itself, such as a timeout or the server's shutdown, is only that event.
    pub fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), ConnectionError> {
        self.now = now;
        self.release_due();
        while let Some(packet) = self.next_packet() {
            // The client counts a packet that it refuses, and disconnects if it must.
            let _ = client.handle_packet(now, &packet);
        }
        if !self.session.has_ended() || client.disconnect_reason().is_some() {
            return Ok(());
        }
        let (code, words) = (self.session.close_code(), self.session.words());
        client.transport_ended(if code.is_some() {
            DisconnectReason::ClosedByPeer
        } else {
            DisconnectReason::Transport
        });
        Err(match code {
            Some(goodbye::CLOSED) => return Ok(()),
            Some(goodbye::REFUSED) => ConnectionError::Refused(words),
            Some(goodbye::FULL) => ConnectionError::ServerFull,
            Some(goodbye::UNANSWERED) => ConnectionError::Unanswered,
            Some(goodbye::FOREIGN_ORIGIN) => ConnectionError::ForeignOrigin(session::page_origin()),
            None if !self.session.was_opened() => ConnectionError::Handshake(words),
            _ => ConnectionError::Lost(words),
        })
    }

    fn next_packet(&mut self) -> Option<Vec<u8>> {
        let Some(Simulation { inbound, .. }) = &mut self.simulation else { return self.session.poll() };
        while let Some(packet) = self.session.poll() {
            inbound.send(self.now, packet);
        }
        // A real link would deliver the server's last packets before its close.
        inbound.poll(if self.session.has_ended() { Duration::MAX } else { self.now })
    }

    /// Sends what the client has to say. It may also be called between ticks, for urgent blobs.
    pub fn send(&mut self, client: &mut Client) {
        let mut buffer = [0; LARGEST_PACKET];
        while let room @ 1.. = self.session.room().min(LARGEST_PACKET)
            && let Some(len) = client.poll_transmit(&mut buffer[..room])
        {
            match &mut self.simulation {
                None => self.session.send(&buffer[..len]),
                Some(Simulation { outbound, .. }) => outbound.send(self.now, buffer[..len].to_vec()),
            }
        }
        self.release_due();
        if client.disconnect_reason().is_some() {
            self.session.close();
        }
    }

    fn release_due(&mut self) {
        let Some(Simulation { outbound, .. }) = &mut self.simulation else { return };
        while let Some(packet) = outbound.poll(self.now) {
            if packet.len() <= self.session.room() {
                self.session.send(&packet);
            }
        }
    }

    /// Disconnects the client and tells the server. It returns at once.
    pub fn shutdown(mut self, client: &mut Client) {
        client.disconnect();
        self.send(client);
    }

    /// Puts a simulated bad link between the client and the browser, with these faults in each direction.
    pub fn set_faults(&mut self, faults: Faults) {
        let link = |seed| Box::new(Link::new(faults, seed));
        let Simulation { inbound, outbound } =
            self.simulation.get_or_insert_with(|| Simulation { inbound: link(1), outbound: link(2) });
        inbound.set_faults(faults);
        outbound.set_faults(faults);
    }
}

impl Drop for WebClient {
    fn drop(&mut self) {
        self.session.close();
    }
}

impl fmt::Debug for WebClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebClient").field("has_ended", &self.session.has_ended()).finish_non_exhaustive()
    }
}
