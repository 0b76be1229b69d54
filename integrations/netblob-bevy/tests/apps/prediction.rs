//! Input, rollback, predicted spawns and the rewound query.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};
use bevy_transform::components::Transform;
use netblob::sim::Faults;
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::{FRAME, Rig};

const STEP: Duration = Duration::from_millis(20);
const SPEED: f32 = 7.3;

#[derive(Replicated, Default, Clone, Copy)]
struct Controls {
    walk: bool,
    #[net(once)]
    fire: bool,
}

/// The player's hands.
#[derive(Resource, Default)]
struct Pad(Controls);

#[derive(Component, Replicated, Clone, Debug, Default, PartialEq)]
struct Body {
    #[net(step = 0.01, interpolate, predict)]
    x: f32,
    #[net(notify)]
    shots: u8,
}

#[derive(Component, Replicated, Clone)]
struct Rocket;

/// Only the server knows that this pawn cannot fire.
#[derive(Component)]
struct Jammed;

/// The ticks that this app has walked. It is not replicated.
#[derive(Resource, Clone, Default)]
struct Odometer(u32);

fn steer(mut pad: ResMut<Pad>, me: Single<Entity, (With<Pawn<Controls>>, With<Owned>)>, mut net: ResMut<NetClient>) {
    net.set_input(*me, &pad.0).unwrap();
    pad.0.fire = false;
}

fn walk(mut pawns: Query<(&TickInput<Controls>, &mut Body)>, time: Res<Time>, mut odometer: ResMut<Odometer>) {
    for (_, mut body) in pawns.iter_mut().filter(|(input, _)| input.value.walk) {
        body.x += SPEED * time.delta_secs();
        odometer.0 += 1;
    }
}

fn fire(mut pawns: Query<(&TickInput<Controls>, &mut Body), Without<Jammed>>, mut commands: Commands) {
    for (input, mut body) in &mut pawns {
        for press in input.presses().filter(|press| press.value.fire) {
            body.shots += 1;
            commands.queue(PredictedSpawn::new(press.spawn_key(0), (Rocket, Body { x: body.x, shots: 0 })));
        }
    }
}

fn fly(mut rockets: Query<&mut Body, (With<Rocket>, Simulated)>) {
    rockets.iter_mut().for_each(|mut rocket| rocket.x += 1.0);
}

fn setup(app: &mut App) {
    let note = |mut corrected: MessageReader<Corrected>, mut log: ResMut<Log<Corrected>>| {
        log.0.extend(corrected.read().cloned());
    };
    app.insert_resource(Time::<Fixed>::from_duration(STEP)).init_resource::<Pad>().init_resource::<Odometer>();
    app.add_input::<Controls>().add_rule(Rule::<Body>::plain().interpolated().predicted()).replicate::<Rocket>();
    app.add_rollback::<Odometer>().init_resource::<Log<Corrected>>().init_resource::<Log<Entity>>();
    app.add_systems(PreUpdate, steer.after(NetSystems::Receive).run_if(is_playing))
        .add_systems(FixedUpdate, (fly, walk, fire).chain())
        .add_systems(Last, note)
        .add_observer(|add: On<Add<Rocket>>, mut log: ResMut<Log<Entity>>| log.0.push(add.entity));
}

fn slow_link() -> Faults {
    Faults::none().delay(FRAME * 6)
}

/// Client 0 has the pawn with the ID 1.
fn playing(game: &Game, clients: usize, faults: Faults) -> Rig {
    let mut rig = Rig::with(game.server(), faults);
    (0..clients).for_each(|_| _ = rig.join(game.client()));
    let owner = OwnedBy(rig.session(0));
    rig.spawn((Id(1), Body::default(), Pawn::<Controls>::default(), owner));
    rig.run(200);
    rig
}

fn pad(app: &mut App) -> &mut Controls {
    &mut app.world_mut().resource_mut::<Pad>().into_inner().0
}

fn x(app: &mut App) -> f32 {
    app.read::<Body>(1).unwrap().x
}

fn shown(app: &mut App) -> f32 {
    app.edit(1).get::<Interpolated<Body>>().unwrap().x
}

fn odometer(app: &mut App) -> u32 {
    app.world().resource::<Odometer>().0
}

