//! netblob's half of the `replication` workload.

use std::time::Duration;

use anyhow::{Result, ensure};
use netblob::{Budget, Config, Object, Protocol, Tracked};

use super::{CLIENTS, Contender};
use crate::game::Game;
use crate::player::{Declaration, Player};
use crate::session::{Cost, Ends, Session, Threads};
use crate::wire::Network;

/// How the server learns what changed.
#[derive(Clone, Copy)]
pub enum Model {
    /// The game syncs the objects that it changed, whose setters marked the fields.
    Push,
    /// The game syncs every object, and the server compares every field.
    Polling,
}

pub struct Netblob<T: Declaration> {
    game: Game,
    model: Model,
    pub session: Session,
    objects: Vec<(Object<T>, Tracked<T>)>,
}

impl<T: Declaration> Netblob<T> {
    /// On a network that loses nothing, and brings acks for the next tick.
    pub fn new(game: Game, model: Model) -> Result<Self> {
        let round_trips = [Duration::ZERO; CLIENTS];
        let session = Session::new(Self::connect(&round_trips)?, Network::new(&round_trips, 0.0, 0));
        Self::spawn(game, model, session.with_one_client())
    }

    pub fn lossy(game: Game, round_trips: &[Duration], loss: f64) -> Result<Self> {
        Self::spawn(game, Model::Push, Session::new(Self::connect(round_trips)?, Network::new(round_trips, loss, 0)))
    }

    fn connect(round_trips: &[Duration]) -> Result<Ends> {
        let protocol = Protocol::builder().object::<T>().build()?;
        Ok(Ends::new(&protocol, &Config::default().budget(Budget::UNLIMITED), round_trips))
    }

    fn spawn(game: Game, model: Model, mut session: Session) -> Result<Self> {
        let ends = &mut session.ends;
        let mut objects = Vec::new();
        for (index, &player) in game.players.iter().enumerate() {
            let object = ends.server.spawn(&T::from(player))?;
            if T::SECRET_TARGET {
                ends.server.set_owner(object, ends.connections[index % CLIENTS])?;
            }
            objects.push((object, Tracked::new(player.into())));
        }
        session.settle()?;
        Ok(Self { game, model, session, objects })
    }
}

impl<T: Declaration> Contender for Netblob<T> {
    fn tick(&mut self, active: bool) -> Cost {
        const LIVE: &str = "players are valid and never despawned";
        self.game.step(active);
        self.session.tick(Threads::One, |server, _| {
            for &index in &self.game.moved {
                let (object, player) = &mut self.objects[index];
                T::set_position(player, self.game.players[index].position);
                if let Model::Push = self.model {
                    server.sync_tracked(*object, player).expect(LIVE);
                }
            }
            if let Model::Polling = self.model {
                self.objects.iter().for_each(|(object, player)| server.sync(*object, player).expect(LIVE));
            }
        })
    }

    fn check(&mut self) -> Result<()> {
        self.session.settle()?;
        for (number, client) in self.session.ends.clients.iter().enumerate() {
            for (index, ((object, _), player)) in self.objects.iter().zip(&self.game.players).enumerate() {
                let shown = !T::SECRET_TARGET || index % CLIENTS == number;
                let truth = Player { target: player.target.filter(|_| shown), ..*player };
                let right = client.get::<T>(object.id()).is_some_and(|held| held.into().matches(&truth));
                ensure!(right, "netblob's client {number} does not hold player {index} as the server does");
            }
        }
        Ok(())
    }
}
