//! A player in the server's own app.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use netblob::sim::Faults;
use netblob::{Config, Relevancy};
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::Rig;

/// Logs all that a player's code can hear.
fn listen(app: &mut App) {
    let added = |add: On<Add<Replica>>, ids: Query<&Id>, mut log: ResMut<Log<String>>| {
        log.0.push(format!("sees {}", ids.get(add.entity).unwrap().0));
    };
    let notified = |mut notified: MessageReader<Notified<Health>>, mut log: ResMut<Log<String>>| {
        log.0.extend(notified.read().map(|Notified { change: HealthChange::Points { old }, .. }| format!("had {old}")));
    };
    observe(app, |_: &Connected| "connected".to_owned());
    observe(app, |_: &Synced| "synced".to_owned());
    observe(app, |it: &Departed| format!("{:?}", it.reason));
    observe(app, |it: &FromServer<Say>| format!("heard {} {}", it.blob.0, it.target.is_some()));
    app.add_observer(added).add_systems(Update, notified);
}

fn host(rig: &mut Rig) -> Entity {
    rig.server.world_mut().spawn(HostLink).id()
}

#[test]
fn a_host_gets_the_events_of_a_guest_on_the_servers_own_entities() {
    let game = Game::new(listen);
    let mut rig = Rig::with(game.host(), Faults::none());
    let entity = rig.spawn((Id(1), health(100), place(0.1)));
    host(&mut rig);
    rig.join(game.client());
    let steps: [fn(&mut Rig, Entity); 5] = [
        |rig, _| _ = rig.server.edit(1).insert(health(60)),
        |rig, entity| rig.server.write(ToClients::all(Say(1)).on(entity)),
        |rig, _| _ = rig.server.edit(1).insert(NetRelevancy(Relevancy::Owner)),
        |rig, _| _ = rig.server.edit(1).remove::<NetRelevancy>(),
        |rig, entity| {
            assert_eq!((rig.server.ids(), rig.server.read(1)), (vec![1], Some(place(0.1))));
            assert_eq!(rig.server.edit(1).get::<Interpolated<Place>>().unwrap().at[0], 0.0);
            rig.server.write(ToClients::all(Say(2)).on(entity));
            rig.server.edit(1).insert(health(0));
            rig.server.edit(1).despawn();
        },
    ];
    for step in steps {
        rig.settle();
        step(&mut rig, entity);
    }
    let story = rig.each(logged::<String>).remove(0);
    assert_eq!(story.len(), 10, "{story:?}");
    let mut stories = [story, logged::<String>(&mut rig.server)];
    stories.iter_mut().for_each(|story| story.sort());
    assert_eq!(stories[0], stories[1]);
    assert_eq!(count::<Or<(With<Replica>, With<Departing>)>>(&mut rig.server), 0);
}

#[test]
fn a_single_player_owns_sends_and_leaves_without_losing_the_world() {
    let mut rig = Rig::with(Game::new(|_| {}).host(), Faults::none());
    let me = host(&mut rig);
    let hero = rig.spawn((Id(1), health(9), OwnedBy(me)));
    rig.settle();
    assert!(rig.server.take::<ClientConnected>()[0].client == me && rig.server.read::<Owned>(1).is_some());
    rig.server.world_mut().trigger(ToServer::new(Say(3)).on(hero));
    rig.settle();
    let heard = rig.server.take::<FromClient<Say>>().remove(0);
    assert_eq!((heard.client, heard.target, heard.blob), (me, Some(hero), Say(3)));

    net_client(&mut rig.server).disconnect();
    rig.settle();
    assert_eq!((rig.server.take::<ClientDisconnected>().len(), rig.server.read(1)), (1, Some(health(9))));
    assert_eq!(count::<Or<(With<Replica>, With<Owned>, With<HostLink>)>>(&mut rig.server), 0);
    host(&mut rig);
    rig.settle();
    assert_eq!(count::<With<Replica>>(&mut rig.server), 1);
}

#[test]
fn run_conditions_tell_the_roles_apart() {
    fn role(app: &mut App) -> [bool; 3] {
        let world = app.world_mut();
        [world.run_system_cached(has_authority), world.run_system_cached(is_playing), world.run_system_cached(is_guest)]
            .map(Result::unwrap)
    }
    let game = Game::new(|_| {});
    let mut rig = Rig::with(game.host(), Faults::none());
    rig.join(game.client());
    // An app that could host, but has joined.
    rig.join(game.host());
    assert_eq!(rig.each(role), [[false, true, true]; 2]);
    assert_eq!(role(&mut rig.server), [true, false, false]);
    host(&mut rig);
    rig.settle();
    assert_eq!(role(&mut rig.server), [true, true, false]);
    rig.net().stop();
    rig.settle();
    assert_eq!(role(&mut rig.server), [false; 3]);
}

#[derive(Replicated, Default)]
struct Controls(bool);

#[derive(Component, Replicated)]
struct Cart(#[net(step = 0.001, interpolate)] f32);

#[test]
fn a_host_draws_even_motion_whether_it_ticks_by_a_timer_or_with_fixed_steps() {
    fn roll(mut cart: Single<&mut Cart>, time: Res<Time>) {
        cart.0 += 100.0 * time.delta_secs();
    }
    let paces: [fn(&mut App); 2] =
        [|app| _ = app.add_systems(Update, roll), |app| _ = app.add_input::<Controls>().add_systems(FixedUpdate, roll)];
    for pace in paces {
        let mut app = Game::new(pace).config(Config::default().scenes(true)).host();
        app.replicate_interpolated::<Cart>();
        let mut rig = Rig::with(app, Faults::none());
        host(&mut rig);
        rig.spawn((Id(1), Cart(0.0)));
        rig.run(100);
        let path = Vec::from_iter((0..60).map(|_| {
            rig.step();
            rig.server.edit(1).get::<Interpolated<Cart>>().map(|cart| (**cart).0).unwrap()
        }));
        assert!(path.is_sorted_by(|a, b| (0.95..1.05).contains(&(b - a))), "{path:?}");
    }
}
