//! The server: fighters that roam, fight, loot and die, in two teams.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use netblob::{Config, ConnectionId, Group, Object, PACKET_SIZE, Relevancy, Server, ServerEvent, To, Viewers};

use crate::Outcome;
use crate::ages::TickTimes;
use crate::protocol::{ARENA, Fighter, Hit, Item, News, Report, TEAM};
use crate::socket::LossySocket;

/// The ground that one fighter has to itself, in square metres.
const GROUND: f32 = 300.0;

pub struct Slot {
    pub handle: Object<Fighter>,
    pub fighter: Fighter,
}

pub struct Guest {
    pub id: ConnectionId,
    /// Its fighter's place in `slots`, if there was one left. Even places are one team, and odd places the other.
    pub place: usize,
    pub reports: u32,
}

pub struct Host {
    pub server: Server,
    pub socket: LossySocket,
    pub slots: Vec<Slot>,
    pub guests: HashMap<SocketAddr, Guest>,
    /// The tick of each piece of news.
    pub news: Vec<u64>,
    pub tick_times: TickTimes,
    half_side: f32,
    random: Rng,
}

fn team(place: usize) -> Group {
    Group::new(place as u32 % 2)
}

fn set_off(fighter: &mut Fighter, random: &mut Rng) {
    let heading = random.f32() * std::f32::consts::TAU;
    fighter.velocity = [heading.sin() * 6.0, 0.0, heading.cos() * 6.0];
    fighter.facing = [0.0, (heading / 2.0).sin(), 0.0, (heading / 2.0).cos()];
}

impl Host {
    pub fn new(socket: LossySocket, config: Config, objects: usize, seed: u64) -> Outcome<Self> {
        let (server, random) = (Server::new(&ARENA, config), Rng::with_seed(seed));
        let half_side = (objects as f32 * GROUND).sqrt() / 2.0;
        let mut host = Self {
            server,
            socket,
            slots: Vec::new(),
            guests: HashMap::new(),
            news: Vec::new(),
            tick_times: TickTimes::default(),
            half_side,
            random,
        };
        host.slots = (0..objects).map(|place| host.spawn(place)).collect::<Outcome<_>>()?;
        Ok(host)
    }

    fn spawn(&mut self, place: usize) -> Outcome<Slot> {
        let [x, z] = [(); 2].map(|()| (self.random.f32() * 2.0 - 1.0) * self.half_side);
        let fighter = Fighter {
            name: format!("fighter {place}"),
            position: [x, 0.0, z],
            velocity: [0.0; 3],
            facing: [0.0, 0.0, 0.0, 1.0],
            health: 100,
            inventory: Vec::new(),
            target: None,
        };
        let handle = self.server.spawn(&fighter)?;
        self.server.set_relevancy(handle, Relevancy::Nearby)?;
        self.server.set_position(handle, fighter.position)?;
        self.server.set_audience(handle, TEAM, Viewers::Group(team(place)))?;
        Ok(Slot { handle, fighter })
    }

    /// The tick that will publish what is done now.
    fn next_tick(&self) -> u64 {
        self.server.current_tick().get() + 1
    }

    /// Advances the game by one tick of `seconds`.
    pub fn play(&mut self, seconds: f32) -> Outcome {
        for place in 0..self.slots.len() {
            self.act(place)?;
            let Slot { handle, fighter } = &mut self.slots[place];
            for axis in [0, 2] {
                fighter.position[axis] += fighter.velocity[axis] * seconds;
                if fighter.position[axis] * fighter.velocity[axis].signum() > self.half_side {
                    fighter.velocity[axis] = -fighter.velocity[axis];
                }
            }
            self.server.set_position(*handle, fighter.position)?;
            self.server.sync(*handle, fighter)?;
        }
        if self.random.u32(..4) == 0 && !self.guests.is_empty() {
            self.server.send(To::All, &News(self.news.len() as u32))?;
            self.news.push(self.next_tick());
        }
        Ok(())
    }

    fn act(&mut self, place: usize) -> Outcome {
        let tick = self.next_tick() as u16;
        let enemy = self.slots[self.random.usize(..self.slots.len())].handle;
        let (random, Slot { handle, fighter }) = (&mut self.random, &mut self.slots[place]);
        match random.u32(..600) {
            0..6 => set_off(fighter, random),
            // A bot's own fighter never rests, so that the age of its copy shows how late updates are.
            6..14 if place >= self.guests.len() => fighter.velocity = [0.0; 3],
            14 => fighter.target = Some(enemy.into()),
            15..20 if fighter.inventory.len() < 200 => {
                fighter.inventory.push(Item { kind: random.u8(..64), count: random.u8(1..=99) });
            }
            20 | 21 => {
                fighter.health = fighter.health.saturating_sub(random.u8(..70));
                self.server.send_on(*handle, To::Relevant, &Hit { weapon: random.u8(..16), tick })?;
            }
            22..30 if fighter.health == 0 && place >= self.guests.len() => {
                self.server.despawn(*handle)?;
                self.slots[place] = self.spawn(place)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn welcome(&mut self, now: Duration, address: SocketAddr) -> Outcome {
        let (id, place) = (self.server.connect(now), self.guests.len());
        self.server.join_group(id, team(place))?;
        if let Some(slot) = self.slots.get_mut(place) {
            set_off(&mut slot.fighter, &mut self.random);
            self.server.set_owner(slot.handle, id)?;
            self.server.set_priority(slot.handle, 3.0)?;
        }
        for number in 0..self.news.len() as u32 {
            self.server.send(To::One(id), &News(number))?;
        }
        self.guests.insert(address, Guest { id, place, reports: 0 });
        Ok(())
    }

    pub fn receive(&mut self, now: Duration, admitted: &[SocketAddr]) -> Outcome {
        let mut buffer = [0; PACKET_SIZE];
        while let Some((len, from)) = self.socket.receive(&mut buffer)? {
            if !self.guests.contains_key(&from) && admitted.contains(&from) {
                self.welcome(now, from)?;
            }
            if let Some(guest) = self.guests.get(&from)
                && let Err(error) = self.server.handle_packet(now, guest.id, &buffer[..len])
            {
                eprintln!("the server refused a packet from {from}: {error}");
            }
        }
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Blob { sender, blob, .. } => {
                    let guest = self.guests.values_mut().find(|guest| guest.id == sender).ok_or("an unknown sender")?;
                    match blob.get::<Report>()? {
                        Some(Report(number)) if number == guest.reports => guest.reports += 1,
                        _ => return Err(format!("another blob came in place of report {}", guest.reports).into()),
                    }
                }
                ServerEvent::Disconnected { reason, .. } => return Err(reason.into()),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn transmit(&mut self, now: Duration) -> Outcome {
        for guest in self.guests.values() {
            let viewpoint = self.slots.get(guest.place).map_or([0.0; 3], |slot| slot.fighter.position);
            self.server.set_viewpoints(guest.id, &[viewpoint])?;
        }
        self.server.tick(now);
        self.tick_times.push(now);
        let mut buffer = [0; PACKET_SIZE];
        for (&address, guest) in &self.guests {
            while let Some(len) = self.server.poll_transmit(guest.id, &mut buffer) {
                self.socket.send(now, address, &buffer[..len]);
            }
        }
        Ok(self.socket.flush(now)?)
    }
}
