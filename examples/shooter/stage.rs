//! Runs the server and the clients on the simulator.

use std::collections::BTreeMap;
use std::error::Error;
use std::mem::take;
use std::time::Duration;

use netblob::ConnectionId;
use netblob::sim::{Faults, Network};

use crate::cast::{Actor, MAPS, Role};
use crate::lobby::Lobby;
use crate::netcode;
use crate::referee::Referee;
use crate::state::World;
use crate::types::{self, GAME};
use crate::witness::Witness;

/// The remote bots' frame rates, in turn.
const FRAME_RATES: [u32; 3] = [60, 144, 30];

/// At the end the server runs on alone for this many ticks, until every press is accounted for.
const LAST_TICKS: u32 = 240;

/// A bot launches a rocket several times in this many ticks.
const TICKS_TO_A_ROCKET: u32 = 600;

pub struct Stage {
    net: Network,
    rng: fastrand::Rng,
    lobby: Lobby,
    world: World,
    actors: BTreeMap<ConnectionId, Actor>,
    referee: Referee,
    witness: Witness,
}

impl Stage {
    pub fn new(faults: Faults, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self {
            net: Network::new(&GAME, types::config(), faults, seed),
            lobby: Lobby::new(MAPS[0]),
            world: World::new(rng.u64(..)),
            rng,
            actors: BTreeMap::new(),
            referee: Referee::default(),
            witness: Witness::default(),
        }
    }

    pub fn enter(&mut self, role: Role) {
        let connection = if role == Role::Host { self.net.connect_local() } else { self.connect_remote() };
        self.actors.insert(connection, Actor::new(role, self.rng.u64(..)));
    }

    fn connect_remote(&mut self) -> ConnectionId {
        let (connection, rate) = (self.net.connect(), FRAME_RATES[self.actors.len() % FRAME_RATES.len()]);
        self.net.set_frame_length(connection, Duration::from_secs(1) / rate);
        self.net.set_clock_drift(connection, (self.rng.f64() - 0.5) / 500.0);
        connection
    }

    pub fn crash(&mut self, role: Role) {
        for (connection, _) in self.actors.extract_if(.., |_, actor| actor.role == role) {
            self.net.remove(connection);
        }
    }

    pub fn change_map_under_fire(&mut self) -> Result<(), Box<dyn Error>> {
        for _ in 0..TICKS_TO_A_ROCKET {
            if !self.world.rockets.is_empty() {
                let rockets = self.world.rockets.iter().map(|(rocket, ..)| rocket.id()).collect();
                self.witness.on_map_change(self.net.server.current_tick(), rockets);
                return Ok(self.lobby.change_map(MAPS[1], &mut self.net.server, &mut self.world)?);
            }
            self.step()?;
        }
        Err("nobody launched a rocket".into())
    }

    pub fn play_until(&mut self, time: Duration) -> Result<(), Box<dyn Error>> {
        while self.net.now() < time {
            self.step()?;
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), Box<dyn Error>> {
        let (mut served, mut played) = (Ok(()), Ok(()));
        let tick = self.net.step_game(
            |server| {
                self.lobby.serve(server, &mut self.world);
                served = netcode::serve(server, &mut self.world);
            },
            |mut frame| {
                let Some(actor) = self.actors.get_mut(&frame.connection).filter(|_| played.is_ok()) else { return };
                played = actor.frame(&mut frame).map(|screen| self.witness.on_frame(actor, frame.client, &screen));
                self.referee.read_frame(take(&mut actor.seat.log), frame.connection, frame.network_time);
            },
        );
        self.referee.read_tick(take(&mut self.world.log), tick, self.net.now());
        // A client that loads runs no frames, and so sends nothing.
        for (&connection, actor) in &self.actors {
            if let Some((_, done)) = actor.member.loading {
                self.net.freeze_until(connection, done);
            }
        }
        served?;
        played
    }

    /// Prints the figures, and fails if a check did.
    pub fn finish(mut self) -> Result<(), Box<dyn Error>> {
        let actors = take(&mut self.actors);
        (0..LAST_TICKS).try_for_each(|_| self.step())?;
        let presses_lost = actors.keys().map(|&id| (id, self.net.client(id).stats().presses_lost)).collect();
        self.referee.finish(self.net.server.current_tick(), &presses_lost);
        self.witness.finish()?;
        if !self.referee.violations.is_empty() {
            self.referee.violations.iter().for_each(|violation| eprintln!("{violation}"));
            return Err("guarantee 13 was broken".into());
        }
        println!("guarantee 13 held");
        Ok(())
    }
}
