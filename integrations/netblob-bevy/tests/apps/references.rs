//! `NetRef` to and from `Entity`.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use netblob::Relevancy;
use netblob::sim::Faults;
use netblob_bevy::*;

use crate::game::*;
use crate::rig::Rig;

fn leader(client: &mut App) -> Option<Entity> {
    let Follows(reference) = client.read(1).unwrap();
    client.world().resource::<NetClient>().entity(reference)
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Leader(Entity);

#[test]
fn entities_of_one_system_refer_to_each_other_and_an_observer_resolves_them() {
    let (mut rig, mut client) = (Rig::new(0, Faults::none()), client_app());
    client.add_observer(|add: On<Add<Replica>>, all: Query<&Follows>, net: Res<NetClient>, mut commands: Commands| {
        commands.entity(add.entity).insert(Leader(net.entity(all.get(add.entity).unwrap().0).unwrap()));
    });
    rig.join(client);
    let spawn_pair = |mut commands: Commands, mut net: ResMut<NetServer>| {
        let entities = [1, 2].map(|id| commands.spawn(Id(id)).id());
        let [a, b] = entities.map(|entity| net.replicate(&mut commands.entity(entity)).unwrap());
        commands.insert_batch([(entities[0], Follows(b)), (entities[1], Follows(a))]);
    };
    rig.server.world_mut().run_system_once(spawn_pair).unwrap();
    rig.settle();
    let client = &mut rig.clients[0];
    assert_eq!(client.read(1), Some(Leader(client.find(2))));
    assert_eq!(client.read(2), Some(Leader(client.find(1))));
}

#[test]
fn a_reference_resolves_when_its_target_comes_and_never_names_another() {
    let mut rig = Rig::new(1, Faults::none());
    let target = rig.spawn((Id(2), NetRelevancy(Relevancy::Owner)));
    let reference = rig.net().net_ref(target).unwrap();
    rig.spawn((Id(1), Follows(reference)));
    assert_eq!(rig.each(leader), [None]);

    rig.server.edit(2).remove::<NetRelevancy>();
    assert_eq!(rig.each(leader), [Some(rig.clients[0].find(2))]);
    let client = &mut rig.clients[0];
    let resolved: Vec<_> = client.take::<Resolved>().iter().map(|found| (found.entity, found.target)).collect();
    assert_eq!(resolved, [(client.find(1), client.find(2))]);

    rig.server.edit(2).despawn();
    rig.settle();
    rig.spawn(Id(3));
    assert_eq!(rig.each(leader), [None]);
    assert_eq!(rig.net().entity(reference), None);
}

#[test]
fn a_client_points_at_an_entity() {
    let mut rig = Rig::new(1, Faults::none());
    let entity = rig.spawn(Id(1));
    rig.settle();
    let client = &mut rig.clients[0];
    let replica = client.find(1);
    client.write(ToServer::new(Point(client.world().resource::<NetClient>().net_ref(replica).unwrap())));
    rig.settle();
    let Point(reference) = rig.server.take::<FromClient<Point>>().remove(0).blob;
    assert_eq!(rig.net().entity(reference), Some(entity));
}
