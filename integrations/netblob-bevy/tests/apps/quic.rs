//! The plugins over QUIC on loopback.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use netblob::DisconnectReason;
use netblob_bevy::prelude::*;
use netblob_bevy::quic::*;

use crate::game::*;
use crate::kit::*;

/// The apps' clocks move by a fixed step, so a stalled machine cannot time a connection out.
fn start(mut app: App) -> App {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(5))).finish();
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
        std::thread::sleep(Duration::from_millis(1));
    }
}

struct Listening {
    listener: Entity,
    address: SocketAddr,
    fingerprint: Fingerprint,
}

fn listen() -> (Vec<App>, Listening) {
    let (mut app, identity) = (start(server_app(ServerPlugin::default())), Identity::self_signed().unwrap());
    let mut quic = QuicServer::bind("127.0.0.1:0", &identity, ServerOptions::default()).unwrap();
    quic.follow_game_clock();
    let address = quic.local_addr();
    let listener = app.world_mut().spawn(QuicListener::new(quic)).id();
    app.world_mut().spawn((Replicate, Id(1)));
    (vec![app], Listening { listener, address, fingerprint: identity.fingerprint() })
}

fn connect(address: SocketAddr, fingerprint: Fingerprint) -> App {
    let mut app = start(client_app());
    let mut quic = QuicClient::connect(address, &Trust::fingerprint(fingerprint), "ticket").unwrap();
    quic.follow_game_clock();
    app.world_mut().spawn(QuicLink::new(quic));
    app
}

#[test]
fn a_game_runs_over_quic_until_a_kick() {
    let (mut apps, server) = listen();
    apps.push(connect(server.address, server.fingerprint));
    let client = until(&mut apps, |apps| apps[0].take::<ClientConnected>().pop()).client;
    assert_eq!(apps[0].world().get::<QuicPeer>(client).unwrap().token, b"ticket");
    until(&mut apps, |apps| apps[1].ids().pop());
    apps[1].write(ToServer::new(Say(7)));
    assert_eq!(until(&mut apps, |apps| apps[0].take::<FromClient<Say>>().pop()).client, client);

    apps[0].world_mut().resource_mut::<NetServer>().kick(client, "bedtime");
    let reason = until(&mut apps, |apps| apps[1].take::<Disconnected>().pop()).reason;
    assert!(matches!(&reason, EndReason::Protocol(DisconnectReason::Kicked { reason, .. }) if reason == "bedtime"));
    until(&mut apps, |apps| apps[0].take::<ClientDisconnected>().pop());
    assert_eq!((count::<With<QuicPeer>>(&mut apps[0]), count::<With<QuicLink>>(&mut apps[1])), (0, 0));
}

#[test]
fn a_client_is_told_of_a_wrong_certificate_and_of_a_stopped_server() {
    let (mut apps, server) = listen();
    apps[0].world_mut().resource_mut::<NetServer>().stop();
    apps.push(connect(server.address, Identity::self_signed().unwrap().fingerprint()));
    apps.push(connect(server.address, server.fingerprint));
    for (client, words) in [(1, "not trusted"), (2, "not running")] {
        let reason = until(&mut apps, |apps| apps[client].take::<Disconnected>().pop()).reason;
        assert!(reason.to_string().contains(words), "{reason}");
    }
}

#[test]
fn despawning_a_link_a_session_or_the_listener_ends_both_ends() {
    let (mut apps, server) = listen();
    let ends: [fn(&mut [App], Entity, Entity); 3] = [
        |apps, _, _| {
            let world = apps[1].world_mut();
            let link = world.query_filtered::<Entity, With<QuicLink>>().single(world).unwrap();
            world.despawn(link);
        },
        |apps, session, _| _ = apps[0].world_mut().despawn(session),
        |apps, _, listener| _ = apps[0].world_mut().despawn(listener),
    ];
    for end in ends {
        apps.push(connect(server.address, server.fingerprint));
        until(&mut apps, |apps| apps[1].ids().pop());
        let session = apps[0].take::<ClientConnected>()[0].client;
        end(&mut apps, session, server.listener);
        let near = until(&mut apps, |apps| apps[0].take::<ClientDisconnected>().pop()).reason;
        let far = until(&mut apps, |apps| apps[1].take::<Disconnected>().pop()).reason;
        assert!(![near, far].contains(&EndReason::Protocol(DisconnectReason::TimedOut)));
        apps.pop();
    }
}
