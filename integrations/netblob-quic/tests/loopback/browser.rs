//! What a browser does on the wire, one step at a time, so that a test can leave a step out or get it wrong.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use netblob::Client;
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{
    ClientConfig, Connection, ConnectionError, ConnectionHandle, DatagramEvent, Dir, Endpoint, Event, StreamId,
};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use web_transport_proto::http::header::ORIGIN;
use web_transport_proto::{Capsule, ConnectRequest, ConnectResponse, Frame, Settings, StreamUni, VarInt};

use crate::harness::{GAME, config};

pub(crate) struct Browser {
    socket: UdpSocket,
    endpoint: Endpoint,
    handle: ConnectionHandle,
    pub(crate) connection: Connection,
    pub(crate) client: Client,
    pub(crate) lost: Option<ConnectionError>,
    pub(crate) request: Option<StreamId>,
    /// What the server has written on the request's stream.
    response: Vec<u8>,
    start: Instant,
}

impl Browser {
    pub(crate) fn new(server: SocketAddr, certificate: CertificateDer<'static>) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(certificate).unwrap();
        #[allow(deprecated, reason = "ring is there with either feature")]
        let tls = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let mut tls =
            tls.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
        tls.alpn_protocols = vec![b"h3".to_vec()];
        let quic = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));

        let (mut endpoint, start) = (Endpoint::new(Arc::default(), None, false, None), Instant::now());
        let (handle, connection) = endpoint.connect(start, quic, server, "localhost").unwrap();
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let client = Client::new(&GAME, config(), Duration::ZERO);
        Self { socket, endpoint, handle, connection, client, lost: None, request: None, response: Vec::new(), start }
    }

    pub(crate) fn step(&mut self) {
        let (now, mut datagram, mut buffer) = (Instant::now(), [0; 2048], Vec::new());
        while let Ok((len, from)) = self.socket.recv_from(&mut datagram) {
            let event = self.endpoint.handle(now, from, None, None, datagram[..len].into(), &mut buffer);
            if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                self.connection.handle_event(event);
            }
        }
        self.connection.handle_timeout(now);
        while let Some(event) = self.connection.poll_endpoint_events() {
            self.endpoint.handle_event(self.handle, event).into_iter().for_each(|it| self.connection.handle_event(it));
        }
        while let Some(event) = self.connection.poll() {
            if let Event::ConnectionLost { reason } = event {
                self.lost = Some(reason);
            }
        }
        if let Some(request) = self.request {
            self.read_response(request);
            self.play(now - self.start);
        }
        buffer.clear();
        while let Some(transmit) = self.connection.poll_transmit(now, 1, &mut buffer) {
            self.socket.send_to(&buffer[..transmit.size], transmit.destination).unwrap();
            buffer.clear();
        }
    }

    fn read_response(&mut self, request: StreamId) {
        if let Ok(mut chunks) = self.connection.recv_stream(request).read(true) {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.response.extend(chunk.bytes);
            }
        }
    }

    /// The session is the first, so its datagrams start with a zero.
    fn play(&mut self, now: Duration) {
        while let Some(datagram) = self.connection.datagrams().recv() {
            self.client.handle_packet(now, datagram.strip_prefix(&[0]).unwrap()).unwrap();
        }
        self.client.tick(now);
        let mut datagram = [0; 1100];
        while let Some(len) = self.client.poll_transmit(&mut datagram[1..]) {
            self.connection.datagrams().send(datagram[..=len].to_vec().into(), true).unwrap();
        }
    }

    pub(crate) fn write(&mut self, direction: Dir, bytes: &[u8]) -> StreamId {
        let stream = self.connection.streams().open(direction).unwrap();
        assert_eq!(self.connection.send_stream(stream).write(bytes), Ok(bytes.len()));
        stream
    }

    pub(crate) fn request_session(&mut self, origin: Option<&str>) {
        let (mut settings, mut bytes) = (Settings::default(), Vec::new());
        settings.enable_webtransport(1);
        settings.encode(&mut bytes);
        self.write(Dir::Uni, &bytes);

        let mut request = ConnectRequest::new(url::Url::parse("https://localhost/").unwrap());
        request.headers.extend(origin.map(|origin| (ORIGIN, origin.parse().unwrap())));
        bytes.clear();
        request.encode(&mut bytes).unwrap();
        self.request = Some(self.write(Dir::Bi, &bytes));
    }

    /// Opens a stream of the session, for the token.
    pub(crate) fn open_stream(&mut self) -> StreamId {
        let mut header = Vec::new();
        StreamUni::WEBTRANSPORT.encode(&mut header);
        VarInt::from_u32(0).encode(&mut header);
        self.write(Dir::Uni, &header)
    }

    /// The code and the reason with which the server has closed the session.
    pub(crate) fn goodbye(&self) -> Option<(u32, String)> {
        let mut bytes = self.response.as_slice();
        ConnectResponse::decode(&mut bytes).ok()?;
        match Capsule::decode(&mut Frame::read(&mut bytes).ok()?.1).ok()? {
            Capsule::CloseWebTransportSession { code, reason } => Some((code, reason)),
            other => panic!("{other:?} is no goodbye"),
        }
    }
}
