//! The game itself. The server and the clients run the same functions, and none of them knows of a network.

use netblob::ObjectId;

use crate::types::{Controls, Player, Rocket, TICK};

/// Half the side of the square field, in metres.
pub const FIELD: f32 = 20.0;

const SECONDS: f32 = TICK.as_secs_f32();
const WALKING_SPEED: f32 = 7.0;
const GRIP: f32 = 0.2;
const ROCKET_SPEED: f32 = 15.0;
const PLAYER_RADIUS: f32 = 0.4;
const GUN_COOLDOWN: u8 = 12;
const LAUNCHER_COOLDOWN: u8 = 60;

/// What a tick sets off. It is returned rather than done, so that a tick which is run again sets off nothing.
#[derive(Default)]
pub struct Effects {
    pub shot: Option<Shot>,
    pub rocket: Option<Rocket>,
}

pub struct Shot {
    from: [f32; 2],
    direction: [f32; 2],
}

pub fn step(player: &mut Player, controls: &Controls) -> Effects {
    for axis in 0..2 {
        player.velocity[axis] += (controls.walk[axis] * WALKING_SPEED - player.velocity[axis]) * GRIP;
        player.position[axis] = (player.position[axis] + player.velocity[axis] * SECONDS).clamp(-FIELD, FIELD);
    }
    player.aim = controls.aim;
    player.gun_cooldown = player.gun_cooldown.saturating_sub(1);
    player.launcher_cooldown = player.launcher_cooldown.saturating_sub(1);
    fire(player, controls)
}

/// The part of a step that presses cause.
pub fn fire(player: &mut Player, controls: &Controls) -> Effects {
    let (mut effects, direction) = (Effects::default(), [controls.aim.cos(), controls.aim.sin()]);
    if controls.shoot && player.gun_cooldown == 0 {
        player.gun_cooldown = GUN_COOLDOWN;
        effects.shot = Some(Shot { from: player.position, direction });
    }
    if controls.launch && player.launcher_cooldown == 0 {
        player.launcher_cooldown = LAUNCHER_COOLDOWN;
        effects.rocket =
            Some(Rocket { position: player.position, velocity: direction.map(|axis| axis * ROCKET_SPEED) });
    }
    effects
}

pub fn fly(rocket: &mut Rocket) {
    for axis in 0..2 {
        rocket.position[axis] += rocket.velocity[axis] * SECONDS;
    }
}

impl Shot {
    /// The nearest player in its way, other than the one who fired it.
    pub fn victim(&self, shooter: ObjectId, players: impl Iterator<Item = (ObjectId, Player)>) -> Option<ObjectId> {
        let distance = |player: &Player| {
            let [x, y] = [0, 1].map(|axis| player.position[axis] - self.from[axis]);
            let (along, aside) =
                (x * self.direction[0] + y * self.direction[1], x * self.direction[1] - y * self.direction[0]);
            (along > 0.0 && aside.abs() < PLAYER_RADIUS).then_some(along)
        };
        let hit = players.filter(|(id, _)| *id != shooter).filter_map(|(id, player)| Some((id, distance(&player)?)));
        hit.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(id, _)| id)
    }
}

impl Rocket {
    pub fn has_left_the_field(&self) -> bool {
        self.position.iter().any(|axis| axis.abs() > FIELD)
    }

    pub fn touches(&self, player: &Player) -> bool {
        (self.position[0] - player.position[0]).hypot(self.position[1] - player.position[1]) < PLAYER_RADIUS
    }
}
