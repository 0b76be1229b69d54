//! A server and a client in one process, over UDP. The server moves a player and says hello.
//!
//! examples/lobby has a server for several clients.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use netblob::{Client, ClientEvent, Config, NetBlob, PACKET_SIZE, Protocol, Replicated, Server, To};

#[derive(Replicated, Debug)]
struct Player {
    #[net(step = 0.01)]
    position: [f32; 2],
    #[net(range = 0..=100)]
    health: u8,
}

#[derive(NetBlob)]
struct Chat(#[net(max_len = 200)] String);

const GAME: Protocol = netblob::protocol! { blobs: [Chat], objects: [Player] };

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (server_socket, client_socket) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    for (socket, peer) in [(&server_socket, &client_socket), (&client_socket, &server_socket)] {
        socket.connect(peer.local_addr()?)?;
        socket.set_nonblocking(true)?;
    }
    let (start, mut buffer) = (Instant::now(), [0; PACKET_SIZE]);
    let mut client = Client::new(&GAME, Config::default(), start.elapsed());
    let mut server = Server::new(&GAME, Config::default());
    let guest = server.connect(start.elapsed());
    let mut player = Player { position: [0.0, 0.0], health: 100 };
    let hero = server.spawn(&player)?;
    server.send(To::All, &Chat("hello".into()))?;

    for _ in 0..10 {
        let now = start.elapsed();

        // The server's frame: receive, poll, sync, tick, send.
        while let Ok(len) = server_socket.recv(&mut buffer) {
            // Anything can arrive on a socket, so a refused packet must not end the game.
            if let Err(error) = server.handle_packet(now, guest, &buffer[..len]) {
                eprintln!("server: refused a packet: {error}");
            }
        }
        while let Some(event) = server.poll_event() {
            println!("server: {event:?}");
        }
        player.position[0] += 0.25;
        server.sync(hero, &player)?;
        server.tick(now);
        while let Some(len) = server.poll_transmit(guest, &mut buffer) {
            // A packet that the system refuses is lost like any other, which netblob mends.
            _ = server_socket.send(&buffer[..len]);
        }

        // The client's frame: receive, poll, tick, send.
        while let Ok(len) = client_socket.recv(&mut buffer) {
            if let Err(error) = client.handle_packet(now, &buffer[..len]) {
                eprintln!("client: refused a packet: {error}");
            }
        }
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Spawned { id, .. } | ClientEvent::Changed { id, .. } => {
                    println!("client: {:?}", client.get::<Player>(id));
                }
                ClientEvent::Blob { blob, .. } => {
                    if let Ok(Some(Chat(text))) = blob.get() {
                        println!("client: the server says {text:?}");
                    }
                }
                _ => {}
            }
        }
        client.tick(now);
        while let Some(len) = client.poll_transmit(&mut buffer) {
            _ = client_socket.send(&buffer[..len]);
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    Ok(())
}
