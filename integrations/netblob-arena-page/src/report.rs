//! What the page shows, as data for scripts.

use netblob_arena::{Scene, Seen};
use wasm_bindgen::prelude::wasm_bindgen;

/// One frame.
#[wasm_bindgen(getter_with_clone, inspectable)]
pub struct Report {
    /// The scene's time on the host's clock, in seconds.
    pub time: f64,
    /// How far the scene is kept behind the newest state, in seconds.
    pub delay: f64,
    /// The ships as they are drawn.
    pub ships: Vec<ShipReport>,
    /// How many of this player's bolts are in flight.
    pub bolts: usize,
    /// The lines of the chat.
    pub chat: Vec<String>,
    /// The round trip, in seconds.
    #[wasm_bindgen(js_name = roundTrip)]
    pub round_trip: Option<f64>,
    /// How often the prediction has been put right.
    pub corrections: u32,
    /// How many inputs came too late for their tick.
    pub missed: f64,
    /// How often the page has joined.
    pub joins: u32,
}

/// A ship as it is drawn.
#[wasm_bindgen(getter_with_clone, inspectable)]
#[derive(Clone)]
#[expect(missing_docs, reason = "they are the fields of a ship")]
pub struct ShipReport {
    pub name: String,
    pub mine: bool,
    pub x: f32,
    pub y: f32,
    pub health: u8,
    pub score: u32,
}

impl Report {
    pub(crate) fn new(scene: &Scene, joins: u32) -> Self {
        let paint = scene.mine().map(|ship| ship.paint);
        Self {
            time: scene.time.get().as_secs_f64(),
            delay: scene.stats.scene_delay.unwrap_or_default().as_secs_f64(),
            ships: scene.ships.iter().map(ShipReport::new).collect(),
            bolts: scene.bolts.iter().filter(|flying| Some(flying.bolt.paint) == paint).count(),
            chat: scene.chat.iter().map(|heard| format!("{}: {}", heard.name, heard.text)).collect(),
            round_trip: scene.stats.round_trip.map(|time| time.as_secs_f64()),
            corrections: scene.corrections,
            missed: scene.stats.inputs_missed as f64,
            joins,
        }
    }
}

impl ShipReport {
    fn new(Seen { ship, mine }: &Seen) -> Self {
        let [x, y] = ship.position;
        Self { name: ship.name.clone(), mine: *mine, x, y, health: ship.health, score: ship.score }
    }
}
