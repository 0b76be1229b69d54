//! Names the window's keys and buttons for the game's [`Keyboard`].

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyMods};
use macroquad::prelude::*;
use netblob_arena::{Guest, Key, Keyboard, Transport};

pub(super) struct Input {
    subscriber: usize,
}

struct Events<'a, T> {
    keyboard: &'a mut Keyboard,
    guest: &'a mut Guest<T>,
}

impl Input {
    pub(super) fn new() -> Self {
        Self { subscriber: register_input_subscriber() }
    }

    /// Passes this frame's events on.
    pub(super) fn read(&self, keyboard: &mut Keyboard, guest: &mut Guest<impl Transport>) {
        repeat_all_miniquad_input(&mut Events { keyboard, guest }, self.subscriber);
        // macroquad keeps its own copy of the characters until it is asked for them.
        clear_input_queue();
    }
}

impl<T: Transport> EventHandler for Events<'_, T> {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn key_down_event(&mut self, code: KeyCode, _: KeyMods, _: bool) {
        if let Some(key) = key(code) {
            self.keyboard.press(key, self.guest);
        }
    }

    fn key_up_event(&mut self, code: KeyCode, _: KeyMods) {
        if let Some(key) = key(code) {
            self.keyboard.release(key);
        }
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, _: f32, _: f32) {
        if button == MouseButton::Left {
            self.keyboard.press(Key::FireAtPointer, self.guest);
        }
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, _: f32, _: f32) {
        if button == MouseButton::Left {
            self.keyboard.release(Key::FireAtPointer);
        }
    }

    fn char_event(&mut self, character: char, _: KeyMods, _: bool) {
        self.keyboard.type_character(character);
    }

    fn window_minimized_event(&mut self) {
        self.keyboard.release_all();
    }
}

fn key(code: KeyCode) -> Option<Key> {
    Some(match code {
        KeyCode::W | KeyCode::Up => Key::Up,
        KeyCode::S | KeyCode::Down => Key::Down,
        KeyCode::A | KeyCode::Left => Key::Left,
        KeyCode::D | KeyCode::Right => Key::Right,
        KeyCode::Space => Key::Fire,
        KeyCode::Enter | KeyCode::KpEnter => Key::Enter,
        KeyCode::Escape => Key::Escape,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Key1 => Key::LessLoss,
        KeyCode::Key2 => Key::MoreLoss,
        KeyCode::Key3 => Key::LessDelay,
        KeyCode::Key4 => Key::MoreDelay,
        KeyCode::Key0 => Key::CleanLink,
        KeyCode::P => Key::Prediction,
        _ => return None,
    })
}
