//! A released end and one of today's refuse each other, and both games are told why. `.ci/released` runs this.

use std::time::Duration;

/// Lets a client of one crate call a server of another. Gives `(ours, theirs)` as the client and the server report them.
macro_rules! meet {
    ($client:ident, $server:ident) => {{
        const CLIENT: $client::Protocol = $client::protocol! { blobs: [], objects: [] };
        const SERVER: $server::Protocol = $server::protocol! { blobs: [], objects: [] };
        let mut client = $client::Client::new(&CLIENT, $client::Config::default(), Duration::ZERO);
        let mut server = $server::Server::new(&SERVER, $server::Config::default());
        let id = server.connect(Duration::ZERO);
        let mut buffer = [0; 1200];
        for tick in 1..=5 {
            let now = Duration::from_millis(20 * tick);
            client.tick(now);
            while let Some(len) = client.poll_transmit(&mut buffer) {
                server.handle_packet(now, id, &buffer[..len]).unwrap();
            }
            server.tick(now);
            while let Some(len) = server.poll_transmit(id, &mut buffer) {
                client.handle_packet(now, &buffer[..len]).unwrap();
            }
        }
        let at_client = match client.poll_event() {
            Some($client::ClientEvent::Disconnected { reason, .. }) => versions!($client, reason),
            other => panic!("the client got {other:?}"),
        };
        let at_server = match server.poll_event() {
            Some($server::ServerEvent::Disconnected { reason, .. }) => versions!($server, reason),
            other => panic!("the server got {other:?}"),
        };
        [at_client, at_server]
    }};
}

macro_rules! versions {
    ($end:ident, $reason:expr) => {
        match $reason {
            $end::DisconnectReason::VersionMismatch { ours, theirs, .. } => (ours, theirs),
            other => panic!("the connection ended with {other:?}"),
        }
    };
}

#[test]
fn a_released_client_and_todays_server_both_get_a_version_mismatch() {
    assert_eq!(meet!(released_netblob, netblob), [(1, 2), (2, 1)]);
}

#[test]
fn todays_client_and_a_released_server_both_get_a_version_mismatch() {
    assert_eq!(meet!(netblob, released_netblob), [(2, 1), (1, 2)]);
}
