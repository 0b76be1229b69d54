//! Everything that crosses the network.

use std::time::Duration;

use netblob::{Config, NetBlob, Protocol, Replicated, ServerTime, Tick};

/// The types that the host and its guests agree on.
pub const ARENA: Protocol = netblob::protocol! { blobs: [Say, Heard], objects: [Ship, Bolt], inputs: [Controls] };

/// The time between the host's ticks.
pub const TICK: Duration = Duration::from_micros(33_333);

/// The most bytes in a player's name.
pub const MAX_NAME: usize = 16;

/// The most bytes in a line of chat.
pub const MAX_LINE: usize = 80;

/// The health of a new ship.
pub const FULL_HEALTH: u8 = 5;

/// The ticks between two shots.
pub(crate) const RELOAD_TICKS: u8 = 8;

pub(crate) fn config() -> Config {
    Config::default().tick_length(TICK).scenes(true)
}

/// When a tick happens on the host's clock.
pub(crate) fn time_of(tick: Tick) -> ServerTime {
    ServerTime::new(TICK * tick.get() as u32)
}

/// Which of the eight colours a pilot has.
#[derive(NetBlob, Clone, Copy, Debug, PartialEq)]
pub struct Paint(#[net(bits = 3)] pub u8);

/// A player's or a bot's ship.
#[derive(Replicated, Clone, Debug)]
pub struct Ship {
    /// The pilot's name.
    #[net(initial_only, max_len = MAX_NAME)]
    pub name: String,
    /// The pilot's colour.
    #[net(initial_only)]
    pub paint: Paint,
    /// Where it is on the field.
    #[net(range = 0.0..=1024.0, step = 0.125, rate = velocity, interpolate, predict)]
    pub position: [f32; 2],
    /// How far it moves in a second.
    #[net(range = -512.0..=512.0, step = 2.0, interpolate, predict)]
    pub velocity: [f32; 2],
    /// Where it points, in radians.
    #[net(angle(bits = 8), interpolate, predict)]
    pub heading: f32,
    /// The ticks until it can shoot again.
    #[net(range = 0..=RELOAD_TICKS, owner_only)]
    pub reload: u8,
    /// How many more hits it takes.
    #[net(range = 0..=FULL_HEALTH)]
    pub health: u8,
    /// How many ships it has wrecked.
    #[net(varint)]
    pub score: u32,
    /// When it was wrecked, until it returns.
    pub wrecked: Option<ServerTime>,
}

/// A shot. It flies straight, so guests work out where it is, and it costs nothing between its start and its end.
#[derive(Replicated, Clone, Debug)]
pub struct Bolt {
    /// The shooter's colour.
    pub paint: Paint,
    /// Where it started.
    #[net(range = 0.0..=1024.0, step = 0.5)]
    pub origin: [f32; 2],
    /// Its direction, in radians.
    #[net(angle(bits = 10))]
    pub heading: f32,
    /// When it started.
    pub fired: ServerTime,
    /// The seconds that it flew, which only its last state has.
    #[net(range = 0.0..=4.0, step = 0.005)]
    pub flight: Option<f32>,
}

/// What a pilot wants in one tick.
#[derive(Replicated, Clone, Copy, Debug, Default)]
pub struct Controls {
    /// The direction to fly in.
    #[net(range = -1.0..=1.0, step = 1.0)]
    pub thrust: [f32; 2],
    /// The direction to point in, if not that of flight.
    #[net(angle(bits = 9))]
    pub aim: Option<f32>,
    /// Whether the trigger is held.
    pub fire: bool,
    /// Whether it was just pulled. This reaches the host however short the tap, and whatever packet is lost.
    #[net(once)]
    pub pulled: bool,
}

/// A line of chat on its way to the host.
#[derive(NetBlob, Debug)]
#[net(from = client)]
pub(crate) struct Say(#[net(max_len = MAX_LINE)] pub(crate) String);

/// A line for everyone's chat window.
#[derive(NetBlob, Clone, Debug)]
pub struct Heard {
    /// The pilot who said or did it.
    #[net(max_len = MAX_NAME)]
    pub name: String,
    /// That pilot's colour.
    pub paint: Paint,
    /// Whether the pilot said this, or the host tells it.
    pub spoken: bool,
    /// The words.
    #[net(max_len = MAX_LINE)]
    pub text: String,
}

/// The name in a player's token, or the reason to refuse it.
pub fn check_name(token: &[u8]) -> Result<&str, String> {
    let name = str::from_utf8(token).unwrap_or_default().trim();
    let fine = (1..=MAX_NAME).contains(&name.len()) && !name.contains(char::is_control);
    if fine { Ok(name) } else { Err(format!("a name is one line of 1 to {MAX_NAME} bytes")) }
}