#[test]
fn a_pawn_moves_at_once_and_evenly_and_is_never_corrected() {
    let mut rig = playing(&Game::new(setup), 2, slow_link());
    pad(&mut rig.clients[0]).walk = true;
    rig.run(4);
    assert!(x(&mut rig.clients[0]) > 0.0 && x(&mut rig.server) == 0.0);
    for _ in 0..100 {
        let before = shown(&mut rig.clients[0]);
        rig.step();
        let speed = (shown(&mut rig.clients[0]) - before) / FRAME.as_secs_f32();
        assert!((speed / SPEED - 1.0).abs() < 0.1, "{speed}");
    }
    pad(&mut rig.clients[0]).walk = false;
    rig.run(80);
    let truth = x(&mut rig.server);
    assert!(truth > 7.0 && x(&mut rig.clients[0]) == truth && (shown(&mut rig.clients[1]) - truth).abs() < 0.01);
    assert_eq!(logged::<Corrected>(&mut rig.clients[0]).len(), 0);
    assert_eq!(count::<Or<(With<Predicted>, With<TickInput<Controls>>)>>(&mut rig.clients[1]), 0);
}

#[test]
fn a_push_on_the_server_replays_the_fixed_schedule_and_rolls_local_state_back() {
    let game = Game::new(|app| {
        setup(app);
        let note = |tick: Res<FixedTick>, mut log: ResMut<Log<u64>>| log.0.push(tick.get().get());
        app.init_resource::<Log<u64>>().add_systems(FixedUpdate, note.run_if(is_replaying));
    });
    let mut rig = playing(&game, 1, slow_link());
    pad(&mut rig.clients[0]).walk = true;
    rig.run(40);
    logged::<u64>(&mut rig.clients[0]);
    rig.server.edit(1).get_mut::<Body>().unwrap().x += 50.0;
    rig.run(40);
    pad(&mut rig.clients[0]).walk = false;
    rig.run(60);

    let replayed = logged::<u64>(&mut rig.clients[0]);
    assert!((5..15).contains(&replayed.len()) && replayed.is_sorted_by(|a, b| a + 1 == *b), "{replayed:?}");
    let [corrected] = &logged::<Corrected>(&mut rig.clients[0])[..] else { panic!("it was not corrected once") };
    assert_eq!(corrected.entity, rig.clients[0].find(1));
    assert_eq!(x(&mut rig.clients[0]), x(&mut rig.server));
    assert_eq!(odometer(&mut rig.clients[0]), odometer(&mut rig.server));
}

#[test]
fn each_press_spawns_one_rocket_that_becomes_the_replica_on_a_bad_link() {
    let mut rig = playing(&Game::new(setup), 2, slow_link().jitter(FRAME * 2).loss(0.1));
    for shot in 1..=20 {
        pad(&mut rig.clients[0]).fire = true;
        // Pushes make the client replay the ticks of its presses.
        rig.server.edit(1).get_mut::<Body>().unwrap().x += 1.0;
        rig.run(7);
        assert_eq!(count::<(With<Rocket>, With<Predicted>, With<InScene>)>(&mut rig.clients[0]), shot);
    }
    rig.run(100);
    assert_eq!(rig.server.read::<Body>(1).unwrap().shots, 20);
    for client in &mut rig.clients {
        assert_eq!((logged::<Entity>(client).len(), count::<(With<Rocket>, With<Replica>)>(client)), (20, 20));
    }
    for rocket in logged::<Entity>(&mut rig.server) {
        rig.server.world_mut().despawn(rocket);
    }
    assert_eq!(rig.each(count::<With<Rocket>>), [0, 0]);
}

#[test]
fn a_rocket_never_jumps_back_when_the_servers_arrives() {
    let mut rig = playing(&Game::new(setup), 1, slow_link());
    pad(&mut rig.clients[0]).fire = true;
    rig.run(3);
    let [rocket] = logged::<Entity>(&mut rig.clients[0])[..] else { panic!("it did not appear at once") };
    let path = Vec::from_iter((0..60).map(|_| {
        rig.step();
        rig.clients[0].world().get::<Interpolated<Body>>(rocket).unwrap().x
    }));
    assert!(path[2..].is_sorted_by(|a, b| (0.4..0.6).contains(&(b - a))), "{path:?}");
    assert!(rig.clients[0].world().get::<Replica>(rocket).is_some());
    assert_eq!(logged::<Corrected>(&mut rig.clients[0]).len(), 0);
}

