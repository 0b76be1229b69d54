//! Entities and components come, change and go.

use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netblob::sim::Faults;
use netblob::{DespawnReason, Error, Viewers, field};
use netblob_bevy::*;

use crate::game::*;
use crate::rig::{FRAME, Rig, bad_link};

#[test]
fn a_marked_entity_appears_changes_and_disappears() {
    let mut rig = Rig::new(2, bad_link());
    rig.spawn((Id(1), health(100)));
    rig.server.world_mut().spawn((Id(2), health(100)));
    assert_eq!(rig.each(App::ids), [[1], [1]]);

    rig.server.edit(1).get_mut::<Health>().unwrap().points = 40;
    assert_eq!(rig.each(|client| client.read(1)), [Some(health(40)), Some(health(40))]);

    let replica = rig.clients[0].find(1);
    rig.server.edit(1).despawn();
    assert_eq!(rig.each(|client| client.ids().len()), [0, 0]);
    let departed: Vec<_> = rig.clients[0].take::<Departed>().iter().map(|gone| (gone.entity, gone.reason)).collect();
    assert_eq!(departed, [(replica, DespawnReason::Despawned)]);
    assert_eq!(rig.server.take::<NetError>(), []);
}

#[test]
fn components_come_and_go_between_slow_ticks() {
    let mut rig = Rig::with(server_app(ServerPlugin::default().tick_interval(FRAME * 15)), Faults::none());
    rig.join(client_app());
    rig.spawn((Id(1), health(100), place(0.0)));
    rig.run(50);
    rig.server.edit(1).insert(Stunned).remove::<(Health, Place)>();
    assert_eq!(rig.each(|client| (client.read(1), client.read::<Health>(1))), [(Some(Stunned), None)]);
    assert!(!rig.clients[0].edit(1).contains::<Interpolated<Place>>());

    rig.server.edit(1).remove::<Stunned>().insert((Stunned, health(7)));
    assert_eq!(rig.each(|client| (client.read(1), client.read(1))), [(Some(Stunned), Some(health(7)))]);
}

#[test]
fn the_marker_can_be_added_removed_and_put_back() {
    let mut rig = Rig::new(1, Faults::none());
    rig.server.world_mut().spawn((Id(1), health(5)));
    rig.settle();
    rig.server.edit(1).insert(Replicate);
    assert_eq!(rig.each(|client| client.read(1)), [Some(health(5))]);
    for _ in 0..4 {
        rig.server.edit(1).remove::<Replicate>().insert(Replicate);
        rig.step();
        assert_eq!(rig.each(|client| (client.ids(), client.read(1))), [(vec![1], Some(health(5)))]);
    }
    rig.server.edit(1).remove::<Replicate>();
    assert_eq!(rig.each(|client| client.ids().len()), [0]);
}

#[test]
fn an_entity_from_before_finish_reaches_a_late_joiner_before_synced() {
    let mut server = server_app(ServerPlugin::default());
    server.world_mut().spawn_batch((0..300).map(|id| (Replicate, Id(id), health(9))));
    let mut rig = Rig::with(server, bad_link());
    rig.settle();
    rig.join(client_app());
    while rig.clients[0].take::<Synced>().is_empty() {
        assert!(rig.now < FRAME * 3000, "the client never synced");
        rig.step();
    }
    assert_eq!(rig.clients[0].ids().len(), 300);
}

#[test]
fn an_entitys_components_are_always_of_one_tick() {
    let mut rig = Rig::new(1, bad_link());
    rig.spawn((Id(1), health(0), place(0.0)));
    rig.settle();
    let mut states = std::collections::BTreeSet::new();
    for frame in 0..600_u32 {
        let points = (frame % 101) as u8;
        let mut entity = rig.server.edit(1);
        entity.insert((health(points), place(points.into())));
        if points % 7 < 3 {
            entity.insert(Stunned)
        } else {
            entity.remove::<Stunned>()
        };
        rig.step();

        let client = &mut rig.clients[0];
        let Health { points } = client.read(1).unwrap();
        assert_eq!(client.read(1), Some(place(points.into())));
        if states.insert(points) && points > 0 {
            assert_eq!(client.read::<Stunned>(1).is_some(), points % 7 < 3);
        }
    }
    assert!(states.len() > 30);
}

