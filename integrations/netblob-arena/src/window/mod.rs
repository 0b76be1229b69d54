//! The window: one frame after another until the player leaves.

mod canvas;
mod input;
mod panel;
mod pump;
mod stage;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use macroquad::prelude::*;
use netblob::DisconnectReason;
use netblob_arena::{Error, Guest};

use canvas::Canvas;
use input::Input;
use pump::Pump;

/// Shows the game until the player quits or the time is up. Returns what ended the connection, if it failed.
pub(crate) fn run(guest: Guest, place: String, limit: Option<Duration>) -> Result<(), Error> {
    let pump = Pump::start(guest)?;
    let conf = Conf {
        window_title: "netblob arena".into(),
        window_width: canvas::SIZE.x as i32,
        window_height: canvas::SIZE.y as i32,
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

async fn frames(pump: Pump, place: &str, limit: Option<Duration>) -> Result<(), Error> {
    let start = Instant::now();
    let mut canvas = Canvas::new()?;
    let mut input = Input::new();
    prevent_quit();
    while !input.wants_to_quit() && limit.is_none_or(|limit| start.elapsed() < limit) {
        canvas.begin();
        frame(&pump, &canvas, &mut input, place);
        next_frame().await;
    }
    pump.stop().filter(|error| !host_left(error)).map_or(Ok(()), Err)
}

/// Copies what it draws out of the seat, so that the connection does not wait for the drawing.
fn frame(pump: &Pump, canvas: &Canvas, input: &mut Input, place: &str) {
    let mut seat = pump.seat();
    let scene = seat.guest.scene();
    seat.controls = input.read(&mut seat.guest, scene.mine(), canvas.pointer() - stage::CORNER);
    let farewell = seat.ended.as_ref().map(farewell);
    drop(seat);
    stage::draw(canvas, &scene, farewell.as_deref());
    panel::draw(canvas, &scene, place, input.draft());
}

fn host_left(error: &Error) -> bool {
    error.downcast_ref() == Some(&DisconnectReason::ClosedByPeer)
}

fn farewell(error: &Error) -> String {
    if host_left(error) { "The host has ended the game".into() } else { format!("Disconnected: {error}") }
}
