//! What the keys and the mouse do. The window and the page only name them.

use std::time::Duration;

use glam::Vec2;

use crate::field;
use crate::guest::Guest;
use crate::protocol::{Controls, MAX_LINE, Ship};
use crate::transport::{Transport, Weather};
use crate::view::FIELD_CORNER;

const LOSS_STEP: u8 = 5;
const DELAY_STEP: Duration = Duration::from_millis(50);
const MAX_DELAY: Duration = Duration::from_secs(2);

/// A key or a button, by what it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Key {
    Up,
    Down,
    Left,
    Right,
    Fire,
    FireAtPointer,
    Enter,
    Escape,
    Backspace,
    LessLoss,
    MoreLoss,
    LessDelay,
    MoreDelay,
    CleanLink,
    Prediction,
}

/// Takes key presses in their order, so that none is lost or misplaced in a slow frame.
#[derive(Debug, Default)]
pub struct Keyboard {
    held: Vec<Key>,
    /// Pressed since the controls were last read. A tap within one frame still counts.
    tapped: Vec<Key>,
    pointer: Vec2,
    draft: Option<String>,
    wants_to_quit: bool,
}

impl Keyboard {
    /// A key has gone down, or repeats.
    pub fn press(&mut self, key: Key, guest: &mut Guest<impl Transport>) {
        let repeats = self.held.contains(&key);
        if !repeats {
            self.held.push(key);
        }
        match (key, &mut self.draft) {
            (Key::Enter | Key::Escape | Key::Prediction, _) if repeats => {}
            (Key::Enter, None) => self.draft = Some(String::new()),
            (Key::Enter, Some(draft)) => {
                // A line that cannot be sent stays in the box.
                if draft.trim().is_empty() || guest.say(draft.trim()).is_ok() {
                    self.draft = None;
                }
            }
            (Key::Escape, Some(_)) => self.draft = None,
            (Key::Escape, None) => self.wants_to_quit = true,
            (Key::Backspace, Some(draft)) => drop(draft.pop()),
            (_, Some(_)) => {}
            (Key::Prediction, None) => guest.set_prediction(!guest.predicts()),
            (Key::Fire | Key::FireAtPointer, None) if !repeats => self.tapped.push(key),
            (_, None) => {
                if let Some(weather) = guest.weather().and_then(|weather| change_weather(weather, key)) {
                    guest.set_weather(weather);
                }
            }
        }
    }

    /// A key has come up.
    pub fn release(&mut self, key: Key) {
        self.held.retain(|&held| held != key);
    }

    /// The player has turned to something else, which will hear of the releases instead.
    pub fn release_all(&mut self) {
        self.held.clear();
    }

    /// Adds a character to the chat's line, if that is open.
    pub fn type_character(&mut self, character: char) {
        if let Some(draft) = &mut self.draft
            && !character.is_control()
            && draft.len() + character.len_utf8() <= MAX_LINE
        {
            draft.push(character);
        }
    }

    /// The pointer is at this place in the picture.
    pub fn point_at(&mut self, place: Vec2) {
        self.pointer = place - FIELD_CORNER;
    }

    /// The line being typed, while the chat is open.
    pub fn draft(&self) -> Option<&str> {
        self.draft.as_deref()
    }

    /// Whether the player has asked to leave.
    pub fn wants_to_quit(&self) -> bool {
        self.wants_to_quit
    }

    /// How the player steers this ship now.
    pub fn controls(&mut self, ship: Option<&Ship>) -> Controls {
        let tapped = std::mem::take(&mut self.tapped);
        if self.draft.is_some() {
            return Controls::default();
        }
        let is_down = |key| self.held.contains(&key) || tapped.contains(&key);
        let axis = |less, more| f32::from(is_down(more)) - f32::from(is_down(less));
        let aims = is_down(Key::FireAtPointer);
        Controls {
            thrust: [axis(Key::Left, Key::Right), axis(Key::Up, Key::Down)],
            aim: ship.filter(|_| aims).map(|ship| field::direction(self.pointer - Vec2::from(ship.position))),
            fire: aims || is_down(Key::Fire),
            pulled: !tapped.is_empty(),
        }
    }
}

/// `None` for a key that has no say in it.
fn change_weather(weather: Weather, key: Key) -> Option<Weather> {
    Some(match key {
        Key::LessLoss => Weather { loss: weather.loss.saturating_sub(LOSS_STEP), ..weather },
        Key::MoreLoss => Weather { loss: (weather.loss + LOSS_STEP).min(100), ..weather },
        Key::LessDelay => Weather { delay: weather.delay.saturating_sub(DELAY_STEP), ..weather },
        Key::MoreDelay => Weather { delay: (weather.delay + DELAY_STEP).min(MAX_DELAY), ..weather },
        Key::CleanLink => Weather::default(),
        _ => return None,
    })
}
