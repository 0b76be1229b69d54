//! All of the shooter's netcode: the server's tick and the client's frame. This is the file to copy.

use std::time::Duration;

use netblob::input::Input;
use netblob::predict::{Pawn, Settings};
use netblob::{Client, Error, Server};

use crate::rules::{self, Effects};
use crate::state::{Screen, Seat, World};
use crate::types::{Controls, Player, Rocket};

/// Runs after the server has read its packets, and before it ticks.
pub fn serve(server: &mut Server, world: &mut World) -> Result<(), Error> {
    world.fly_rockets().into_iter().try_for_each(|spent| server.despawn(spent))?;
    for pawn in world.pawns() {
        while let Some(late) = server.take_late_press::<Controls>(pawn)? {
            set_off(rules::fire(world.player(pawn), &late.value), late, server, world)?;
        }
        let input = server.take_input::<Controls>(pawn)?;
        set_off(rules::step(world.player(pawn), &input.value), input, server, world)?;
    }
    world.players.iter().try_for_each(|(object, player)| server.sync(*object, player))?;
    world.rockets.iter().try_for_each(|(object, rocket, _)| server.sync(*object, rocket))
}

fn set_off(effects: Effects, input: Input<Controls>, server: &mut Server, world: &mut World) -> Result<(), Error> {
    if let (Some(shot), Some(shooter)) = (effects.shot, server.owner(input.pawn)) {
        // A shot is judged in the scene that the shooter had on the screen.
        world.shoot(&input, shot.victim(input.pawn, server.scene(shooter, input.view).all::<Player>()));
    }
    if let Some(rocket) = effects.rocket {
        world.rockets.push((server.spawn_predicted(&rocket, input.spawn_key(0))?, rocket, input.pawn));
    }
    world.log.inputs.push(input);
    Ok(())
}

/// Runs after the client has read its packets, and before it ticks. Gives what to draw.
pub fn frame(client: &mut Client, now: Duration, seat: &mut Seat) -> Result<Screen, Error> {
    let step = |player: &mut Player, input: &Input<Controls>| (rules::step(player, &input.value), input.clone());
    seat.log.spawn_events.extend(seat.rockets.reconcile(client, |rocket, _| rules::fly(rocket))?);
    let view = client.scene_time(now);
    let mut screen = Screen::new(client.scene(view).all::<Player>(), client.scene(view).all::<Rocket>());
    if let Some(me) = Pawn::follow(&mut seat.me, client, Settings::default())? {
        seat.log.corrections.extend(me.reconcile(client, step)?);
        client.set_input(me.id(), &seat.pad.read(now, me.id(), me.value(), &screen), view)?;
        while let Some(tick) = client.poll_tick(now) {
            let (effects, input) = me.advance(client, step)?;
            seat.rockets.advance(tick, |rocket, _| rules::fly(rocket));
            if let Some(rocket) = effects.rocket {
                seat.rockets.spawn(client, input.spawn_key(0), rocket)?;
            }
            seat.log.on_predicted(input, effects.shot, client);
        }
        screen.players.insert(me.id(), me.shown(client, now));
    }
    screen.rockets.retain(|&id, _| !seat.rockets.replaces(id));
    screen.own_rockets.extend(seat.rockets.shown(client, now));
    Ok(screen)
}
