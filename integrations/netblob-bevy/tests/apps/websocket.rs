//! The plugins over a real WebSocket on loopback.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use aeronet_io::connection::{Disconnect, LocalAddr};
use aeronet_websocket::client::{ClientConfig, WebSocketClient, WebSocketClientPlugin};
use aeronet_websocket::server::{ServerConfig, WebSocketServer, WebSocketServerPlugin};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use netblob_bevy::*;

use crate::game::*;

/// The apps' clocks move by a fixed step, so a stalled machine cannot time a connection out.
fn start(mut app: App, io: impl Plugin) -> App {
    app.add_plugins(io).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(1))).finish();
    app
}

#[track_caller]
fn until<T>(apps: &mut [App], mut found: impl FnMut(&mut [App]) -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        apps.iter_mut().for_each(App::update);
        if let Some(found) = found(apps) {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A server app, and its URL.
fn open() -> (Vec<App>, String) {
    let mut apps =
        vec![start(server_app(ServerPlugin::default().tick_interval(Duration::ZERO)), WebSocketServerPlugin)];
    let config = ServerConfig::builder().with_bind_address((Ipv4Addr::LOCALHOST, 0).into()).with_no_encryption();
    let server = apps[0].world_mut().commands().spawn(AcceptClients).queue(WebSocketServer::open(config)).id();
    apps[0].world_mut().flush();
    let address = until(&mut apps, |apps| apps[0].world().get::<LocalAddr>(server).copied());
    (apps, format!("ws://{}", address.0))
}

fn connect(app: App, url: &str) -> (App, Entity) {
    let mut app = start(app, WebSocketClientPlugin);
    let config = ClientConfig::builder().with_no_encryption().disable_nagle();
    let session = app.world_mut().commands().spawn(ServerLink).queue(WebSocketClient::connect(config, url)).id();
    app.world_mut().flush();
    (app, session)
}

#[test]
fn a_game_runs_over_a_websocket() {
    let (mut apps, url) = open();
    let (first, session) = connect(client_app(), &url);
    apps.push(first);
    let owner = until(&mut apps, |apps| apps[0].take::<ClientConnected>().pop()).client;
    let hero = apps[0].world_mut().spawn((Replicate, Id(1), health(100), OwnedBy(owner))).id();
    apps.push(connect(client_app(), &url).0);
    until(&mut apps, |apps| apps.iter_mut().all(|app| app.ids() == [1]).then_some(()));
    assert!(apps[1].read::<Owned>(1).is_some() && apps[2].read::<Owned>(1).is_none());

    let replica = apps[1].find(1);
    apps[1].write(ToServer::new(Say(7)).on(replica));
    let heard = until(&mut apps, |apps| apps[0].take::<FromClient<Say>>().pop());
    assert_eq!((heard.client, heard.target, heard.blob), (owner, Some(hero), Say(7)));

    let map = Map(vec![7; 20_000]);
    apps[0].write(ToClients::all_except(owner, map.clone()));
    assert!(until(&mut apps, |apps| apps[2].take::<FromServer<Map>>().pop()).blob == map);

    apps[0].edit(1).insert(Stunned).remove::<Health>();
    until(&mut apps, |apps| apps[2].read::<Stunned>(1));
    assert_eq!(apps[2].read::<Health>(1), None);

    apps[1].world_mut().trigger(Disconnect::new(session, "bedtime"));
    let left = until(&mut apps, |apps| apps[0].take::<ClientDisconnected>().pop());
    assert!(left.client == owner && matches!(left.reason, EndReason::Session(_)));
    assert_eq!(apps[1].ids(), []);

    apps[0].edit(1).despawn();
    until(&mut apps, |apps| apps[2].ids().is_empty().then_some(()));
}

#[test]
fn a_client_hears_that_its_server_has_gone() {
    let (mut apps, url) = open();
    apps[0].world_mut().spawn((Replicate, Id(1)));
    apps.push(connect(client_app(), &url).0);
    until(&mut apps, |apps| apps[1].ids().pop());
    drop(apps.remove(0));
    let gone = until(&mut apps, |apps| apps[0].take::<Disconnected>().pop());
    assert!(matches!(gone.reason, EndReason::Session(_)) && apps[0].ids().is_empty());
}

#[test]
fn a_session_that_never_opens_is_reported() {
    let (client, session) = connect(client_app(), "not a URL");
    let failed = until(&mut [client], |apps| apps[0].take::<Disconnected>().pop());
    assert!(failed.session == session && matches!(failed.reason, EndReason::Session(_)));
}

#[test]
fn a_client_with_other_types_learns_why_its_socket_closed() {
    let ((mut apps, url), mut client) = (open(), client_app());
    client.replicate::<Modded>();
    apps.push(connect(client, &url).0);
    let reason = until(&mut apps, |apps| apps[1].take::<Disconnected>().pop()).reason;
    assert!(reason.to_string().contains("the protocols differ"), "{reason}");
}
