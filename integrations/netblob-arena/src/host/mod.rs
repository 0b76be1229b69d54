//! The server, on a thread of its own so that a dragged or hidden window does not stop the game for everyone.

mod bot;
mod door;
mod game;
mod world;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use bot::Bot;
pub use door::Door;
pub use game::Standing;

use crate::Error;
use crate::protocol::TICK;
use game::Game;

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
        let game = SharedGame(Arc::new(Mutex::new(Game::new(door.map(Door::into_quic), bots)?)));
        let (shared, (alive, stop)) = (game.clone(), mpsc::channel());
        Ok(Self { game, alive, thread: thread::spawn(move || shared.run(&stop)) })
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

#[derive(Clone)]
struct SharedGame(Arc<Mutex<Game>>);

impl SharedGame {
    fn lock(&self) -> MutexGuard<'_, Game> {
        self.0.lock().expect("the host crashed")
    }

    fn run(&self, stop: &Receiver<()>) -> Result<(), Error> {
        let start = Instant::now();
        let mut due = Duration::ZERO;
        while stop.recv_timeout(due.saturating_sub(start.elapsed())) == Err(RecvTimeoutError::Timeout) {
            self.lock().tick()?;
            due += TICK;
        }
        self.lock().end();
        Ok(())
    }
}
