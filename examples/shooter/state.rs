//! What the server and each client keep from one tick to the next.

use std::collections::BTreeMap;

use netblob::input::{Input, SpawnKey};
use netblob::predict::{Correction, Pawn, SpawnEvent, Spawns};
use netblob::{Client, Object, ObjectId, Tick};

use crate::bot::Bot;
use crate::rules::{self, Shot};
use crate::types::{Controls, Player, Rocket};

/// The server's game.
pub struct World {
    pub players: Vec<(Object<Player>, Player)>,
    /// Each with the player who launched it.
    pub rockets: Vec<(Object<Rocket>, Rocket, ObjectId)>,
    pub log: Log,
    rng: fastrand::Rng,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self { players: Vec::new(), rockets: Vec::new(), log: Log::default(), rng: fastrand::Rng::with_seed(seed) }
    }

    pub fn new_player(&mut self) -> Player {
        Player { position: random_place(&mut self.rng), ..Player::default() }
    }

    pub fn scatter_players(&mut self) {
        self.players.iter_mut().for_each(|(_, player)| player.position = random_place(&mut self.rng));
    }

    pub fn pawns(&self) -> Vec<ObjectId> {
        self.players.iter().map(|(object, _)| object.id()).collect()
    }

    pub fn player(&mut self, pawn: ObjectId) -> &mut Player {
        &mut self.players.iter_mut().find(|(object, _)| object.id() == pawn).expect("one of `pawns`").1
    }

    pub fn shoot(&mut self, input: &Input<Controls>, victim: Option<ObjectId>) {
        if let Some(victim) = victim {
            self.wound(victim, input.pawn);
            self.log.hits.push((input.pawn, input.tick, victim));
        }
    }

    /// Either of the two may have left since the shot was fired.
    fn wound(&mut self, victim: ObjectId, shooter: ObjectId) {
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

fn random_place(rng: &mut fastrand::Rng) -> [f32; 2] {
    [(); 2].map(|()| (rng.f32() - 0.5) * rules::FIELD)
}

/// One client's game.
pub struct Seat {
    pub pad: Bot,
    pub me: Option<Pawn<Player, Controls>>,
    pub rockets: Spawns<Rocket>,
    pub log: Log,
}

/// What a frame draws.
pub struct Screen {
    pub players: BTreeMap<ObjectId, Player>,
    pub rockets: BTreeMap<ObjectId, Rocket>,
    pub own_rockets: Vec<(SpawnKey, Rocket)>,
}

impl Screen {
    pub fn new(
        players: impl Iterator<Item = (ObjectId, Player)>,
        rockets: impl Iterator<Item = (ObjectId, Rocket)>,
    ) -> Self {
        Self { players: players.collect(), rockets: rockets.collect(), own_rockets: Vec::new() }
    }
}

/// What has happened in one tick or frame. A game would play sounds for these; here the referee reads them.
#[derive(Default)]
pub struct Log {
    /// Those that were applied, or predicted.
    pub inputs: Vec<Input<Controls>>,
    /// The shooter, the tick of its input, and the victim.
    pub hits: Vec<(ObjectId, Tick, ObjectId)>,
    pub corrections: Vec<Correction>,
    pub spawn_events: Vec<SpawnEvent>,
}

impl Log {
    pub fn on_predicted(&mut self, input: Input<Controls>, shot: Option<Shot>, client: &Client) {
        let victim = shot.and_then(|shot| shot.victim(input.pawn, client.scene(input.view).all::<Player>()));
        self.hits.extend(victim.map(|victim| (input.pawn, input.tick, victim)));
        self.inputs.push(input);
    }
}
