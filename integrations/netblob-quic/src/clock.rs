//! The time by which QUIC's timers and the simulated faults run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// The system's clock, or the game's on request. Clones are the same clock.
#[derive(Clone)]
pub(crate) struct Clock {
    start: Instant,
    game: Arc<Mutex<Option<GameTime>>>,
}

struct GameTime {
    now: Instant,
    /// The latest time that the game gave. Only differences count, as its clock may start anywhere.
    latest: Option<Duration>,
}

impl Clock {
    pub(crate) fn new() -> Self {
        Self { start: Instant::now(), game: Arc::default() }
    }

    pub(crate) fn now(&self) -> Instant {
        self.game().as_ref().map_or_else(Instant::now, |game| game.now)
    }

    /// The time since the clock was made.
    pub(crate) fn elapsed(&self) -> Duration {
        self.now() - self.start
    }

    /// From here on, only [`Clock::advance`] moves the clock.
    pub(crate) fn follow_game(&self) {
        self.game().get_or_insert_with(|| GameTime { now: Instant::now(), latest: None });
    }

    /// Takes the game's time, if the clock follows that. It never goes back.
    pub(crate) fn advance(&self, time: Duration) {
        if let Some(game) = &mut *self.game() {
            let before = game.latest.replace(time).unwrap_or(time);
            game.now += time.saturating_sub(before);
        }
    }

    fn game(&self) -> MutexGuard<'_, Option<GameTime>> {
        self.game.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dates a server's retry tokens. No other process can read them, so they need no true date.
impl quinn_proto::TimeSource for Clock {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.elapsed()
    }
}
