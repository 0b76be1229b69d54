//! Resources and states.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;
use netblob::sim::Faults;
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::kit::*;
use crate::rig::Rig;

#[derive(Resource, Replicated, Clone, Debug, PartialEq)]
struct Score(u32);

fn score(app: &mut App) -> Option<u32> {
    app.world().get_resource::<Score>().map(|score| score.0)
}

fn scored() -> Game {
    Game::new(|app| _ = app.replicate::<Score>())
}

#[test]
fn a_resource_comes_changes_goes_and_returns() {
    let mut rig = scored().start(1, Faults::none());
    for value in [1, 5] {
        rig.server.insert_resource(Score(value));
        assert_eq!(rig.each(score), [Some(value)]);
        rig.server.world_mut().resource_mut::<Score>().0 += 1;
        assert_eq!(rig.each(score), [Some(value + 1)]);
        assert_eq!((count::<With<Replicate>>(&mut rig.server), count::<With<Replica>>(&mut rig.clients[0])), (0, 0));
        rig.server.world_mut().remove_resource::<Score>();
        assert_eq!(rig.each(score), [None]);
    }
}

#[test]
fn a_disconnect_removes_a_resource_unless_the_client_had_its_own() {
    let (game, mut server) = (scored(), scored().server());
    server.insert_resource(Score(7));
    let mut rig = Rig::with(server, Faults::none());
    rig.join(game.client());
    rig.join(game.client());
    rig.clients[1].insert_resource(Score(0));
    for _ in 0..2 {
        assert_eq!(rig.each(score), [Some(7), Some(7)]);
        rig.clients.iter_mut().for_each(|client| net_client(client).disconnect());
        assert_eq!(rig.each(score), [None, Some(7)]);
        rig.ends = vec![rig.open(0), rig.open(1)];
    }
}

#[test]
fn a_resource_whose_entity_is_marked_by_hand_survives_a_disconnect() {
    let mut rig = scored().start(1, Faults::none());
    rig.server.world_mut().spawn((Replicate, Score(3)));
    assert_eq!(rig.each(score), [Some(3)]);
    net_client(&mut rig.clients[0]).disconnect();
    rig.settle();
    rig.clients[0].insert_resource(Score(4));
    assert_eq!(rig.each(score), [Some(4)]);
}

#[derive(States, Replicated, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Round {
    #[default]
    Lobby,
    Fight,
}

fn log_entries<S: States + Copy>(app: &mut App, states: &[S]) {
    for &state in states {
        app.init_resource::<Log<S>>().add_systems(OnEnter(state), move |mut log: ResMut<Log<S>>| log.0.push(state));
    }
}

#[test]
fn clients_enter_the_servers_state_also_when_they_join_late() {
    let game = Game::new(|app| {
        app.add_plugins(StatesPlugin).init_state::<Round>().replicate_state::<Round>();
        log_entries(app, &[Round::Lobby, Round::Fight]);
    });
    let mut rig = game.start(1, Faults::none());
    rig.server.world_mut().resource_mut::<NextState<Round>>().set(Round::Fight);
    rig.settle();
    rig.join(game.client());
    assert_eq!(rig.each(logged::<Round>), [[Round::Lobby, Round::Fight]; 2]);
}

#[test]
fn states_follow_the_connection_and_a_server_that_stops_and_starts() {
    use ClientState::{Connecting, Disconnected, Loading, Playing};
    let game = Game::new(|app| {
        app.add_plugins(StatesPlugin);
        log_entries(app, &[Disconnected, Connecting, Loading, Playing]);
        log_entries(app, &[ServerState::Stopped, ServerState::Running]);
    });
    let mut rig = game.start(1, Faults::none());
    rig.spawn(Id(1));
    assert_eq!(rig.each(logged::<ClientState>), [[Disconnected, Connecting, Loading, Playing]]);
    assert_eq!(logged::<ServerState>(&mut rig.server).last(), Some(&ServerState::Running));

    rig.net().stop();
    assert_eq!(rig.each(|client| (logged(client), client.ids().len())), [(vec![Disconnected], 0)]);
    rig.ends[0] = rig.open(0);
    rig.settle();
    assert!(
        rig.server.take::<ClientDisconnected>().len() == 1 && rig.server.world().get_entity(rig.session(0)).is_err()
    );

    rig.net().start();
    let refused = rig.ends[0].1.session;
    rig.clients[0].world_mut().despawn(refused);
    rig.ends[0] = rig.open(0);
    assert_eq!(rig.each(App::ids), [[1]]);
    assert_eq!(logged::<ServerState>(&mut rig.server), [ServerState::Stopped, ServerState::Running]);
}
