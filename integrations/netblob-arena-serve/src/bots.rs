//! Bots that join as native guests do, over QUIC, so that one port has both kinds of player.

use std::thread;
use std::time::{Duration, Instant};

use glam::Vec2;
use netblob_arena::protocol::{Controls, TICK};
use netblob_arena::{Bot, Door, Error, Guest};
use netblob_quic::{QuicClient, Trust};

/// Each plays on a thread of its own, until the game ends.
pub(crate) fn send_in(door: &Door, count: usize) -> Result<(), Error> {
    for name in Bot::NAMES.into_iter().take(count) {
        let quic = QuicClient::connect(door.address(), &Trust::fingerprint(door.fingerprint()), name)?;
        thread::spawn(move || println!("{name} has left: {}", play(Guest::new(quic, Duration::ZERO))));
    }
    Ok(())
}

/// Returns what ended the connection.
fn play(mut guest: Guest<QuicClient>) -> Error {
    let (start, mut bot, mut random) = (Instant::now(), Bot::default(), fastrand::Rng::new());
    loop {
        let scene = guest.scene(start.elapsed());
        let others = scene.ships.iter().filter(|seen| seen.ship.wrecked.is_none());
        let targets: Vec<Vec2> = others.map(|seen| seen.ship.position.into()).collect();
        let controls = scene.mine().map_or_else(Controls::default, |ship| bot.steer(ship, &targets, &mut random));
        if let Err(error) = guest.update(start.elapsed(), controls) {
            return error;
        }
        thread::sleep(TICK);
    }
}