#[test]
fn a_rocket_that_the_server_refuses_is_despawned_and_one_that_only_it_fires_appears() {
    let mut rig = playing(&Game::new(setup), 1, slow_link());
    rig.server.edit(1).insert(Jammed);
    pad(&mut rig.clients[0]).fire = true;
    rig.run(100);
    let client = &mut rig.clients[0];
    assert_eq!(
        (logged::<Entity>(client).len(), count::<With<Rocket>>(client), client.read::<Body>(1).unwrap().shots),
        (1, 0, 0)
    );

    rig.server.edit(1).remove::<Jammed>();
    rig.clients[0].edit(1).insert(Jammed);
    pad(&mut rig.clients[0]).fire = true;
    rig.run(100);
    assert_eq!(count::<(With<Rocket>, With<Predicted>, With<Replica>)>(&mut rig.clients[0]), 1);
}

#[test]
fn a_notify_of_a_predicted_component_fires_once_for_the_servers_change() {
    let game = Game::new(|app| {
        setup(app);
        let note = |mut notified: MessageReader<Notified<Body>>, mut log: ResMut<Log<u8>>| {
            log.0.extend(notified.read().map(|Notified { change: BodyChange::Shots { old }, .. }| *old));
        };
        app.init_resource::<Log<u8>>().add_systems(Update, note);
    });
    let mut rig = playing(&game, 1, slow_link());
    for _ in 0..2 {
        pad(&mut rig.clients[0]).fire = true;
        rig.run(50);
    }
    assert_eq!(logged::<u8>(&mut rig.clients[0]), [0, 1]);
}

#[test]
fn prediction_passes_to_a_new_owner() {
    let mut rig = playing(&Game::new(setup), 2, slow_link());
    rig.clients.iter_mut().for_each(|client| pad(client).walk = true);
    rig.run(30);
    let heir = OwnedBy(rig.session(1));
    rig.server.edit(1).insert(heir);
    rig.run(150);
    let [truth, old, new] = [x(&mut rig.server), x(&mut rig.clients[0]), x(&mut rig.clients[1])];
    assert!(old < truth && truth < new && truth > 6.0, "{old} {truth} {new}");
    assert_eq!(rig.each(count::<With<Predicted>>), [0, 1]);
}

#[test]
fn a_predicted_transform_is_drawn_between_ticks_and_stepped_from_the_last() {
    let game = Game::new(|app| {
        setup(app);
        let slide = |mut pawns: Query<(&TickInput<Controls>, &mut Transform)>| {
            for (input, mut transform) in &mut pawns {
                transform.translation.x += f32::from(input.value.walk);
            }
        };
        app.add_rule(Rule::transform().predicted()).add_systems(FixedUpdate, slide);
    });
    let mut rig = playing(&game, 1, slow_link());
    rig.server.edit(1).insert(Transform::IDENTITY);
    rig.run(40);
    pad(&mut rig.clients[0]).walk = true;
    let at = |app: &mut App| app.read::<Transform>(1).unwrap().translation.x;
    let path = Vec::from_iter((0..60).map(|_| (rig.step(), at(&mut rig.clients[0])).1));
    assert!(path[4..].is_sorted_by(|a, b| (0.4..0.6).contains(&(b - a))), "{path:?}");
    pad(&mut rig.clients[0]).walk = false;
    rig.run(40);
    assert_eq!(at(&mut rig.clients[0]), at(&mut rig.server));
    assert_eq!(logged::<Corrected>(&mut rig.clients[0]).len(), 0);
}

