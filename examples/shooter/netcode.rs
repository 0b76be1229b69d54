//! All of the shooter's netcode: the server's tick and the client's frame. This is the file to copy.

use std::time::Duration;

use netblob::input::Input;
use netblob::predict::{Pawn, Settings};
use netblob::{Client, Error, Server};

use crate::rules::{self, Effects};
use crate::state::{Log, Screen, Seat, World};
use crate::types::{Controls, Player, Rocket};

/// Runs after the server has read its packets, and before it ticks.
pub fn serve(server: &mut Server, world: &mut World, log: &mut Log) -> Result<(), Error> {
    world.fly_rockets().into_iter().try_for_each(|spent| server.despawn(spent))?;
    for pawn in world.pawns() {
        while let Some(late) = server.take_late_press::<Controls>(pawn)? {
            set_off(rules::fire(world.player(pawn), &late.value), &late, server, world, log)?;
        }
        let input = server.take_input::<Controls>(pawn)?;
        set_off(rules::step(world.player(pawn), &input.value), &input, server, world, log)?;
    }
    world.players.iter().try_for_each(|(object, player)| server.sync(*object, player))?;
    world.rockets.iter().try_for_each(|(object, rocket, _)| server.sync(*object, rocket))
}

fn set_off(
    effects: Effects,
    input: &Input<Controls>,
    server: &mut Server,
    world: &mut World,
    log: &mut Log,
) -> Result<(), Error> {
    // A shot is judged in the scene that the shooter had on the screen.
    let seen = server.owner(input.pawn).map(|shooter| server.scene(shooter, input.view));
    let victim = effects.shot.zip(seen).and_then(|(shot, seen)| shot.victim(input.pawn, seen.all::<Player>()));
    victim.inspect(|&victim| world.wound(victim, input.pawn));
    log.applied.push((input.clone(), server.current_tick() + 1, victim));
    if let Some(rocket) = effects.rocket {
        world.rockets.push((server.spawn_predicted(&rocket, input.spawn_key(0))?, rocket, input.pawn));
    }
    Ok(())
}

/// Runs after the client has read its packets, and before it ticks. Gives what to draw.
pub fn frame(client: &mut Client, now: Duration, seat: &mut Seat, log: &mut Log) -> Result<Screen, Error> {
    let step = |player: &mut Player, input: &Input<Controls>| (rules::step(player, &input.value), input.clone());
    let view = client.scene_time(now);
    let mut screen = Screen { players: client.scene(view).all::<Player>().collect(), rockets: Vec::new() };
    log.spawn_events.extend(seat.rockets.reconcile(client, rules::fly)?);
    if let Some(me) = Pawn::follow(&mut seat.me, client, Settings::default())? {
        log.corrections.extend(me.reconcile(client, step)?);
        client.set_input(me.id(), &seat.pad.read(now, me.id(), me.value(), &screen), view)?;
        while let Some(tick) = client.poll_tick(now) {
            let (effects, input) = me.advance(client, step)?;
            seat.rockets.advance(tick, rules::fly);
            effects.rocket.map(|rocket| seat.rockets.spawn(client, input.spawn_key(0), rocket)).transpose()?;
            log.predict(input, effects.shot, client);
        }
        screen.replace_player(me.id(), me.shown(client, now));
    }
    let others = client.scene(view).all::<Rocket>().filter(|(id, _)| !seat.rockets.replaces(*id));
    screen.rockets =
        others.map(|(_, rocket)| rocket).chain(seat.rockets.shown(client, now).map(|(_, rocket)| rocket)).collect();
    Ok(screen)
}
