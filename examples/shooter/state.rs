//! What the server and each client keep from one tick to the next.

use netblob::input::Input;
use netblob::predict::{Correction, Pawn, SpawnEvent, Spawns};
use netblob::{Client, Object, ObjectId, Tick};

use crate::bot::Bot;
use crate::rules::{self, Shot};
use crate::types::{Controls, Player, Rocket};

/// The server's game.
#[derive(Default)]
pub struct World {
    pub players: Vec<(Object<Player>, Player)>,
    /// Each with the player who launched it.
    pub rockets: Vec<(Object<Rocket>, Rocket, ObjectId)>,
}

impl World {
    pub fn pawns(&self) -> Vec<ObjectId> {
        self.players.iter().map(|(object, _)| object.id()).collect()
    }

    pub fn player(&mut self, pawn: ObjectId) -> &mut Player {
        &mut self.players.iter_mut().find(|(object, _)| object.id() == pawn).expect("one of `pawns`").1
    }

    /// Either of the two may have left since the shot was fired.
    pub fn wound(&mut self, victim: ObjectId, shooter: ObjectId) {
        for (object, player) in &mut self.players {
            player.wounds += u32::from(object.id() == victim);
            player.score += u32::from(object.id() == shooter);
        }
    }

    /// Moves the rockets, and takes out those that have hit a player or left the field.
    pub fn fly_rockets(&mut self) -> Vec<Object<Rocket>> {
        let mut spent = Vec::new();
        for (object, mut rocket, shooter) in std::mem::take(&mut self.rockets) {
            rules::fly(&mut rocket);
            let hit = self.players.iter().find(|(other, player)| other.id() != shooter && rocket.touches(player));
            match hit.map(|(victim, _)| victim.id()) {
                Some(victim) => self.wound(victim, shooter),
                None if rocket.has_left_the_field() => {}
                None => {
                    self.rockets.push((object, rocket, shooter));
                    continue;
                }
            }
            spent.push(object);
        }
        spent
    }
}

/// One client's game.
pub struct Seat {
    pub pad: Bot,
    pub me: Option<Pawn<Player, Controls>>,
    pub rockets: Spawns<Rocket>,
}

/// What a frame draws.
pub struct Screen {
    pub players: Vec<(ObjectId, Player)>,
    pub rockets: Vec<Rocket>,
}

impl Screen {
    pub fn replace_player(&mut self, id: ObjectId, player: Player) {
        self.players.retain(|(other, _)| *other != id);
        self.players.push((id, player));
    }
}

/// What has happened in one tick or frame. A game would play sounds for these; here the referee reads them.
#[derive(Default)]
pub struct Log {
    /// On the server: each input, the tick that applied it, and whom it hit.
    pub applied: Vec<(Input<Controls>, Tick, Option<ObjectId>)>,
    /// On a client: each input, and whom it hit on the screen.
    pub predicted: Vec<(Input<Controls>, Option<ObjectId>)>,
    pub corrections: Vec<Correction>,
    pub spawn_events: Vec<SpawnEvent>,
}

impl Log {
    pub fn predict(&mut self, input: Input<Controls>, shot: Option<Shot>, client: &Client) {
        let victim = shot.and_then(|shot| shot.victim(input.pawn, client.scene(input.view).all::<Player>()));
        self.predicted.push((input, victim));
    }
}
