//! A client that keeps its own copy of what it sees, and counts the news.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use netblob::{Client, ClientEvent, Config, ObjectId, PACKET_SIZE};

use crate::Outcome;
use crate::protocol::{ARENA, Fighter, Hit, News, Report};
use crate::socket::LossySocket;

pub struct Bot {
    pub client: Client,
    pub socket: LossySocket,
    server: SocketAddr,
    pub fighters: HashMap<ObjectId, Fighter>,
    pub news: u32,
    pub reports: u32,
    pub hits: u32,
}

impl Bot {
    pub fn new(socket: LossySocket, server: SocketAddr, config: Config) -> Self {
        let client = Client::new(&ARENA, config, Duration::ZERO);
        Self { client, socket, server, fighters: HashMap::new(), news: 0, reports: 0, hits: 0 }
    }

    pub fn report(&mut self) -> Outcome {
        self.client.send(&Report(self.reports))?;
        self.reports += 1;
        Ok(())
    }

    pub fn frame(&mut self, now: Duration) -> Outcome {
        let mut buffer = [0; PACKET_SIZE];
        while let Some((len, from)) = self.socket.receive(&mut buffer)? {
            if from == self.server {
                self.client.handle_packet(now, &buffer[..len])?;
            }
        }
        while let Some(event) = self.client.poll_event() {
            self.handle(event)?;
        }
        self.client.tick(now);
        while let Some(len) = self.client.poll_transmit(&mut buffer) {
            self.socket.send(now, self.server, &buffer[..len]);
        }
        Ok(self.socket.flush(now)?)
    }

    fn handle(&mut self, event: ClientEvent) -> Outcome {
        match event {
            ClientEvent::Spawned { id, .. } => self.fighters.extend(self.client.get(id).map(|fighter| (id, fighter))),
            ClientEvent::Changed { id, .. } => {
                _ = self.client.apply(id, self.fighters.get_mut(&id).ok_or("no spawn")?)?
            }
            ClientEvent::Despawned { id, .. } => _ = self.fighters.remove(&id),
            ClientEvent::Blob { blob, .. } => match blob.get::<News>()? {
                Some(News(number)) if number == self.news => self.news += 1,
                Some(News(number)) => return Err(format!("news {number} came in place of {}", self.news).into()),
                None => self.hits += u32::from(blob.get::<Hit>()?.is_some()),
            },
            ClientEvent::Disconnected { reason, .. } => return Err(reason.into()),
            _ => {}
        }
        Ok(())
    }
}
