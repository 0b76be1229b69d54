//! A client.

use std::net::SocketAddr;
use std::thread;
use std::time::Instant;

use netblob::{Client, ClientEvent, Config, DisconnectReason, PACKET_SIZE};

use crate::protocol::{Command, GAME, Player};
use crate::socket::Socket;
use crate::{FRAME, NAMES, Outcome};

/// Plays until the server ends the connection.
pub fn play(name: &str, server: SocketAddr) -> Outcome {
    let (socket, start) = (Socket::bind("127.0.0.1:0")?, Instant::now());
    let mut client = Client::new(&GAME, Config::default(), start.elapsed());
    let (mut is_ready, mut buffer) = (false, [0; PACKET_SIZE]);
    client.send(&Command::Greet(format!("hello from {name}")))?;
    loop {
        let now = start.elapsed();
        for (_, packet) in socket.receive().into_iter().filter(|(from, _)| *from == server) {
            if let Err(error) = client.handle_packet(now, &packet) {
                eprintln!("{name}: refused a packet: {error}");
            }
        }
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Ownership { id, owned: true, .. } => println!("{name}: my player is {id}"),
                ClientEvent::Disconnected { reason: DisconnectReason::ClosedByPeer, .. } if is_ready => return Ok(()),
                ClientEvent::Disconnected { reason, .. } => return Err(reason.into()),
                _ => {}
            }
        }
        if !is_ready && greetings(&client).len() == NAMES.len() {
            println!("{name}: I see {:?}", greetings(&client));
            client.send(&Command::Ready)?;
            is_ready = true;
        }
        client.tick(now);
        while let Some(len) = client.poll_transmit(&mut buffer) {
            socket.send(server, &buffer[..len]);
        }
        thread::sleep(FRAME);
    }
}

fn greetings(client: &Client) -> Vec<String> {
    client.all::<Player>().map(|(_, player)| player.greeting).filter(|greeting| !greeting.is_empty()).collect()
}
