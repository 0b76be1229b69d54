//! Logins, kicks, changes of map and spectators.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::matches::Epoch;
use netblob::sim::Faults;
use netblob::{Config, DisconnectReason};
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::bad_link;

fn kick_reasons(client: &mut App) -> Vec<String> {
    let text = |reason| match reason {
        EndReason::Protocol(DisconnectReason::Kicked { reason, .. }) => reason,
        other => panic!("{other}"),
    };
    logged::<EndReason>(client).into_iter().map(text).collect()
}

/// The password is 1.
fn with_login() -> Game {
    let game = Game::new(|app| {
        observe(app, |it: &FromServer<Say>| it.blob.0);
        observe(app, |it: &LoadMap| it.epoch);
        observe(app, |it: &ClientReady| it.client);
        app.add_observer(|login: On<FromClient<Say>>, mut net: ResMut<NetServer>| match login.blob.0 {
            1 => net.admit(login.client).unwrap(),
            _ => net.kick(login.client, "wrong password"),
        });
    });
    game.config(Config::default().hold_connections(true))
}

#[test]
fn a_client_gets_only_its_own_blobs_until_it_has_logged_in_and_is_told_why_it_is_refused() {
    let mut rig = with_login().start(2, bad_link());
    let first = rig.session(0);
    rig.spawn(Id(1));
    rig.server.write(ToClients::all(Say(7)));
    rig.server.write(ToClients::one(first, Say(8)));
    assert_eq!(rig.each(|client| (client.ids().len(), logged::<u32>(client))), [(0, vec![8]), (0, vec![])]);
    assert!(!rig.net().is_admitted(first));

    rig.clients[0].write(ToServer::new(Say(1)));
    rig.clients[1].write(ToServer::new(Say(2)));
    let refused = vec!["wrong password".to_owned()];
    assert_eq!(rig.each(|client| (client.ids(), kick_reasons(client))), [(vec![1], vec![]), (vec![], refused)]);
    assert!(rig.net().is_admitted(first));
}

#[test]
fn a_kicked_player_gets_the_frames_blobs_and_the_reason() {
    let mut rig = Game::new(|app| observe(app, |it: &FromServer<Say>| it.blob.0)).start(1, bad_link());
    let client = rig.session(0);
    rig.server.write(ToClients::one(client, Say(5)));
    rig.net().kick(client, "idle");
    rig.settle();
    assert_eq!(rig.each(|client| (logged::<u32>(client), kick_reasons(client))), [(vec![5], vec!["idle".to_owned()])]);
}

#[test]
fn nothing_of_a_new_map_comes_before_the_client_is_ready_and_a_stranger_stays_out() {
    let mut rig = with_login().start(2, bad_link());
    rig.clients[0].write(ToServer::new(Say(1)));
    let old: Vec<_> = (0..100).map(|id| rig.spawn(Id(id))).collect();
    assert_eq!(rig.each(|client| client.ids().len()), [100, 0]);

    old.into_iter().for_each(|entity| _ = rig.server.world_mut().despawn(entity));
    (100..200).for_each(|id| _ = rig.spawn(Id(id)));
    rig.net().change_map();
    rig.server.write(ToClients::all(Say(42)));
    assert_eq!(rig.each(|client| (client.ids().len(), logged::<u32>(client))), [(0, vec![42]), (0, vec![])]);
    let [epoch] = logged::<Epoch>(&mut rig.clients[0])[..] else { panic!("it was not asked to load once") };
    assert!(!rig.clients[0].world_mut().run_system_cached(is_playing).unwrap());

    net_client(&mut rig.clients[0]).ready(epoch);
    assert_eq!(rig.each(App::ids), [Vec::from_iter(100..200), vec![]]);
    assert!(rig.clients[0].world_mut().run_system_cached(is_playing).unwrap());
    assert_eq!(logged::<Entity>(&mut rig.server), [rig.session(0)]);
}

#[test]
fn a_spectator_sees_its_targets_fields_and_owns_nothing() {
    let mut rig = Game::new(|_| {}).start(2, Faults::none());
    let player = rig.session(0);
    rig.spawn((Id(1), Secrets { gold: 5, ..Secrets::default() }, OwnedBy(player)));
    let seen = |client: &mut App| (client.read::<Secrets>(1).unwrap().gold, client.read::<Owned>(1).is_some());
    rig.edit_session(1).insert(Spectates(player));
    assert_eq!(rig.each(seen), [(5, true), (5, false)]);
    rig.edit_session(1).remove::<Spectates>();
    assert_eq!(rig.each(seen), [(5, true), (0, false)]);
}

#[test]
fn an_observer_of_a_disconnect_reads_the_session_and_the_player_returns_to_its_entity() {
    let game = Game::new(|app| {
        app.init_resource::<Log<u32>>();
        app.add_observer(|left: On<ClientDisconnected>, accounts: Query<&Id>, mut log: ResMut<Log<u32>>| {
            log.0.push(accounts.get(left.client).unwrap().0);
        });
    });
    let mut rig = game.start(1, Faults::none());
    let first = rig.edit_session(0).insert(Id(77)).id();
    rig.spawn((Id(1), Secrets { gold: 5, ..Secrets::default() }, OwnedBy(first)));
    net_client(&mut rig.clients[0]).disconnect();
    rig.settle();
    assert_eq!((logged::<u32>(&mut rig.server), rig.server.ids()), (vec![77], vec![1]));

    rig.ends[0] = rig.open(0);
    let second = rig.session(0);
    rig.server.edit(1).insert(OwnedBy(second));
    assert_eq!(rig.each(|client| client.read::<Secrets>(1).unwrap().gold), [5]);
}
