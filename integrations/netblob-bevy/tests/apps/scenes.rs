//! What is drawn, and when.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::Config;
use netblob::sim::Faults;
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::FRAME;

fn with_scenes(setup: fn(&mut App)) -> Game {
    Game::new(setup).config(Config::default().scenes(true))
}

fn drawn(client: &mut App) -> Vec<f32> {
    let mut places = client.world_mut().query_filtered::<&Interpolated<Place>, With<InScene>>();
    places.iter(client.world()).map(|place| place.at[0]).collect()
}

#[test]
fn only_what_moves_is_marked_as_changed() {
    for scenes in [false, true] {
        let game = Game::new(|app| {
            let note = |changed: Query<&Id, Changed<Interpolated<Place>>>, mut log: ResMut<Log<u32>>| {
                log.0.extend(changed.iter().map(|id| id.0));
            };
            app.init_resource::<Log<u32>>().add_systems(Update, note);
        });
        let mut rig = game.config(Config::default().scenes(scenes)).start(1, Faults::none());
        (0..100).for_each(|id| _ = rig.spawn((Id(id), place(0.0))));
        rig.run(60);
        logged::<u32>(&mut rig.clients[0]);
        rig.server.edit(7).insert(place(5.0));
        rig.run(60);
        let changed = logged::<u32>(&mut rig.clients[0]);
        assert!(!changed.is_empty() && changed.iter().all(|&id| id == 7), "{changed:?}");
        assert_eq!(rig.each(logged::<u32>), [[]]);
        assert_eq!(drawn(&mut rig.clients[0]).iter().sum::<f32>(), 5.0);
    }
}

#[test]
fn a_bullet_enters_the_scene_moving_and_is_drawn_to_its_impact() {
    let game = with_scenes(|app| {
        app.init_resource::<Log<f32>>();
        app.add_observer(|hit: On<FromScene<Say>>, places: Query<&Interpolated<Place>>, mut log: ResMut<Log<f32>>| {
            log.0.push(places.get(hit.target.unwrap()).unwrap().at[0]);
        });
    });
    let mut rig = game.start(1, Faults::none().delay(FRAME * 4).jitter(FRAME * 2));
    let bullet = rig.spawn((Id(1), place(0.0)));
    let mut path = Vec::new();
    for frame in 1..=120_u8 {
        if frame <= 60 {
            rig.server.edit(1).insert(place(frame.into()));
        }
        if frame == 60 {
            rig.server.write(ToClients::all(Say(0)).on(bullet));
            rig.server.edit(1).despawn();
        }
        rig.step();
        path.extend(drawn(&mut rig.clients[0]));
    }
    assert!(path[0] < 6.0 && path[path.len() - 1] > 56.0, "{path:?}");
    assert!(path.is_sorted_by(|a, b| a < b), "{path:?}");
    assert_eq!((logged::<f32>(&mut rig.clients[0]), rig.clients[0].ids()), (vec![60.0], vec![]));
}

#[test]
fn entities_that_change_in_one_tick_are_drawn_changing_in_one_frame() {
    let game = Game::new(|app| _ = app.replicate_interpolated::<Health>());
    let config = Config::default().scenes(true).scene_delay(Duration::from_millis(400)..=Duration::from_secs(1));
    let mut rig = game.config(config).start(1, Faults::none().delay(FRAME * 3).loss(0.1));
    let entities: Vec<_> = (0..150).map(|id| rig.spawn((Id(id), health(0), place(0.0)))).collect();
    // Small packets, so that the first entity and the last travel apart.
    rig.edit_session(0).get_mut::<aeronet_io::Session>().unwrap().set_mtu(320).unwrap();
    rig.run(100);
    let (ends, mut newest_apart) = ([0, 149].map(|id| rig.clients[0].find(id)), 0);
    for frame in 0..400_u16 {
        for &entity in &entities {
            rig.server
                .world_mut()
                .entity_mut(entity)
                .insert((place(f32::from(frame).powi(2)), health((frame / 12) as u8)));
        }
        rig.step();
        let world = rig.clients[0].world();
        let [first, last] = ends.map(|entity| world.get::<Interpolated<Health>>(entity).unwrap().points);
        assert_eq!(first, last, "in frame {frame}");
        newest_apart += usize::from(world.get::<Health>(ends[0]) != world.get::<Health>(ends[1]));
    }
    assert!(newest_apart > 0);
}

#[test]
fn without_scenes_a_replica_is_drawn_and_its_blob_played_on_arrival() {
    let mut rig = pair(|app| observe(app, |it: &FromScene<Say>| it.blob.0));
    rig.spawn((Id(1), place(3.0)));
    rig.server.write(ToClients::all(Say(4)));
    rig.run(5);
    assert_eq!((drawn(&mut rig.clients[0]), logged::<u32>(&mut rig.clients[0])), (vec![3.0], vec![4]));
}

#[test]
fn an_entity_that_stands_still_is_known_at_later_ticks() {
    let mut rig = with_scenes(|_| {}).start(1, Faults::none());
    rig.spawn(Id(1));
    rig.run(100);
    let replica = rig.clients[0].find(1);
    let net = net_client(&mut rig.clients[0]);
    assert!(net.known_tick(replica).unwrap() - net.confirmed_tick(replica).unwrap() > 20);
}

#[derive(Component, Replicated)]
struct Cart {
    #[net(step = 0.01, rate = speed, interpolate)]
    x: f32,
    #[net(step = 0.01)]
    speed: f32,
}

/// How far a cart at 10 m/s is drawn to roll while the link is down for a second.
fn roll_in_an_outage(extrapolation: Duration) -> f32 {
    let game = with_scenes(|app| _ = app.replicate_interpolated::<Cart>());
    let mut client = app(ClientPlugin::default().config(game.config.clone()).extrapolate(extrapolation));
    (game.setup)(&mut client);
    let mut rig = game.start(0, Faults::none());
    rig.join(client);
    rig.spawn((Id(1), Cart { x: 0.0, speed: 10.0 }));
    let mut roll = |outage: Duration| {
        rig.ends[0].1.link.black_out_until(rig.now + outage);
        for _ in 0..100 {
            rig.server.edit(1).get_mut::<Cart>().unwrap().x += 10.0 * FRAME.as_secs_f32();
            rig.step();
        }
        rig.clients[0].edit(1).get::<Interpolated<Cart>>().unwrap().x
    };
    let before = roll(Duration::ZERO);
    roll(FRAME * 101) - before
}

#[test]
fn a_late_entity_goes_on_for_as_long_as_it_may_be_extrapolated() {
    let gain = roll_in_an_outage(Duration::from_millis(200)) - roll_in_an_outage(Duration::ZERO);
    assert!((gain - 2.0).abs() < 0.05, "{gain}");
}