#[test]
fn only_what_bevy_saw_change_is_looked_at_and_only_what_differs_is_sent() {
    let mut rig = Rig::new(1, Faults::none());
    rig.spawn((Id(1), health(1)));
    rig.settle();
    let client = rig.session(0);
    let before = rig.net().stats(client).unwrap().updates_sent;
    rig.server.edit(1).get_mut::<Health>().unwrap().set_changed();
    rig.settle();
    rig.server.edit(1).get_mut::<Health>().unwrap().bypass_change_detection().points = 2;
    assert_eq!(rig.each(|client| client.read(1)), [Some(health(1))]);
    assert_eq!(rig.net().stats(client).unwrap().updates_sent, before);
}

#[test]
fn a_disabled_entity_keeps_replicating() {
    let mut rig = Rig::new(1, Faults::none());
    rig.spawn((Id(1), health(1)));
    rig.settle();
    rig.server.edit(1).insert((Disabled, health(2)));
    assert_eq!(rig.each(|client| client.read(1)), [Some(health(2))]);
}

#[derive(Resource, Default)]
struct Wounds(Vec<(u8, u8)>);

#[test]
fn a_notify_has_the_old_value_and_finds_the_new_one() {
    fn note(mut notified: MessageReader<Notified<Health>>, now: Query<&Health>, mut wounds: ResMut<Wounds>) {
        for Notified { entity, change: HealthChange::Points { old }, .. } in notified.read() {
            wounds.0.push((*old, now.get(*entity).unwrap().points));
        }
    }
    let (mut rig, mut client) = (Rig::new(0, Faults::none()), client_app());
    client.init_resource::<Wounds>().add_systems(Update, note);
    rig.join(client);
    rig.spawn((Id(1), health(100)));
    rig.settle();
    rig.server.edit(1).insert(health(60));
    rig.settle();

    // The last change and the despawn reach the client in one frame.
    rig.ends[0].1.link.set_faults(Faults::none().delay(FRAME * 10));
    rig.server.edit(1).insert(health(0));
    rig.run(4);
    rig.ends[0].1.link.set_faults(Faults::none());
    rig.server.edit(1).despawn();
    assert_eq!(rig.each(|client| client.ids().len()), [0]);
    assert_eq!(rig.clients[0].world().resource::<Wounds>().0, [(100, 60), (60, 0)]);
}

#[test]
fn a_clients_own_edits_last_until_a_reset_or_a_forced_field() {
    let mut rig = Rig::new(1, Faults::none());
    let entity = rig.spawn((Id(1), health(50), Secrets::default()));
    rig.settle();
    rig.clients[0].edit(1).insert((health(1), Secrets { local: 8, ..Secrets::default() }));
    rig.server.edit(1).insert((Audiences([(TEAM, Viewers::Everyone)].into()), Secrets { plan: 3, gold: 0, local: 0 }));
    let secrets = Secrets { gold: 0, plan: 3, local: 8 };
    assert_eq!(rig.each(|client| (client.read(1), client.read(1))), [(Some(health(1)), Some(secrets))]);

    let (replica, mut predicted) = (rig.clients[0].find(1), health(1));
    rig.clients[0].world_mut().resource_mut::<NetClient>().reset(replica, &mut predicted).unwrap();
    assert_eq!(predicted, health(50));
    rig.net().force(entity, field!(Health, points)).unwrap();
    assert_eq!(rig.each(|client| client.read(1)), [Some(health(50))]);
}

#[test]
fn a_value_out_of_range_is_reported_and_loses_nothing_else() {
    let mut rig = Rig::new(1, Faults::none());
    let entity = rig.spawn((Id(1), health(101)));
    assert_eq!(rig.each(|client| client.read::<Health>(1)), [None]);
    let error = rig.server.take::<NetError>().remove(0);
    assert!(matches!(error.cause, Cause::Refused(Error::Encode(_))) && error.cause.to_string().contains("points"));
    assert_eq!(error.entity, Some(entity));

    rig.server.edit(1).insert(health(100));
    assert_eq!(rig.each(|client| client.read(1)), [Some(health(100))]);
}

#[test]
fn a_replica_that_the_client_despawned_is_left_alone() {
    let mut rig = Rig::new(1, Faults::none());
    rig.spawn((Id(1), health(1)));
    rig.settle();
    rig.clients[0].edit(1).despawn();
    rig.server.edit(1).insert((health(2), Stunned));
    rig.settle();
    rig.server.edit(1).despawn();
    rig.spawn(Id(2));
    assert_eq!(rig.each(App::ids), [[2]]);
}
