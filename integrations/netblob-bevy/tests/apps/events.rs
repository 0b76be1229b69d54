//! Blobs as events, their order, and how long messages and their entities last.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Fixed, Time, Virtual};
use netblob::sim::Faults;
use netblob_bevy::Cause;
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::{Rig, bad_link};

#[derive(NetBlob, Clone)]
#[net(from = both)]
struct Shout(u32);

#[test]
fn observers_get_blobs_of_two_types_in_the_order_of_writing_and_triggering() {
    let game = Game::new(|app| {
        app.add_blob::<Shout>();
        observe(app, |it: &FromServer<Say>| it.blob.0);
        observe(app, |it: &FromServer<Shout>| it.blob.0);
        observe(app, |it: &FromClient<Say>| it.blob.0);
        observe(app, |it: &FromClient<Shout>| it.blob.0);
    });
    let mut rig = game.start(1, bad_link());
    for number in 0..120 {
        let (server, client) = (rig.server.world_mut(), rig.clients[0].world_mut());
        match number % 7 {
            0 | 4 => {
                _ = (
                    server.write_message(ToClients::all(Say(number))),
                    client.write_message(ToServer::new(Say(number))),
                )
            }
            1 | 2 | 6 => {
                _ = (server.trigger(ToClients::all(Shout(number))), client.trigger(ToServer::new(Shout(number))))
            }
            _ => _ = (server.trigger(ToClients::all(Say(number))), client.trigger(ToServer::new(Say(number)))),
        }
        if number % 25 == 0 {
            rig.step();
        }
    }
    assert_eq!(rig.each(logged::<u32>), [Vec::from_iter(0..120)]);
    assert_eq!(logged::<u32>(&mut rig.server), Vec::from_iter(0..120));
}

/// Logs, for each message that names an entity, whether that is there.
fn check_entities(app: &mut App, schedule: impl ScheduleLabel) {
    let check = |mut notified: MessageReader<Notified<Health>>,
                 mut said: MessageReader<FromServer<Say>>,
                 mut departed: MessageReader<Departed>,
                 ids: Query<&Id>,
                 mut log: ResMut<Log<bool>>| {
        let named = notified.read().map(|it| it.entity).chain(said.read().flat_map(|it| it.target));
        log.0.extend(named.chain(departed.read().map(|it| it.entity)).map(|entity| ids.contains(entity)));
    };
    app.init_resource::<Log<bool>>().add_systems(schedule, check);
}

fn slow_steps() -> Game {
    Game::new(|app| {
        app.insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(73)));
        check_entities(app, First);
        check_entities(app, FixedUpdate);
        check_entities(app, Last);
    })
}

#[test]
fn no_message_names_an_entity_that_is_gone_in_any_schedule() {
    let mut rig = slow_steps().start(1, Faults::none());
    for id in 0..40 {
        let entity = rig.spawn((Id(id), health(100)));
        rig.run(8);
        rig.server.edit(id).insert(health(0));
        rig.server.write(ToClients::all(Say(id)).on(entity));
        rig.run(id as usize % 5);
        rig.server.edit(id).despawn();
    }
    rig.run(30);
    assert_eq!(logged::<bool>(&mut rig.clients[0]), [true; 40 * 3 * 3]);
    assert_eq!(rig.clients[0].ids(), []);
}

#[test]
fn a_last_blob_arrives_before_the_disconnect_and_finds_its_entity() {
    let mut rig = slow_steps().start(1, bad_link());
    let (entity, client) = (rig.spawn(Id(1)), rig.session(0));
    rig.server.write(ToClients::one(client, Say(1)).on(entity));
    rig.net().disconnect_after_blobs(client);
    assert_eq!(rig.each(|client| (logged::<bool>(client), logged::<EndReason>(client).len())), [(vec![true; 3], 1)]);
    assert_eq!(rig.clients[0].ids(), []);
}

#[test]
fn a_clients_last_blob_arrives_before_its_disconnect() {
    let mut rig = Rig::new(1, bad_link());
    rig.clients[0].write(ToServer::new(Say(1)));
    net_client(&mut rig.clients[0]).disconnect_after_blobs();
    rig.settle();
    assert_eq!((rig.server.take::<FromClient<Say>>().len(), rig.server.take::<ClientDisconnected>().len()), (1, 1));
}

fn pause(app: &mut App) {
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
}

#[test]
fn messages_do_not_pile_up_while_the_game_is_paused() {
    let mut rig = Rig::new(1, Faults::none());
    pause(&mut rig.server);
    pause(&mut rig.clients[0]);
    for frame in 0..600 {
        for number in frame * 5..frame * 5 + 5 {
            rig.server.write(ToClients::all(Say(number)));
            rig.clients[0].write(ToServer::new(Say(number)));
        }
        rig.step();
        assert!(rig.server.world().resource::<Messages<FromClient<Say>>>().len() < 1200);
        assert!(rig.clients[0].world().resource::<Messages<FromServer<Say>>>().len() < 1200);
    }
    assert_eq!(rig.each(App::said), [Vec::from_iter(0..3000)]);
    assert_eq!(rig.server.take::<FromClient<Say>>().len(), 3000);
    assert!(matches!(rig.server.take::<NetError>()[..], [NetError { cause: Cause::Paused, .. }]));
}

#[test]
fn a_paused_client_still_loses_its_replicas_and_its_connection() {
    let mut rig = Rig::new(1, Faults::none());
    rig.spawn(Id(1));
    rig.spawn(Id(2));
    rig.settle();
    pause(&mut rig.clients[0]);
    rig.server.edit(1).despawn();
    rig.run(80);
    assert_eq!(rig.clients[0].ids(), [2]);
    rig.server.write(ToClients::all(Say(1)));
    let client = rig.session(0);
    rig.net().disconnect_after_blobs(client);
    rig.run(100);
    assert_eq!((rig.clients[0].ids().len(), rig.clients[0].take::<Disconnected>().len()), (0, 1));
}

#[derive(NetBlob, Clone)]
struct Blame(#[net(with = Mapped)] Entity);

#[test]
fn a_blob_that_comes_after_a_departure_keeps_the_entity_that_it_names() {
    let game = Game::new(|app| {
        let check = |mut blames: MessageReader<FromServer<Blame>>, ids: Query<&Id>, mut log: ResMut<Log<bool>>| {
            let named = blames.read().map(|it| it.blob.0).filter(|&entity| entity != Entity::PLACEHOLDER);
            log.0.extend(named.map(|entity| ids.contains(entity)));
        };
        app.insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(73)));
        app.add_blob::<Blame>().init_resource::<Log<bool>>().add_systems(FixedUpdate, check);
    });
    let mut rig = game.start(1, Faults::none());
    for delay in 1..16 {
        let entity = rig.spawn(Id(0));
        rig.run(10);
        rig.ends[0].1.link.set_faults(Faults::none().delay(crate::rig::FRAME * (delay + 4)));
        rig.server.write(
            ToClients::all(Blame(entity)).options(netblob::SendOptions::new().delivery(netblob::Delivery::Unreliable)),
        );
        rig.run(4);
        rig.ends[0].1.link.set_faults(Faults::none());
        rig.server.world_mut().despawn(entity);
        rig.run(40);
    }
    let found = logged::<bool>(&mut rig.clients[0]);
    assert!(found.len() > 8 && !found.contains(&false), "{found:?}");
}
