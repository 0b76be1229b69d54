//! The window: one frame after another until the player leaves.

mod canvas;
mod input;
mod panel;
mod stage;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use macroquad::prelude::*;
use netblob::DisconnectReason;
use netblob_arena::{Error, Guest};

use canvas::Canvas;
use input::Input;

/// Shows the game until the player quits or the time is up. Returns what ended the connection, if it failed.
pub(crate) fn run(guest: Guest, place: String, limit: Option<Duration>) -> Result<(), Error> {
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
        let _ = report.send(frames(guest, &place, limit).await);
    });
    outcome.try_recv().unwrap_or(Ok(()))
}

async fn frames(mut guest: Guest, place: &str, limit: Option<Duration>) -> Result<(), Error> {
    let start = Instant::now();
    let mut canvas = Canvas::new()?;
    let mut input = Input::new();
    let mut ended = None;
    let mut scene = guest.scene();
    prevent_quit();
    while !input.wants_to_quit() && limit.is_none_or(|limit| start.elapsed() < limit) {
        canvas.begin();
        let controls = input.read(&mut guest, scene.mine(), canvas.pointer() - stage::CORNER);
        if ended.is_none() {
            ended = guest.update(controls).err();
        }
        if guest.stats().packets_received == 0
            && let Some(error) = ended.take()
        {
            return Err(format!("cannot join: {error}").into());
        }
        scene = guest.scene();
        stage::draw(&canvas, &scene, ended.as_ref().map(farewell).as_deref());
        panel::draw(&canvas, &guest, &scene, place, input.draft());
        next_frame().await;
    }
    guest.leave();
    ended.filter(|error| !host_left(error)).map_or(Ok(()), Err)
}

fn host_left(error: &Error) -> bool {
    error.downcast_ref() == Some(&DisconnectReason::ClosedByPeer)
}

fn farewell(error: &Error) -> String {
    if host_left(error) { "The host has ended the game".into() } else { format!("Disconnected: {error}") }
}
