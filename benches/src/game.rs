//! The game of the `replication` and `world` workloads: in each tick, a random tenth of the players move.

use fastrand::Rng;

use crate::player::Player;

#[derive(Clone)]
pub struct Game {
    pub players: Vec<Player>,
    /// The players that moved in the last step, in rising order.
    pub moved: Vec<usize>,
    rng: Rng,
}

impl Game {
    pub fn new(players: usize) -> Self {
        let mut rng = Rng::with_seed(1);
        Self { players: (0..players).map(|_| Player::random(&mut rng)).collect(), moved: Vec::new(), rng }
    }

    /// Moves a tenth of the players by their velocity / 60, or none if the tick is not `active`.
    pub fn step(&mut self, active: bool) {
        let count = self.players.len();
        self.moved = if active { self.rng.choose_multiple(0..count, count / 10) } else { Vec::new() };
        self.moved.sort_unstable();
        for &index in &self.moved {
            let Player { position, velocity, .. } = &mut self.players[index];
            for (position, velocity) in position.iter_mut().zip(*velocity) {
                *position = (*position + velocity / 60.0).clamp(-4096.0, 4096.0);
            }
        }
    }
}
