//! Connections begin and end.

use aeronet_io::connection::Disconnect;
use bevy_app::App;
use netblob::sim::Faults;
use netblob::{Config, DisconnectReason};
use netblob_bevy::*;

use crate::game::*;
use crate::rig::{FRAME, Rig};

/// Why the server and the first client say that their connection ended, having checked that both have cleaned up.
fn reasons(rig: &mut Rig) -> [EndReason; 2] {
    rig.settle();
    let [near] = &rig.server.take::<ClientDisconnected>()[..] else { panic!("the server did not report once") };
    let [far] = &rig.clients[0].take::<Disconnected>()[..] else { panic!("the client did not report once") };
    assert_eq!((near.client, far.session), (rig.session(0), rig.ends[0].1.session));
    assert!(rig.server.world().get_entity(near.client).is_err());
    assert!(rig.clients[0].world().get_entity(far.session).is_err());
    assert_eq!(rig.clients[0].ids(), []);
    [near.reason.clone(), far.reason.clone()]
}

fn playing() -> Rig {
    let mut rig = Rig::new(1, Faults::none());
    let client = rig.session(0);
    rig.spawn((Id(1), OwnedBy(client)));
    assert_eq!(rig.each(App::ids), [[1]]);
    assert_eq!(rig.server.take::<ClientConnected>()[0].client, client);
    assert_eq!(rig.clients[0].take::<Connected>().len(), 1);
    rig
}

#[test]
fn the_server_ends_a_connection_and_still_knows_what_the_client_owned() {
    let mut rig = playing();
    let client = rig.session(0);
    rig.net().disconnect(client);
    assert_eq!(reasons(&mut rig), [DisconnectReason::Closed, DisconnectReason::ClosedByPeer].map(EndReason::Protocol));
    assert_eq!(rig.server.read(1), Some(OwnedBy(client)));
}

#[test]
fn a_client_leaves_and_connects_again() {
    let mut rig = playing();
    rig.clients[0].world_mut().resource_mut::<NetClient>().disconnect();
    assert_eq!(reasons(&mut rig), [DisconnectReason::ClosedByPeer, DisconnectReason::Closed].map(EndReason::Protocol));
    rig.ends[0] = rig.open(0);
    assert_eq!(rig.each(|client| (client.ids(), client.read::<Owned>(1).is_some())), [(vec![1], false)]);
}

#[test]
fn a_client_leaves_and_opens_its_next_session_in_one_frame() {
    let mut rig = playing();
    let first = rig.clients[0].find(1);
    rig.clients[0].world_mut().resource_mut::<NetClient>().disconnect();
    rig.ends[0] = rig.open(0);
    assert_eq!(rig.each(App::ids), [[1]]);
    assert_ne!(rig.clients[0].find(1), first);
}

#[test]
fn a_dead_link_times_out() {
    let mut rig = playing();
    rig.ends[0].0.link.black_out_until(FRAME * 10_000);
    rig.ends[0].1.link.black_out_until(FRAME * 10_000);
    rig.run(1100);
    assert_eq!(reasons(&mut rig), [DisconnectReason::TimedOut, DisconnectReason::TimedOut].map(EndReason::Protocol));
}

#[test]
fn a_session_that_closes_or_is_despawned_ends_its_connection() {
    let mut rig = playing();
    let (near, far) = (rig.session(0), rig.ends[0].1.session);
    rig.server.world_mut().trigger(Disconnect::new(near, "banned"));
    rig.clients[0].world_mut().despawn(far);
    let [near, far] = reasons(&mut rig);
    assert!(near == EndReason::Session("banned".into()) && matches!(far, EndReason::Session(_)));
}

#[test]
fn a_second_session_is_closed_and_the_first_goes_on() {
    let mut rig = playing();
    let (_, second) = rig.open(0);
    rig.spawn(Id(2));
    assert_eq!(rig.each(App::ids), [[1, 2]]);
    let closed: Vec<_> = rig.clients[0].take::<Disconnected>().iter().map(|closed| closed.session).collect();
    assert_eq!(closed, [second.session]);
}

#[test]
fn a_client_with_other_types_is_told_which() {
    let (mut rig, mut client) = (Rig::new(0, Faults::none()), client_app());
    client.replicate::<Modded>();
    rig.spawn(Id(1));
    rig.join(client);
    let [near, far] = reasons(&mut rig);
    assert!(matches!(near, EndReason::Protocol(DisconnectReason::SchemaMismatch { .. })), "{near}");
    assert!(far.to_string().contains("Modded"), "{far}");
}

#[test]
fn an_app_with_both_plugins_can_host() {
    let mut server = server_app(ServerPlugin::default());
    server.add_plugins(ClientPlugin::default()).replicate::<Id>();
    let mut rig = Rig::with(server, Faults::none());
    rig.join(client_app());
    rig.spawn(Id(1));
    assert_eq!(rig.each(App::ids), [[1]]);
}

#[test]
fn both_plugins_take_a_config_and_record_their_traffic() {
    let config = Config::default().record_traffic(true);
    let mut rig = Rig::with(server_app(ServerPlugin::default().config(config.clone())), Faults::none());
    rig.join(app(ClientPlugin::default().config(config)));
    rig.spawn(health(9));
    rig.settle();
    rig.clients[0].write(ToServer::new(Say(1)));
    rig.settle();
    assert!(rig.net().traffic().unwrap().to_string().contains("Health"));
    assert!(rig.clients[0].world().resource::<NetClient>().traffic().unwrap().to_string().contains("Say"));
}

#[test]
#[should_panic = "before `App::finish`"]
fn a_type_registered_too_late_is_refused() {
    Rig::new(0, Faults::none()).server.replicate::<Modded>();
}

#[test]
#[should_panic = "add `TimePlugin`"]
fn an_app_without_a_clock_is_refused() {
    App::new().add_plugins(ServerPlugin::default()).finish();
}
