//! The server, on a thread of its own so that a dragged or hidden window does not stop the game for everyone.

mod bot;
mod door;
mod game;
mod local;
mod world;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use bot::Bot;
pub use door::Door;
pub use game::Standing;
pub use local::Local;

use crate::Error;
use crate::guest::Guest;
use crate::protocol::TICK;
use game::{Game, SharedGame};

/// A running game. Dropping it ends the game.
pub struct Host {
    game: SharedGame,
    /// Nothing is sent on it: the thread ends when it is dropped.
    alive: Sender<()>,
    thread: JoinHandle<Result<(), Error>>,
}

impl Host {
    /// Starts a game. Without a door it has no socket, and only the host can play.
    pub fn start(door: Option<Door>, bots: usize) -> Result<Self, Error> {
        let game = SharedGame::new(Game::new(door.map(Door::into_quic), bots)?);
        let (shared, (alive, stop)) = (game.clone(), mpsc::channel());
        Ok(Self { game, alive, thread: thread::spawn(move || run(&shared, &stop)) })
    }

    /// Adds a player in this process, who needs no socket. `now` is on that guest's clock.
    ///
    /// # Errors
    /// If the name is unfit or taken.
    pub fn join(&self, name: &str, now: Duration) -> Result<Guest<Local>, Error> {
        let (link, client) = self.game.lock().join(name, now)?;
        Ok(Guest::with_client(Local { game: self.game.clone(), link }, client, now))
    }

    /// The ships as of the last tick.
    pub fn standing(&self) -> Standing {
        self.game.lock().standing()
    }

    /// Ends the game, and waits until the guests have been told.
    pub fn stop(self) -> Result<(), Error> {
        drop(self.alive);
        self.thread.join().map_err(|_| "the host crashed")?
    }
}

fn run(game: &SharedGame, stop: &Receiver<()>) -> Result<(), Error> {
    let start = Instant::now();
    let (mut due, mut outcome) = (Duration::ZERO, Ok(()));
    while outcome.is_ok() && stop.recv_timeout(due.saturating_sub(start.elapsed())) == Err(RecvTimeoutError::Timeout) {
        outcome = game.lock().tick();
        due += TICK;
    }
    game.lock().end();
    outcome
}