#[test]
fn the_rewound_query_has_what_the_shooter_saw() {
    let game = Game::new(|app| {
        setup(app);
        let run = |mut places: Query<&mut Place>| places.iter_mut().for_each(|mut place| place.at[0] += 1.0);
        let judge = |pawns: Query<&TickInput<Controls>>, seen: Rewound<Place>, mut log: ResMut<Log<f32>>| {
            for press in pawns.iter().flat_map(TickInput::presses).filter(|press| press.value.fire) {
                let [(target, place)] = &seen.iter(press).collect::<Vec<_>>()[..] else { panic!("it saw one") };
                assert_eq!(seen.get(press, *target).as_ref(), Some(place));
                log.0.push(place.at[0]);
            }
        };
        app.init_resource::<Log<f32>>().add_systems(FixedUpdate, (run, judge).run_if(has_authority));
    });
    let mut rig = playing(&game, 1, slow_link());
    rig.spawn((Id(2), place(0.0)));
    rig.run(100);
    pad(&mut rig.clients[0]).fire = true;
    rig.step();
    let aimed = rig.clients[0].edit(2).get::<Interpolated<Place>>().unwrap().at[0];
    let then = rig.server.read::<Place>(2).unwrap().at[0];
    rig.run(40);
    let [judged] = logged::<f32>(&mut rig.server)[..] else { panic!("the press was not applied once") };
    assert!((judged - aimed).abs() < 0.05 && then > aimed + 2.0, "{judged} {aimed} {then}");
}

#[test]
fn a_host_steers_in_its_next_step_and_a_bot_is_supplied() {
    let mut host = Game::new(setup).host();
    host.add_systems(FixedFirst, |bot: Single<Entity, (With<Id>, Without<OwnedBy>)>, mut net: ResMut<NetServer>| {
        net.supply_input(*bot, &Controls { walk: true, fire: false }).unwrap();
    });
    let mut rig = Rig::with(host, Faults::none());
    let me = rig.server.world_mut().spawn(HostLink).id();
    rig.spawn((Id(1), Body::default(), Pawn::<Controls>::default(), OwnedBy(me)));
    rig.spawn((Id(2), Body::default(), Pawn::<Controls>::default()));
    rig.run(40);
    *pad(&mut rig.server) = Controls { walk: true, fire: true };
    rig.run(2);
    assert_eq!(rig.server.read(1), Some(Body { x: SPEED * STEP.as_secs_f32(), shots: 1 }));
    rig.run(40);
    assert_eq!((logged::<Entity>(&mut rig.server).len(), count::<With<Predicted>>(&mut rig.server)), (1, 0));
    assert!(rig.server.read::<Body>(2).unwrap().x > 5.0);
    assert_eq!(rig.server.take::<NetError>(), []);
}

#[test]
fn a_paused_server_keeps_its_clients_and_play_goes_on_afterwards() {
    let game = Game::new(setup).config(netblob::Config::default().timeout(Duration::from_secs(2)));
    let mut rig = playing(&game, 1, slow_link());
    rig.server.world_mut().resource_mut::<Time<Virtual>>().pause();
    rig.run(400);
    rig.server.world_mut().resource_mut::<Time<Virtual>>().unpause();
    pad(&mut rig.clients[0]).walk = true;
    rig.run(150);
    assert!(x(&mut rig.server) > 5.0 && logged::<EndReason>(&mut rig.clients[0]).is_empty());
}

#[test]
fn a_ball_that_the_game_marks_as_predicted_rolls_ahead_on_a_guest_and_is_still_drawn_on_a_host() {
    let game = Game::new(|app| {
        setup(app);
        app.add_observer(|add: On<Add<Replica>>, mut commands: Commands| {
            _ = commands.entity(add.entity).insert(Predicted)
        });
    });
    let mut rig = Rig::with(game.host(), slow_link());
    rig.server.world_mut().spawn(HostLink);
    let guest = rig.join(game.client());
    let predictors = Audiences([(netblob::Audience::PREDICTORS, netblob::Viewers::Everyone)].into());
    rig.spawn((Id(1), Rocket, Body::default(), predictors));
    rig.spawn((Body::default(), Pawn::<Controls>::default(), OwnedBy(guest)));
    rig.run(150);
    let [truth, guest, host] = [x(&mut rig.server), shown(&mut rig.clients[0]), shown(&mut rig.server)];
    assert!(guest > truth && (truth - 1.0..=truth).contains(&host), "{guest} and {host} for {truth}");
    assert_eq!(logged::<Corrected>(&mut rig.clients[0]).len(), 0);
}
