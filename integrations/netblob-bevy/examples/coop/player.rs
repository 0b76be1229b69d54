//! A scripted player, in place of a keyboard and a screen. A host and a guest run the same one.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob_bevy::prelude::*;

use crate::game::{CAMP, Controls, Horse, Login, Player, Position, Purse};

#[derive(Resource)]
pub(crate) struct Script {
    pub login: Login,
    pub rides: bool,
    /// Nobody sets out until the whole party is there.
    pub party: usize,
}

/// What this player has seen.
#[derive(Resource, Default)]
pub(crate) struct Screen {
    /// How far along the road each player is drawn.
    pub players: Vec<(String, f32)>,
    pub rider: Option<String>,
    pub gold: u32,
    /// From the first press of the key until the player had moved.
    pub frames_to_move: usize,
    pub corrections: usize,
    pub farewell: Option<EndReason>,
}

impl Screen {
    pub(crate) fn is_at_camp(&self, party: usize) -> bool {
        self.players.len() == party && self.players.iter().all(|(_, drawn)| (drawn - CAMP).abs() < 0.02)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Screen>()
        .add_observer(|_: On<Connected>, script: Res<Script>, mut commands: Commands| {
            commands.trigger(ToServer::new(script.login.clone()));
        })
        .add_observer(|end: On<Disconnected>, mut screen: ResMut<Screen>| screen.farewell = Some(end.reason.clone()))
        .add_systems(PreUpdate, steer.after(NetSystems::Receive).run_if(is_playing))
        .add_systems(Update, draw.run_if(is_playing));
}

fn steer(
    me: Single<(Entity, &Position, Has<ChildOf>), With<Owned>>,
    horse: Single<&Position, With<Horse>>,
    script: Res<Script>,
    mut screen: ResMut<Screen>,
    mut net: ResMut<NetClient>,
) -> Result {
    let (me, position, is_mounted) = *me;
    let waits_for_horse = script.rides && !is_mounted && position.0 >= horse.0;
    let walk = screen.players.len() == script.party && !waits_for_horse;
    screen.frames_to_move += usize::from(walk && !is_mounted && position.0 == 0.0);
    Ok(net.set_input(me, &Controls { walk, mount: waits_for_horse })?)
}

fn draw(
    players: Query<(&Player, &Interpolated<Position>, Option<&ChildOf>), With<InScene>>,
    horses: Query<&Interpolated<Position>, With<Horse>>,
    purse: Res<Purse>,
    mut corrected: MessageReader<Corrected>,
    mut screen: ResMut<Screen>,
) {
    screen.players.clear();
    for (Player(name), position, mount) in &players {
        let carried = mount.and_then(|mount| horses.get(mount.parent()).ok());
        screen.players.push((name.clone(), position.0 + carried.map_or(0.0, |horse| horse.0)));
        if carried.is_some() {
            screen.rider = Some(name.clone());
        }
    }
    screen.gold = purse.0;
    screen.corrections += corrected.read().count();
}
