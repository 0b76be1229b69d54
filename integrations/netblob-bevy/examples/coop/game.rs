//! The game. Every app adds this one plugin, whether it is a dedicated server, a host or a guest.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use netblob_bevy::prelude::*;

pub(crate) const PASSWORD: &str = "mellon";
pub(crate) const CAMP: f32 = 20.0;
pub(crate) const GOLD_EACH: u32 = 10;

const WALK: f32 = 8.0;
const GALLOP: f32 = 14.0;
const REACH: f32 = 1.0;

#[derive(NetBlob, Clone)]
#[net(from = client)]
pub(crate) struct Login {
    #[net(max_len = 16)]
    pub name: String,
    #[net(max_len = 64)]
    pub password: String,
}

#[derive(Replicated, Default)]
pub(crate) struct Controls {
    pub walk: bool,
    /// Mounts the horse if it is within reach.
    #[net(once)]
    pub mount: bool,
}

#[derive(Component, Replicated)]
#[require(Position, Pawn<Controls>)]
pub(crate) struct Player(#[net(max_len = 16)] pub String);

#[derive(Component, Replicated)]
#[require(Position)]
pub(crate) struct Horse;

/// How far along the road an entity is. A rider's is relative to the horse.
#[derive(Component, Replicated, Clone, Copy, Default)]
pub(crate) struct Position(#[net(step = 0.01, interpolate, predict)] pub f32);

/// What the party has earned together.
#[derive(Resource, Replicated)]
pub(crate) struct Purse(#[net(varint)] pub u32);

/// On the server, a player who has reached the camp.
#[derive(Component)]
struct Paid;

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Time::<Fixed>::from_hz(50.0))
        .add_blob::<Login>()
        .add_input::<Controls>()
        .replicate::<Player>()
        .replicate::<Horse>()
        .replicate::<Purse>()
        .add_rule(Rule::<Position>::plain().interpolated().predicted())
        .add_rule(Rule::child_of())
        .add_observer(check_login)
        .add_systems(Startup, set_up.run_if(has_authority))
        // A guest predicts its own walk, and leaves the rest to the server.
        .add_systems(FixedUpdate, (walk, (mount, gallop, pay).chain().run_if(has_authority)).chain());
}

fn set_up(mut commands: Commands) {
    commands.insert_resource(Purse(0));
    commands.spawn((Replicate, Horse, Position(4.0)));
}

fn check_login(login: On<FromClient<Login>>, mut net: ResMut<NetServer>, mut commands: Commands) {
    let FromClient { blob: Login { name, password }, client, .. } = login.event();
    if password != PASSWORD {
        net.kick(*client, "That is not the password.");
    } else if !net.is_admitted(*client) && net.admit(*client).is_ok() {
        commands.spawn((Replicate, Player(name.clone()), OwnedBy(*client)));
    }
}

fn walk(mut players: Query<(&TickInput<Controls>, &mut Position), Without<ChildOf>>, time: Res<Time>) {
    for (_, mut position) in players.iter_mut().filter(|(input, _)| input.value.walk) {
        position.0 = CAMP.min(position.0 + WALK * time.delta_secs());
    }
}

fn mount(
    players: Query<(Entity, &TickInput<Controls>, &Position), Without<ChildOf>>,
    horse: Single<(Entity, &Position), (With<Horse>, Without<Children>)>,
    mut commands: Commands,
) {
    let (horse, stands) = *horse;
    let asks = |input: &TickInput<Controls>| input.presses().any(|press| press.value.mount);
    if let Some((rider, ..)) = players.iter().find(|(_, input, at)| asks(input) && (at.0 - stands.0).abs() <= REACH) {
        commands.entity(rider).insert((ChildOf(horse), Position(0.0)));
    }
}

fn gallop(
    horse: Single<(&mut Position, &Children), With<Horse>>,
    riders: Query<&TickInput<Controls>>,
    time: Res<Time>,
) {
    let (mut position, children) = horse.into_inner();
    if children.iter().flat_map(|rider| riders.get(rider)).any(|input| input.value.walk) {
        position.0 = CAMP.min(position.0 + GALLOP * time.delta_secs());
    }
}

fn pay(
    players: Query<(Entity, Option<&ChildOf>), (With<Player>, Without<Paid>)>,
    positions: Query<&Position>,
    mut purse: ResMut<Purse>,
    mut commands: Commands,
) {
    for (player, mount) in &players {
        if positions.get(mount.map_or(player, ChildOf::parent)).is_ok_and(|position| position.0 >= CAMP) {
            purse.0 += GOLD_EACH;
            commands.entity(player).insert(Paid);
        }
    }
}
