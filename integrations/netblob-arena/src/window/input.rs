//! The keyboard and the mouse.

use std::time::Duration;

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyMods};
use macroquad::prelude::*;
use netblob_arena::protocol::{Controls, MAX_LINE, Ship};
use netblob_arena::{Guest, Weather, field};

const LOSS_STEP: u8 = 5;
const DELAY_STEP: Duration = Duration::from_millis(50);
const MAX_DELAY: Duration = Duration::from_secs(2);

pub(super) struct Input {
    subscriber: usize,
    /// The line being typed, while the chat is open.
    draft: Option<String>,
    quit: bool,
}

/// Takes key presses in their order, so that none is lost or misplaced in a slow frame.
struct Keys<'a> {
    input: &'a mut Input,
    guest: &'a mut Guest,
}

impl Input {
    pub(super) fn new() -> Self {
        Self { subscriber: register_input_subscriber(), draft: None, quit: false }
    }

    pub(super) fn draft(&self) -> Option<&str> {
        self.draft.as_deref()
    }

    pub(super) fn wants_to_quit(&self) -> bool {
        self.quit || is_quit_requested()
    }

    /// Acts on this frame's keys, and returns how the player steers. The pointer is in the field's coordinates.
    pub(super) fn read(&mut self, guest: &mut Guest, ship: Option<&Ship>, pointer: Vec2) -> Controls {
        let subscriber = self.subscriber;
        repeat_all_miniquad_input(&mut Keys { input: self, guest }, subscriber);
        // macroquad keeps its own copy of the characters until it is asked for them.
        clear_input_queue();
        if self.draft.is_some() {
            return Controls::default();
        }
        let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
        let clicks = is_mouse_button_down(MouseButton::Left) || is_mouse_button_pressed(MouseButton::Left);
        Controls {
            thrust: [
                held([KeyCode::D, KeyCode::Right]) - held([KeyCode::A, KeyCode::Left]),
                held([KeyCode::S, KeyCode::Down]) - held([KeyCode::W, KeyCode::Up]),
            ],
            aim: ship.filter(|_| clicks).map(|ship| field::direction(pointer - Vec2::from(ship.position))),
            fire: clicks || is_key_down(KeyCode::Space) || is_key_pressed(KeyCode::Space),
        }
    }
}

impl Keys<'_> {
    fn change_weather(&mut self, key: KeyCode) {
        let mut weather = self.guest.weather();
        match key {
            KeyCode::Key1 => weather.loss = weather.loss.saturating_sub(LOSS_STEP),
            KeyCode::Key2 => weather.loss = (weather.loss + LOSS_STEP).min(100),
            KeyCode::Key3 => weather.delay = weather.delay.saturating_sub(DELAY_STEP),
            KeyCode::Key4 => weather.delay = (weather.delay + DELAY_STEP).min(MAX_DELAY),
            KeyCode::Key0 => weather = Weather::default(),
            _ => return,
        }
        self.guest.set_weather(weather);
    }
}

impl EventHandler for Keys<'_> {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn key_down_event(&mut self, key: KeyCode, _: KeyMods, repeat: bool) {
        match (key, &mut self.input.draft) {
            (KeyCode::Enter | KeyCode::KpEnter | KeyCode::Escape, _) if repeat => {}
            (KeyCode::Enter | KeyCode::KpEnter, None) => self.input.draft = Some(String::new()),
            (KeyCode::Enter | KeyCode::KpEnter, Some(draft)) => {
                // A line that cannot be sent stays in the box.
                if draft.trim().is_empty() || self.guest.say(draft.trim()).is_ok() {
                    self.input.draft = None;
                }
            }
            (KeyCode::Escape, Some(_)) => self.input.draft = None,
            (KeyCode::Escape, None) => self.input.quit = true,
            (KeyCode::Backspace, Some(draft)) => drop(draft.pop()),
            (_, Some(_)) => {}
            (_, None) => self.change_weather(key),
        }
    }

    fn char_event(&mut self, character: char, _: KeyMods, _: bool) {
        if let Some(draft) = &mut self.input.draft
            && !character.is_control()
            && draft.len() + character.len_utf8() <= MAX_LINE
        {
            draft.push(character);
        }
    }
}
