//! Keeps a guest's connection going on a thread, so that a slow, dragged or hidden window neither lags nor times out.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use netblob_arena::protocol::Controls;
use netblob_arena::{Error, Guest, Keyboard, Scene, Transport};

const PAUSE: Duration = Duration::from_millis(4);

pub(super) struct Seat<T> {
    pub(super) guest: Guest<T>,
    pub(super) keyboard: Keyboard,
    /// What ended the connection.
    pub(super) ended: Option<Error>,
    /// When the guest's clock was at zero.
    start: Instant,
    leaving: bool,
}

pub(super) struct Pump<T> {
    seat: Arc<Mutex<Seat<T>>>,
    thread: JoinHandle<()>,
}

impl<T: Transport + Send + 'static> Pump<T> {
    /// Waits until the guest has its ship, so that no window opens for a game that cannot be joined.
    pub(super) fn start(mut guest: Guest<T>) -> Result<Self, Error> {
        let start = Instant::now();
        while guest.scene(start.elapsed()).mine().is_none() {
            guest.update(start.elapsed(), Controls::default()).map_err(|error| format!("cannot join: {error}"))?;
            thread::sleep(PAUSE);
        }
        let seat = Seat { guest, keyboard: Keyboard::default(), ended: None, start, leaving: false };
        let seat = Arc::new(Mutex::new(seat));
        let shared = Arc::clone(&seat);
        let thread = thread::spawn(move || {
            while shared.lock().is_ok_and(|mut seat| seat.update()) {
                thread::sleep(PAUSE);
            }
        });
        Ok(Self { seat, thread })
    }

    pub(super) fn seat(&self) -> MutexGuard<'_, Seat<T>> {
        self.seat.lock().expect("the connection's thread crashed")
    }

    /// Leaves the game. Returns what had ended the connection before, if anything.
    pub(super) fn stop(self) -> Option<Error> {
        self.seat().leaving = true;
        self.thread.join().ok()?;
        let Seat { guest, ended, start, .. } = Arc::into_inner(self.seat)?.into_inner().ok()?;
        guest.leave(start.elapsed());
        ended
    }
}

impl<T: Transport> Seat<T> {
    pub(super) fn scene(&self) -> Scene {
        self.guest.scene(self.start.elapsed())
    }

    /// Says whether to go on.
    fn update(&mut self) -> bool {
        let controls = self.keyboard.controls(self.guest.ship());
        self.ended = self.guest.update(self.start.elapsed(), controls).err();
        self.ended.is_none() && !self.leaving
    }
}
