//! A player in the server's own app: a host, or a single player.

use aeronet_io::connection::Disconnect;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::matches::LocalLink;

pub use crate::client::HostLink;
use crate::client::{self, NetClient, ServerLink};
use crate::server::{self, ClientLink, NetServer};
use crate::setup::NetSystems;

#[derive(Component)]
struct Pipe(LocalLink);

pub(crate) fn install(app: &mut App, has_input: bool) {
    app.add_systems(PreUpdate, (open, exchange).chain().in_set(client::Step::Poll).before(server::Step::Poll))
        .add_systems(PostUpdate, exchange.after(NetSystems::Send));
    if has_input {
        app.add_systems(FixedPreUpdate, (send_input, exchange).chain().before(NetSystems::Input))
            .add_systems(FixedLast, exchange.after(NetSystems::Send));
        let draw = (hold_time, client::dispatch, client::draw).chain().run_if(is_hosting);
        let (steps, games_systems) =
            (RunFixedMainLoopSystems::FixedMainLoop, RunFixedMainLoopSystems::AfterFixedMainLoop);
        app.configure_sets(PreUpdate, client::Step::Draw.run_if(not(is_hosting)))
            .add_systems(RunFixedMainLoop, draw.after(steps).before(games_systems));
    } else {
        app.add_systems(PostUpdate, hold_time.after(exchange).run_if(is_hosting));
    }
}

fn is_hosting(client: Res<NetClient>) -> bool {
    client.link.as_ref().is_some_and(|link| link.host.is_some())
}

/// A host's scene stops at the newest tick, so its time runs evenly only if it is read after the frame's ticks.
fn hold_time(mut client: ResMut<NetClient>) {
    let now = client.now;
    if let Some(link) = client.link.as_mut().filter(|link| link.client.has_scenes()) {
        link.held_time = Some(link.client.scene_time(now));
    }
}

/// A host predicts nothing: its input goes to the step that is about to run.
fn send_input(mut client: ResMut<NetClient>) {
    let now = client.now;
    if let Some(link) = client.link.as_mut().filter(|link| link.host.is_some()) {
        while link.client.poll_tick(now).is_some() {}
        link.client.tick(now);
    }
}

fn open(
    mut server: ResMut<NetServer>,
    mut client: ResMut<NetClient>,
    new: Query<Entity, (With<HostLink>, With<ServerLink>, Without<Pipe>)>,
    mut commands: Commands,
) {
    for session in &new {
        if !server.is_running() {
            commands.trigger(Disconnect::new(session, server::NOT_RUNNING));
            continue;
        }
        let now = client.now;
        let Some(link) = client.link_of(session, &mut commands) else { continue };
        let (pipe, local) = LocalLink::connect(&mut server.server, now);
        link.client = local;
        link.host = Some(|world, root| world.resource::<NetServer>().entity(root.into()));
        server.add_client(session, pipe.connection());
        commands.entity(session).try_insert((ClientLink, Pipe(pipe)));
    }
}

/// Carries the packets of both directions.
fn exchange(mut server: ResMut<NetServer>, mut client: ResMut<NetClient>, mut pipes: Query<&mut Pipe>) {
    let now = client.now;
    if let Some(link) = &mut client.link
        && let Ok(mut pipe) = pipes.get_mut(link.session)
    {
        pipe.0.exchange(&mut server.server, &mut link.client, now);
    }
}
