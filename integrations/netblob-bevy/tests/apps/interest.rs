//! Who sees which entities and fields.

use bevy_app::App;
use netblob::sim::Faults;
use netblob::{DespawnReason, Error, Group, Relevancy, Viewers};
use netblob_bevy::*;

use crate::game::*;
use crate::rig::{Rig, bad_link};

const RED: Group = Group::new(1);
const SECRETS: Secrets = Secrets { gold: 5, plan: 6, local: 0 };

fn gold_if_owned(client: &mut App) -> (bool, u32) {
    (client.read::<Owned>(1).is_some(), client.read::<Secrets>(1).unwrap().gold)
}

fn plan(client: &mut App) -> u32 {
    client.read::<Secrets>(1).unwrap().plan
}

fn count(client: &mut App) -> usize {
    client.ids().len()
}

#[test]
fn owner_only_fields_and_the_owned_marker_follow_the_owner() {
    let mut rig = Rig::new(2, bad_link());
    let [alice, bob] = [0, 1].map(|client| OwnedBy(rig.session(client)));
    rig.spawn((Id(1), SECRETS, alice));
    assert_eq!(rig.each(gold_if_owned), [(true, 5), (false, 0)]);
    rig.server.edit(1).insert(bob);
    assert_eq!(rig.each(gold_if_owned), [(false, 0), (true, 5)]);
    rig.server.edit(1).remove::<OwnedBy>();
    assert_eq!(rig.each(gold_if_owned), [(false, 0), (false, 0)]);
}

#[test]
fn ownership_passes_through_an_entity_that_is_replicated_later() {
    let mut rig = Rig::new(2, Faults::none());
    let bob = OwnedBy(rig.session(1));
    let hero = rig.server.world_mut().spawn((Id(2), bob)).id();
    rig.spawn((Id(1), SECRETS, OwnedBy(hero)));
    assert_eq!(rig.each(gold_if_owned), [(false, 0), (false, 0)]);
    rig.server.edit(2).insert(Replicate);
    assert_eq!(rig.each(gold_if_owned), [(false, 0), (true, 5)]);
}

#[test]
fn settings_may_name_a_session_that_is_not_linked_yet() {
    let mut rig = Rig::new(0, Faults::none());
    let client = rig.join(client_app());
    rig.edit_session(0).remove::<ClientLink>().insert(Groups([RED].into()));
    let audiences = Audiences([(TEAM, Viewers::Only(vec![client]))].into());
    rig.spawn((Id(1), SECRETS, OwnedBy(client), audiences));
    rig.spawn((Id(2), NetRelevancy(Relevancy::Group(RED))));
    rig.spawn((Id(3), ShownTo([(client, false)].into())));
    assert_eq!(rig.each(count), [0]);
    rig.edit_session(0).insert(ClientLink);
    rig.run(100);
    assert_eq!(rig.each(|client| (client.ids(), client.read(1))), [(vec![1, 2], Some(SECRETS))]);
}

#[test]
fn groups_decide_relevancy_and_audiences() {
    let mut rig = Rig::new(2, bad_link());
    rig.spawn((Id(1), SECRETS, Audiences([(TEAM, Viewers::Group(RED))].into())));
    rig.spawn((Id(2), NetRelevancy(Relevancy::Group(RED))));
    rig.edit_session(0).insert(Groups([RED].into()));
    assert_eq!(rig.each(|client| (client.ids(), plan(client))), [(vec![1, 2], 6), (vec![1], 0)]);

    rig.edit_session(0).get_mut::<Groups>().unwrap().0.clear();
    rig.edit_session(1).insert(Groups([RED].into()));
    assert_eq!(rig.each(|client| (client.ids(), plan(client))), [(vec![1], 0), (vec![1, 2], 6)]);
    assert_eq!(rig.clients[0].take::<Departed>()[0].reason, DespawnReason::Irrelevant);

    rig.server.edit(1).remove::<Audiences>();
    rig.server.edit(2).remove::<NetRelevancy>();
    assert_eq!(rig.each(|client| (client.ids(), plan(client))), [(vec![1, 2], 0), (vec![1, 2], 0)]);
}

#[test]
fn an_override_beats_relevancy_until_it_is_removed() {
    let mut rig = Rig::new(2, Faults::none());
    let [alice, bob] = [0, 1].map(|client| rig.session(client));
    let shown = ShownTo([(alice, false), (bob, true)].into());
    let entity = rig.spawn((Id(1), NetRelevancy(Relevancy::Owner), OwnedBy(alice), shown));
    assert_eq!(rig.each(count), [0, 1]);
    rig.server.edit(1).remove::<ShownTo>();
    assert_eq!(rig.each(count), [1, 0]);
    assert!(rig.net().is_relevant(entity, alice) && !rig.net().is_relevant(entity, bob));
}

#[test]
fn nearby_entities_follow_positions_and_viewpoints() {
    let mut rig = Rig::new(1, Faults::none());
    let camera = rig.server.world_mut().spawn(place(0.0)).id();
    rig.edit_session(0).insert(Viewpoints(vec![camera]));
    rig.spawn((Id(1), place(10.0), NetRelevancy(Relevancy::Nearby)));
    rig.spawn((Id(2), place(500.0), NetRelevancy(Relevancy::Nearby)));
    assert_eq!(rig.each(App::ids), [[1]]);
    rig.server.world_mut().entity_mut(camera).insert(place(480.0));
    assert_eq!(rig.each(App::ids), [[2]]);
    rig.server.edit(1).insert(place(470.0));
    assert_eq!(rig.each(App::ids), [[1, 2]]);
    rig.server.world_mut().despawn(camera);
    assert_eq!(rig.each(count), [0]);
}

#[test]
fn a_hidden_entitys_first_and_last_blobs_reach_only_its_owner() {
    let mut rig = Rig::new(2, Faults::none());
    let private = (NetRelevancy(Relevancy::Owner), OwnedBy(rig.session(0)));
    let entity = rig.spawn((Id(1), private));
    rig.server.write(ToClients::all(Say(1)).on(entity));
    rig.settle();
    let fleeting = rig.spawn((Id(2), private));
    for entity in [entity, fleeting] {
        rig.server.write(ToClients::all(Say(2)).on(entity));
        rig.server.world_mut().despawn(entity);
    }
    assert_eq!(rig.each(App::said), [vec![1, 2, 2], vec![]]);
    assert!(rig.clients[1].take::<Departed>().is_empty());
}

#[test]
fn a_bad_setting_is_reported_with_its_entity() {
    let mut rig = Rig::new(1, Faults::none());
    let entity = rig.spawn((Id(1), NetPriority(-1.0)));
    assert_eq!(rig.each(App::ids), [[1]]);
    let errors = rig.server.take::<NetError>();
    assert!(matches!(errors[..], [NetError { cause: Cause::Refused(Error::InvalidNumber(_)), .. }]));
    assert!(errors[0].entity == Some(entity) && errors[0].type_name.ends_with("NetPriority"));
}

#[test]
fn viewpoints_without_positions_are_reported() {
    let mut server = app(ServerPlugin::default());
    server.finish();
    server.world_mut().spawn(Viewpoints::default());
    server.update();
    assert!(matches!(server.take::<NetError>()[..], [NetError { cause: Cause::NoPositions, .. }]));
}
