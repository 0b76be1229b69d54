//! Keeps a guest's connection going on a thread, so that a slow, dragged or hidden window neither lags nor times out.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use netblob_arena::protocol::Controls;
use netblob_arena::{Error, Guest};

const PAUSE: Duration = Duration::from_millis(4);

pub(super) struct Seat {
    pub(super) guest: Guest,
    pub(super) controls: Controls,
    /// What ended the connection.
    pub(super) ended: Option<Error>,
    leaving: bool,
}

pub(super) struct Pump {
    seat: Arc<Mutex<Seat>>,
    thread: JoinHandle<()>,
}

impl Pump {
    /// Waits until the guest has its ship, so that no window opens for a game that cannot be joined.
    pub(super) fn start(mut guest: Guest) -> Result<Self, Error> {
        while guest.scene().mine().is_none() {
            guest.update(Controls::default()).map_err(|error| format!("cannot join: {error}"))?;
            thread::sleep(PAUSE);
        }
        let seat = Arc::new(Mutex::new(Seat { guest, controls: Controls::default(), ended: None, leaving: false }));
        let shared = Arc::clone(&seat);
        let thread = thread::spawn(move || {
            while shared.lock().is_ok_and(|mut seat| seat.update()) {
                thread::sleep(PAUSE);
            }
        });
        Ok(Self { seat, thread })
    }

    pub(super) fn seat(&self) -> MutexGuard<'_, Seat> {
        self.seat.lock().expect("the connection's thread crashed")
    }

    /// Leaves the game. Returns what had ended the connection before, if anything.
    pub(super) fn stop(self) -> Option<Error> {
        self.seat().leaving = true;
        self.thread.join().ok()?;
        let Seat { guest, ended, .. } = Arc::into_inner(self.seat)?.into_inner().ok()?;
        guest.leave();
        ended
    }
}

impl Seat {
    /// Says whether to go on.
    fn update(&mut self) -> bool {
        self.ended = self.guest.update(self.controls).err();
        self.ended.is_none() && !self.leaving
    }
}
