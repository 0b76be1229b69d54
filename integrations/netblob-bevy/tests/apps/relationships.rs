//! `Entity` fields, `ChildOf` and other relationships.

use std::collections::BTreeSet;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::Relevancy;
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::{Rig, bad_link};

const HIDDEN: NetRelevancy = NetRelevancy(Relevancy::Owner);

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
struct Aims(#[net(with = Mapped)] Entity);

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
struct Party {
    #[net(with = Mapped)]
    leader: Option<Entity>,
    #[net(with = Mapped)]
    members: Vec<Entity>,
    #[net(with = Mapped)]
    friends: BTreeSet<Entity>,
}

#[derive(NetBlob, Clone)]
#[net(from = both, after_objects)]
struct Look(#[net(with = Mapped)] Entity);

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
#[relationship(relationship_target = Carries)]
struct CarriedBy(#[net(with = Mapped)] Entity);

#[derive(Component)]
#[relationship_target(relationship = CarriedBy, linked_spawn)]
struct Carries(Vec<Entity>);

fn setup(app: &mut App) {
    app.replicate::<Aims>().replicate::<Party>().add_blob::<Look>();
    app.add_rule(Rule::child_of()).add_rule(Rule::<CarriedBy>::plain().relationship());
    observe(app, |look: &FromServer<Look>| look.blob.0);
    observe(app, |look: &FromClient<Look>| look.blob.0);
}

/// Makes the two ends number their entities differently.
fn start() -> Rig {
    let mut rig = pair(setup);
    (0..7).for_each(|_| _ = rig.clients[0].world_mut().spawn_empty());
    rig
}

fn parent(client: &mut App, id: u32) -> Option<u32> {
    let parent = client.read::<ChildOf>(id)?.parent();
    Some(client.world().get::<Id>(parent).unwrap().0)
}

#[test]
fn entity_fields_are_mapped_in_options_and_collections() {
    let mut rig = start();
    let [a, b] = [2, 3].map(|id| rig.spawn(Id(id)));
    rig.spawn((Id(1), Party { leader: Some(b), members: vec![a, b], friends: [a, b].into() }));
    rig.settle();
    let [a, b] = [2, 3].map(|id| rig.clients[0].find(id));
    assert_eq!(rig.clients[0].read(1), Some(Party { leader: Some(b), members: vec![a, b], friends: [a, b].into() }));
}

#[test]
fn a_set_may_name_several_entities_that_the_client_does_not_hold() {
    let mut rig = start();
    let friends = [2, 3].map(|id| rig.spawn((Id(id), HIDDEN))).into();
    rig.spawn((Id(1), Party { leader: None, members: Vec::new(), friends }));
    assert_eq!(rig.each(|client| client.read::<Party>(1).unwrap().friends), [[Entity::PLACEHOLDER].into()]);
}

#[test]
fn a_mapped_field_follows_a_target_that_comes_goes_and_returns() {
    let mut rig = start();
    let target = rig.server.world_mut().spawn(Id(2)).id();
    rig.spawn((Id(1), Aims(target)));
    let aims_at_target = |client: &mut App| client.read(1) == Some(Aims(client.find(2)));
    assert_eq!(rig.each(|client| client.read(1)), [Some(Aims(Entity::PLACEHOLDER))]);
    rig.server.edit(2).insert(Replicate);
    assert_eq!(rig.each(aims_at_target), [true]);

    rig.server.edit(2).insert(HIDDEN);
    rig.settle();
    rig.server.edit(2).remove::<NetRelevancy>();
    assert_eq!(rig.each(aims_at_target), [true]);

    rig.clients[0].edit(2).despawn();
    rig.server.edit(2).insert(Stunned);
    assert_eq!(rig.each(aims_at_target), [true]);
}

#[test]
fn a_blob_names_a_new_entity_and_the_client_names_it_back() {
    let mut rig = Game::new(setup).start(1, bad_link());
    let last = (0..300).map(|id| rig.spawn(Id(id))).last().unwrap();
    rig.server.write(ToClients::all(Look(last)));
    rig.settle();
    let replica = rig.clients[0].find(299);
    assert_eq!(logged::<Entity>(&mut rig.clients[0]), [replica]);
    rig.clients[0].write(ToServer::new(Look(replica)));
    rig.settle();
    assert_eq!(logged::<Entity>(&mut rig.server), [last]);
}

#[test]
fn a_hierarchy_arrives_in_any_order_and_is_rearranged() {
    let mut rig = Game::new(setup).start(1, bad_link());
    let mut above = rig.spawn(Id(0));
    for id in 1..60 {
        above = rig.spawn((Id(id), ChildOf(above)));
    }
    assert_eq!(rig.each(|client| (1..60).all(|id| parent(client, id) == Some(id - 1))), [true]);
    let top = rig.server.find(0);
    rig.server.edit(5).insert(ChildOf(top));
    rig.server.edit(6).remove::<ChildOf>();
    assert_eq!(rig.each(|client| [parent(client, 5), parent(client, 6)]), [[Some(0), None]]);
    assert_eq!(rig.clients[0].edit(0).get::<Children>().unwrap().len(), 2);
    rig.server.edit(0).despawn();
    assert_eq!(rig.each(App::ids), [Vec::from_iter(6..60)]);
}

#[test]
fn a_child_outlives_a_parent_that_leaves_the_view_and_gets_it_back() {
    let mut rig = start();
    let horse = rig.spawn(Id(1));
    rig.spawn((Id(2), ChildOf(horse)));
    rig.spawn((Id(3), CarriedBy(horse)));
    rig.settle();
    let riders = [2, 3].map(|id| rig.clients[0].find(id));
    rig.server.edit(1).insert(HIDDEN);
    assert_eq!(
        rig.each(|client| (client.ids(), parent(client, 2), client.read::<CarriedBy>(3))),
        [(vec![2, 3], None, None)]
    );
    rig.server.edit(1).remove::<NetRelevancy>();
    assert_eq!(rig.each(|client| parent(client, 2)), [Some(1)]);
    let client = &mut rig.clients[0];
    assert_eq!(client.read(3), Some(CarriedBy(client.find(1))));
    assert_eq!([client.find(2), client.find(3)], riders);
}

#[test]
fn a_rider_that_the_client_parented_stays_when_the_horse_despawns() {
    let mut rig = start();
    rig.spawn(Id(1));
    rig.spawn((Id(2), health(1)));
    rig.settle();
    let client = &mut rig.clients[0];
    let (horse, rider) = (client.find(1), client.find(2));
    let saddle = client.world_mut().spawn(ChildOf(horse)).add_child(rider).id();
    rig.server.edit(1).despawn();
    rig.settle();
    rig.server.edit(2).insert(health(2));
    assert_eq!(rig.each(|client| (client.find(2), client.read(2))), [(rider, Some(health(2)))]);
    assert!(rig.clients[0].world().get_entity(saddle).is_err());
}
