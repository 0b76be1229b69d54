//! Kinds of components, and the rules that send them.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use netblob::Relevancy;
use netblob::sim::Faults;
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
enum Door {
    Shut,
    Open { width: u8 },
}

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
#[component(immutable)]
struct Rank(#[net(notify)] u8);

#[derive(Component, Default, Clone, Debug, PartialEq)]
struct Shadow;

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
#[require(Shadow, Rank = Rank(0))]
struct Knight;

#[test]
fn an_enum_component_changes_its_variant() {
    let mut rig = pair(|app| _ = app.replicate::<Door>());
    rig.spawn((Id(1), Door::Shut));
    assert_eq!(rig.each(|client| client.read(1)), [Some(Door::Shut)]);
    rig.server.edit(1).insert(Door::Open { width: 3 });
    assert_eq!(rig.each(|client| client.read(1)), [Some(Door::Open { width: 3 })]);
}

#[test]
fn an_immutable_component_is_inserted_again_and_notifies() {
    let mut rig = pair(|app| {
        let inserted = |on: On<Insert<Rank>>, ranks: Query<&Rank>, mut log: ResMut<Log<u8>>| {
            log.0.push(ranks.get(on.entity).unwrap().0);
        };
        let notified = |mut notified: MessageReader<Notified<Rank>>, mut log: ResMut<Log<u32>>| {
            log.0.extend(notified.read().map(|Notified { change: RankChange::Field0 { old }, .. }| u32::from(*old)));
        };
        app.replicate::<Rank>().init_resource::<Log<u8>>().init_resource::<Log<u32>>();
        app.add_observer(inserted).add_systems(Update, notified);
    });
    rig.spawn((Id(1), Rank(1)));
    for rank in [2, 5] {
        rig.settle();
        rig.server.edit(1).insert(Rank(rank));
    }
    assert_eq!(rig.each(|client| (logged::<u8>(client), logged::<u32>(client))), [(vec![1, 2, 5], vec![1, 2])]);
}

#[test]
fn a_required_component_is_added_and_a_replicated_one_is_never_seen_at_its_default() {
    let mut rig = pair(|app| {
        app.replicate::<Knight>().replicate::<Rank>().init_resource::<Log<u8>>();
        app.add_observer(|add: On<Add<Knight>>, ranks: Query<&Rank>, mut log: ResMut<Log<u8>>| {
            log.0.push(ranks.get(add.entity).unwrap().0);
        });
    });
    rig.spawn((Id(1), Knight, Rank(7)));
    assert_eq!(rig.each(|client| (client.read(1), logged::<u8>(client))), [(Some(Shadow), vec![7])]);
}

#[test]
fn an_observer_of_one_component_finds_all_that_came_with_it() {
    let mut rig = pair(|app| {
        let added = |add: On<Add<(Health, Stunned)>>,
                     all: Query<EntityRef, Without<bevy_ecs::resource::IsResource>>,
                     mut log: ResMut<Log<bool>>| {
            let entity = all.get(add.entity).unwrap();
            let is_whole = entity.contains::<Health>() && entity.contains::<Stunned>() && entity.contains::<Id>();
            log.0.push(is_whole && entity.contains::<Interpolated<Place>>() && entity.contains::<Owned>());
        };
        app.init_resource::<Log<bool>>().add_observer(added);
    });
    let owner = OwnedBy(rig.session(0));
    rig.spawn((Id(1), health(1), Stunned, place(0.0), owner));
    rig.spawn((Id(2), owner));
    rig.settle();
    rig.server.edit(2).insert((health(2), Stunned, place(0.0)));
    assert_eq!(rig.each(logged::<bool>), [[true, true]]);
}

#[derive(Component, Replicated)]
struct Flag<const N: u8>;

#[test]
fn more_sets_of_components_than_are_inserted_at_once_still_arrive() {
    macro_rules! each_flag {
        ($job:ident) => {
            $job!(0 1 2 3 4 5 6 7 8)
        };
    }
    macro_rules! register {
        ($($n:literal)*) => { |app| _ = app$(.replicate::<Flag<$n>>())* };
    }
    let mut rig = pair(each_flag!(register));
    for id in 0..512 {
        let mut entity = rig.server.world_mut().spawn((Replicate, Id(id)));
        macro_rules! insert {
            ($($n:literal)*) => {{ $(if id >> $n & 1 == 1 { entity.insert(Flag::<$n>); })* }};
        }
        each_flag!(insert);
    }
    rig.run(60);
    for id in 0..512 {
        let entity = rig.clients[0].edit(id);
        macro_rules! read {
            ($($n:literal)*) => { 0 $(| u32::from(entity.contains::<Flag<$n>>()) << $n)* };
        }
        assert_eq!(each_flag!(read), id);
    }
}

/// As if of another crate.
#[derive(Component, Clone, Debug, PartialEq)]
struct Light {
    lumens: f32,
    flicker: u8,
}

#[derive(Replicated)]
struct NetLight(#[net(step = 10.0)] f32);

impl Conversion<Light> for NetLight {
    fn from_component(light: &Light) -> Self {
        Self(light.lumens)
    }

    fn into_component(self) -> Light {
        Light { lumens: self.0, flicker: 0 }
    }

    fn write_to(self, light: &mut Light) {
        light.lumens = self.0;
    }
}

#[test]
fn a_converted_component_keeps_the_parts_that_are_not_sent() {
    let mut rig = pair(|app| _ = app.add_rule(Rule::<Light, NetLight>::converted()));
    rig.spawn((Id(1), Light { lumens: 801.0, flicker: 9 }));
    assert_eq!(rig.each(|client| client.read(1)), [Some(Light { lumens: 800.0, flicker: 0 })]);
    rig.clients[0].edit(1).get_mut::<Light>().unwrap().flicker = 4;
    rig.server.edit(1).get_mut::<Light>().unwrap().lumens = 20.0;
    assert_eq!(rig.each(|client| client.read(1)), [Some(Light { lumens: 20.0, flicker: 4 })]);
}

#[test]
fn a_transform_moves_in_every_frame_and_ends_where_the_servers_is() {
    let mut rig = pair(|app| _ = app.add_rule(Rule::transform()));
    rig.spawn((Id(1), Transform::IDENTITY));
    rig.settle();
    let mut before = 0.0;
    for frame in 1..100 {
        let mut entity = rig.server.edit(1);
        let mut transform = entity.get_mut::<Transform>().unwrap();
        transform.translation.x += 1.0;
        transform.rotate_y(0.01);
        rig.step();
        let now = rig.clients[0].read::<Transform>(1).unwrap().translation.x;
        assert!(frame < 30 || (0.5..1.5).contains(&(now - before)), "{before} to {now}");
        before = now;
    }
    rig.settle();
    let [truth, shown] = [&mut rig.server, &mut rig.clients[0]].map(|app| app.read::<Transform>(1).unwrap());
    assert!(shown.translation == truth.translation && shown.rotation.abs_diff_eq(truth.rotation, 1e-3));
}

#[test]
fn a_filtered_component_comes_and_goes_with_its_filter() {
    let mut rig = pair(|app| _ = app.add_rule(Rule::<Door>::plain().with::<Shadow>().without::<Stunned>()));
    rig.spawn((Id(1), Door::Shut));
    let door = |client: &mut App| client.read::<Door>(1).is_some();
    assert_eq!(rig.each(door), [false]);
    rig.server.edit(1).insert(Shadow);
    assert_eq!(rig.each(door), [true]);
    rig.server.edit(1).insert(Stunned);
    assert_eq!(rig.each(door), [false]);
    rig.server.edit(1).remove::<Stunned>();
    assert_eq!(rig.each(door), [true]);
}

#[test]
fn a_group_is_sent_only_whole_and_rules_add_up() {
    let mut rig = pair(|app| {
        app.add_rule(Rule::<Door>::plain().with::<Rank>()).add_rule(Rule::<Rank>::plain().with::<Door>());
        app.add_rule(Rule::<Rank>::plain().with::<Shadow>());
    });
    rig.spawn((Id(1), Door::Shut));
    rig.spawn((Id(2), Rank(1)));
    rig.spawn((Id(3), Rank(1), Door::Shut));
    rig.spawn((Id(4), Rank(1), Shadow));
    let held = |client: &mut App| {
        [1, 2, 3, 4].map(|id| (client.read::<Door>(id).is_some(), client.read::<Rank>(id).is_some()))
    };
    assert_eq!(rig.each(held), [[(false, false), (false, false), (true, true), (false, true)]]);
}

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
struct Seed(#[net(initial_only)] u32);

#[test]
fn an_initial_only_field_is_sent_once() {
    let mut rig = pair(|app| _ = app.replicate::<Seed>());
    rig.spawn((Id(1), Seed(1)));
    rig.settle();
    rig.server.edit(1).insert(Seed(2));
    assert_eq!(rig.each(|client| client.read(1)), [Some(Seed(1))]);
}

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
struct Tiles(Vec<u32>);

#[test]
fn one_item_of_a_large_component_costs_a_few_bytes() {
    let mut rig = pair(|app| _ = app.replicate::<Tiles>());
    rig.spawn((Id(1), Tiles((0..1000).collect())));
    rig.run(60);
    let client = rig.session(0);
    let before = rig.net().stats(client).unwrap().bytes_sent;
    rig.server.edit(1).get_mut::<Tiles>().unwrap().0[500] = 7;
    assert_eq!(rig.each(|client| client.read::<Tiles>(1).unwrap().0[500]), [7]);
    assert!(rig.net().stats(client).unwrap().bytes_sent - before < 60);
}

#[test]
fn an_entity_that_lives_for_less_than_a_frame_brings_its_blob_whole_to_those_who_may_see_it() {
    let game = Game::new(|app| {
        app.init_resource::<Log<(u32, u32)>>();
        app.add_observer(|say: On<FromServer<Say>>, all: Query<(&Id, &Secrets)>, mut log: ResMut<Log<(u32, u32)>>| {
            let (id, secrets) = all.get(say.target.unwrap()).unwrap();
            log.0.push((id.0, secrets.plan));
        });
    });
    let mut rig = game.start(2, crate::rig::bad_link());
    let hidden = ShownTo([(rig.session(1), false)].into());
    let secrets = Secrets { plan: 9, ..Secrets::default() };
    let audiences = Audiences([(TEAM, netblob::Viewers::Only(vec![rig.session(0)]))].into());
    for entity in [rig.spawn((Id(1), secrets.clone(), audiences)), rig.spawn((Id(2), secrets, hidden))] {
        rig.server.write(ToClients::all(Say(0)).on(entity));
        rig.server.world_mut().despawn(entity);
    }
    let sorted = |client: &mut App| std::collections::BTreeSet::from_iter(logged::<(u32, u32)>(client));
    assert_eq!(rig.each(sorted), [[(1, 9), (2, 0)].into(), [(1, 0)].into()]);
    assert_eq!(rig.each(|client| client.ids().len()), [0, 0]);
}

#[test]
fn a_despawned_entity_shows_its_last_state_unless_it_was_hidden_first() {
    let game = Game::new(|app| {
        app.init_resource::<Log<u8>>();
        app.add_observer(|gone: On<Departed>, all: Query<&Health>, mut log: ResMut<Log<u8>>| {
            log.0.push(all.get(gone.entity).unwrap().points);
        });
    });
    let mut rig = game.start(2, Faults::none());
    rig.spawn((Id(1), health(100)));
    rig.settle();
    let private = (NetRelevancy(Relevancy::Owner), OwnedBy(rig.session(0)));
    let mut entity = rig.server.edit(1);
    entity.insert((health(0), private));
    entity.despawn();
    assert_eq!(rig.each(logged::<u8>), [[0], [100]]);
}

#[test]
fn a_replica_that_the_game_despawned_returns_whole_with_its_next_change() {
    let mut rig = pair(|_| {});
    let owner = OwnedBy(rig.session(0));
    rig.spawn((Id(1), health(1), Stunned, owner));
    rig.settle();
    rig.clients[0].edit(1).despawn();
    assert_eq!(rig.each(|client| client.ids().len()), [0]);
    rig.server.edit(1).insert(health(2));
    assert_eq!(rig.each(|client| (client.read(1), client.read(1))), [(Some(health(2)), Some(Stunned))]);
    assert_eq!(count::<(With<Replica>, With<Owned>)>(&mut rig.clients[0]), 1);
}

#[test]
fn an_entity_that_both_ends_made_is_matched_and_outlives_the_connection() {
    let mut rig = pair(|app| _ = app.replicate::<Door>());
    let own = [1, 2].map(|id| rig.clients[0].world_mut().spawn((SharedId(id), Shadow, Door::Shut)).id());
    rig.spawn((Id(1), SharedId(1), Door::Open { width: 2 }));
    rig.spawn((Id(2), SharedId(2)));
    rig.spawn((Id(3), SharedId(3)));
    assert_eq!(
        rig.each(|client| ([client.find(1), client.find(2)], client.read(1))),
        [(own, Some(Door::Open { width: 2 }))]
    );

    rig.server.edit(1).insert(NetRelevancy(Relevancy::Owner));
    rig.server.edit(2).despawn();
    assert_eq!(rig.each(|client| (client.ids(), count::<With<Replica>>(client))), [(vec![1, 3], 1)]);
    rig.server.edit(1).remove::<NetRelevancy>().insert(Door::Shut);
    assert_eq!(rig.each(|client| (client.find(1), client.read(1))), [(own[0], Some(Door::Shut))]);

    net_client(&mut rig.clients[0]).disconnect();
    assert_eq!(rig.each(|client| (client.ids(), count::<With<Replica>>(client))), [(vec![1], 0)]);
}

#[test]
fn the_replicated_types_select_what_a_saved_game_needs() {
    let mut rig = pair(|app| _ = app.replicate::<Knight>().add_rule(Rule::<Light, NetLight>::converted()));
    let original = rig.spawn((Id(1), Knight, Light { lumens: 1.0, flicker: 2 }, NetPriority(2.0)));
    let world = rig.server.world_mut();
    let types: Vec<_> = world.resource::<netblob_bevy::rule::ReplicatedTypes>().iter().collect();
    let saved = world.entity_mut(original).clone_and_spawn_with_opt_in(move |builder| _ = builder.allow_by_ids(types));
    let saved = world.entity(saved);
    assert!(saved.contains::<Id>() && saved.contains::<Knight>() && saved.contains::<Light>());
    assert!(!saved.contains::<NetPriority>());
}

#[test]
fn code_that_is_generic_over_components_can_register_and_write_them() {
    fn register<C: netblob_bevy::NetComponent>(app: &mut App) {
        let touch = |_: Query<(&mut C, &Interpolated<C>)>, _: MessageReader<Notified<C>>| {};
        app.replicate_interpolated::<C>().add_systems(Update, touch);
    }
    let mut rig = pair(register::<Door>);
    rig.spawn((Id(1), Door::Shut));
    assert_eq!(rig.each(count::<With<Interpolated<Door>>>), [1]);
}
