//! The link between a server and a client in the same process.

use std::fmt;
use std::time::Duration;

use netblob_core::ConnectionId;

use crate::client::Client;
use crate::connection::MAX_PACKET;
use crate::server::Server;

/// Joins a server to a client in the same process: a host who plays, or a single player.
///
/// The client is an ordinary one, and gets the same events as any other. Its connection has no budget and no timeout, and
/// its [scene](Client::scene_time) is one tick behind. [`Server::poll_transmit`], [`Server::writers`] and
/// [`Server::urgent`] pass over that connection, so the link works beside any transport.
///
/// Dropping the link ends nothing. Disconnect either end, and exchange once more.
pub struct LocalLink {
    connection: ConnectionId,
    buffer: Vec<u8>,
}

impl LocalLink {
    /// Opens a connection, and makes its client with the server's protocol and settings. `now` is on the client's clock.
    /// The first [exchange](LocalLink::exchange) completes the handshake.
    pub fn connect(server: &mut Server, now: Duration) -> (Self, Client) {
        let (protocol, config) = server.local_settings();
        let client = Client::new_local(protocol, config, now);
        (Self { connection: server.connect_local(), buffer: vec![0; MAX_PACKET] }, client)
    }

    /// The server's name for the client.
    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    /// Carries packets both ways until neither end has any. Call it after [`Client::tick`] and after [`Server::tick`].
    ///
    /// `now` is on the client's clock, which need not be the server's.
    pub fn exchange(&mut self, server: &mut Server, client: &mut Client, now: Duration) {
        self.exchange_with(server, client, now, |_, _| {});
    }

    /// An exchange that calls `after_packet` for each packet that the client has read.
    pub(crate) fn exchange_with(
        &mut self,
        server: &mut Server,
        client: &mut Client,
        now: Duration,
        mut after_packet: impl FnMut(&mut Client, &[u8]),
    ) {
        client.follow_local_clock(server.clock(), now);
        // A refused packet is counted in the stats, and one that keeps being refused ends the connection with its cause.
        loop {
            while let Some(len) = client.poll_transmit(&mut self.buffer) {
                _ = server.handle_local_packet(self.connection, &self.buffer[..len]);
            }
            let mut is_quiet = true;
            while let Some(len) = server.poll_local_transmit(self.connection, &mut self.buffer) {
                _ = client.handle_packet(now, &self.buffer[..len]);
                after_packet(client, &self.buffer[..len]);
                is_quiet = false;
            }
            if is_quiet {
                return;
            }
        }
    }
}

impl fmt::Debug for LocalLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LocalLink").field(&self.connection).finish()
    }
}
