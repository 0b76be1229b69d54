//! Stands in for a player's hands. It knows only what is on its screen.

use std::time::Duration;

use netblob::ObjectId;

use crate::state::Screen;
use crate::types::{Controls, Player};

pub struct Bot {
    rng: fastrand::Rng,
    walk: [f32; 2],
    next_turn: Duration,
    next_shot: Duration,
    next_launch: Duration,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        let (next_turn, next_shot, next_launch) = Default::default();
        Self { rng: fastrand::Rng::with_seed(seed), walk: [0.0; 2], next_turn, next_shot, next_launch }
    }

    /// The controls of one frame. A press lasts for that frame alone.
    pub fn read(&mut self, now: Duration, id: ObjectId, me: &Player, screen: &Screen) -> Controls {
        if is_due(&mut self.next_turn, now, self.rng.u64(200..900)) {
            self.walk = [(); 2].map(|()| self.rng.i8(-1..=1).into());
        }
        let way_to = |player: &Player| [0, 1].map(|axis| player.position[axis] - me.position[axis]);
        let enemies = screen.players.iter().filter(|(other, _)| **other != id).map(|(_, player)| way_to(player));
        let nearest = enemies.min_by(|a, b| a[0].hypot(a[1]).total_cmp(&b[0].hypot(b[1])));
        // Its hand shakes by half a metre, so some shots only graze their target.
        let [x, y] = nearest.unwrap_or([1.0, 0.0]).map(|axis| axis + self.rng.f32() - 0.5);
        Controls {
            walk: self.walk,
            aim: y.atan2(x),
            shoot: is_due(&mut self.next_shot, now, self.rng.u64(250..500)),
            launch: is_due(&mut self.next_launch, now, self.rng.u64(1200..2500)),
        }
    }
}

fn is_due(next: &mut Duration, now: Duration, pause_millis: u64) -> bool {
    let is_due = now >= *next;
    if is_due {
        *next = now + Duration::from_millis(pause_millis);
    }
    is_due
}
