//! A client that keeps its own copy of what it sees, counts the news, and notes how late things are.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use netblob::{Client, ClientEvent, Config, ObjectId, PACKET_SIZE};

use crate::Outcome;
use crate::ages::Ages;
use crate::host::Host;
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
    /// How old its copy of its own fighter was, in each frame of play since that first came.
    pub fighter_ages: Ages,
    pub news_ages: Ages,
    pub hit_ages: Ages,
}

impl Bot {
    pub fn new(socket: LossySocket, server: SocketAddr, config: Config) -> Self {
        let client = Client::new(&ARENA, config, Duration::ZERO);
        Self {
            client,
            socket,
            server,
            fighters: HashMap::new(),
            news: 0,
            reports: 0,
            hits: 0,
            fighter_ages: Ages::default(),
            news_ages: Ages::default(),
            hit_ages: Ages::default(),
        }
    }

    pub fn report(&mut self) -> Outcome {
        self.client.send(&Report(self.reports))?;
        self.reports += 1;
        Ok(())
    }

    /// It looks at the host only to learn when things happened.
    pub fn frame(&mut self, now: Duration, host: &Host) -> Outcome {
        let mut buffer = [0; PACKET_SIZE];
        while let Some((len, from)) = self.socket.receive(&mut buffer)? {
            if from == self.server
                && let Err(error) = self.client.handle_packet(now, &buffer[..len])
            {
                eprintln!("a bot refused a packet: {error}");
            }
        }
        while let Some(event) = self.client.poll_event() {
            self.handle(event, now, host)?;
        }
        self.client.tick(now);
        while let Some(len) = self.client.poll_transmit(&mut buffer) {
            self.socket.send(now, self.server, &buffer[..len]);
        }
        Ok(self.socket.flush(now)?)
    }

    pub fn note_fighter_age(&mut self, now: Duration, host: &Host) -> Outcome {
        if let Some(guest) = host.guests.get(&self.socket.address()?)
            && let Some(slot) = host.slots.get(guest.place)
            && let Some(tick) = self.client.confirmed_tick(slot.handle.id())
        {
            self.fighter_ages.push(host.tick_times.age(tick.get(), now));
        }
        Ok(())
    }

    fn handle(&mut self, event: ClientEvent, now: Duration, host: &Host) -> Outcome {
        match event {
            ClientEvent::Spawned { id, .. } => self.fighters.extend(self.client.get(id).map(|fighter| (id, fighter))),
            ClientEvent::Changed { id, .. } => {
                _ = self.client.apply(id, self.fighters.get_mut(&id).ok_or("no spawn")?)?
            }
            ClientEvent::Despawned { id, .. } => _ = self.fighters.remove(&id),
            ClientEvent::Blob { blob, .. } => match blob.get::<News>()? {
                Some(News(number)) if number == self.news => {
                    self.news_ages.push(host.tick_times.age(host.news[number as usize], now));
                    self.news += 1;
                }
                Some(News(number)) => return Err(format!("news {number} came in place of {}", self.news).into()),
                None => {
                    let hit = blob.get::<Hit>()?.ok_or("a blob of an unexpected type")?;
                    self.hit_ages.push(host.tick_times.age(host.tick_times.complete(hit.tick), now));
                    self.hits += 1;
                }
            },
            ClientEvent::Disconnected { reason, .. } => return Err(reason.into()),
            _ => {}
        }
        Ok(())
    }
}
