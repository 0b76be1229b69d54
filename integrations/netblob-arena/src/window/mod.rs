//! The window: one frame after another until the player leaves.

mod input;
mod pump;
mod screen;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use macroquad::prelude::*;
use netblob::DisconnectReason;
use netblob_arena::view::{self, Captions};
use netblob_arena::{Error, Guest, Transport};

use input::Input;
use pump::{Pump, Seat};
use screen::Screen;

/// Shows the game until the player quits or the time is up. Returns what ended the connection, if it failed.
pub(crate) fn run(
    guest: Guest<impl Transport + Send + 'static>,
    place: String,
    limit: Option<Duration>,
) -> Result<(), Error> {
    let pump = Pump::start(guest)?;
    let conf = Conf {
        window_title: "netblob arena".into(),
        window_width: view::SIZE.x as i32,
        window_height: view::SIZE.y as i32,
        high_dpi: true,
        sample_count: 4,
        ..Conf::default()
    };
    let (report, outcome) = mpsc::channel();
    macroquad::Window::from_config(conf, async move {
        let _ = report.send(frames(pump, &place, limit).await);
    });
    outcome.try_recv().unwrap_or(Ok(()))
}

async fn frames(
    pump: Pump<impl Transport + Send + 'static>,
    place: &str,
    limit: Option<Duration>,
) -> Result<(), Error> {
    let start = Instant::now();
    let (mut screen, input) = (Screen::new()?, Input::new());
    prevent_quit();
    while !is_quit_requested()
        && !pump.seat().keyboard.wants_to_quit()
        && limit.is_none_or(|limit| start.elapsed() < limit)
    {
        screen.begin();
        frame(&pump, &screen, &input, place);
        next_frame().await;
    }
    pump.stop().filter(|error| !host_left(error)).map_or(Ok(()), Err)
}

/// Copies what it draws out of the seat, so that the connection does not wait for the drawing.
fn frame(pump: &Pump<impl Transport + Send + 'static>, screen: &Screen, input: &Input, place: &str) {
    let mut seat = pump.seat();
    let Seat { guest, keyboard, .. } = &mut *seat;
    keyboard.point_at(screen.pointer());
    input.read(keyboard, guest);
    let (scene, draft, banner) =
        (seat.scene(), seat.keyboard.draft().map(str::to_owned), seat.ended.as_ref().map(farewell));
    drop(seat);
    view::draw(screen, &scene, Captions { place, draft: draft.as_deref(), banner: banner.as_deref() });
}

fn host_left(error: &Error) -> bool {
    error.downcast_ref() == Some(&DisconnectReason::ClosedByPeer)
}

fn farewell(error: &Error) -> String {
    if host_left(error) { "The host has ended the game".into() } else { format!("Disconnected: {error}") }
}
