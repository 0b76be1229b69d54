//! The arena in a page. The types, the rules, the guest and the picture are netblob-arena's.
#![forbid(unsafe_code)]

mod player;
mod report;
mod screen;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use glam::vec2;
use netblob_arena::Key;
use netblob_arena::view::{self, Captions};
use netblob_web::Trust;
use wasm_bindgen::prelude::{JsError, JsValue, wasm_bindgen};

use player::{Player, Ticket};
pub use report::{Report, ShipReport};
use screen::Screen;

/// A running game, as `main.js` sees it.
#[wasm_bindgen]
pub struct Arena(Rc<RefCell<Player>>);

#[wasm_bindgen]
impl Arena {
    /// Starts joining a host, drawing on a canvas, and writing notices into an element.
    #[wasm_bindgen(constructor)]
    pub fn new(
        canvas: JsValue,
        notice: JsValue,
        address: String,
        fingerprint: &str,
        name: String,
    ) -> Result<Self, JsError> {
        let (screen, place) = (Screen::new(canvas, notice), format!("joined {address} from a page"));
        let ticket = Ticket { address, trust: Trust::fingerprint(fingerprint)?, name };
        let player = Rc::new(RefCell::new(Player::new(ticket, netblob_web::now())?));
        let arena = Self(Rc::clone(&player));
        netblob_web::every_frame(move |frame| {
            let mut player = player.borrow_mut();
            player.update(frame.now);
            screen.notify(&player.notice);
            if frame.is_visible {
                screen.clear();
                let captions = Captions { place: &place, draft: player.keyboard.draft(), banner: None };
                view::draw(&screen, &player.guest.scene(frame.now), captions);
            }
            ControlFlow::Continue(())
        });
        Ok(arena)
    }

    /// Takes the `code` and the `key` of a keyboard event. Says whether the game has a use for it.
    pub fn press(&self, code: &str, text: &str) -> bool {
        let Player { keyboard, guest, .. } = &mut *self.0.borrow_mut();
        // A key that types nothing has a name in place of its character.
        let typed = text.parse().ok().filter(|_| keyboard.draft().is_some());
        if let Some(character) = typed {
            keyboard.type_character(character);
        } else if let Some(key) = key(code) {
            keyboard.press(key, guest);
        } else {
            return false;
        }
        true
    }

    /// Takes the `code` of a key that has come up.
    pub fn release(&self, code: &str) {
        if let Some(key) = key(code) {
            self.0.borrow_mut().keyboard.release(key);
        }
    }

    /// The page has lost the focus.
    #[wasm_bindgen(js_name = releaseAll)]
    pub fn release_all(&self) {
        self.0.borrow_mut().keyboard.release_all();
    }

    /// The pointer is at these shares of the canvas's width and height.
    #[wasm_bindgen(js_name = pointAt)]
    pub fn point_at(&self, x: f32, y: f32) {
        self.0.borrow_mut().keyboard.point_at(vec2(x, y) * view::SIZE);
    }

    /// What the page shows now.
    pub fn report(&self) -> Report {
        let player = self.0.borrow();
        Report::new(&player.guest.scene(netblob_web::now()), player.joins)
    }
}

fn key(code: &str) -> Option<Key> {
    Some(match code {
        "KeyW" | "ArrowUp" => Key::Up,
        "KeyS" | "ArrowDown" => Key::Down,
        "KeyA" | "ArrowLeft" => Key::Left,
        "KeyD" | "ArrowRight" => Key::Right,
        "Space" => Key::Fire,
        "Pointer" => Key::FireAtPointer,
        "Enter" | "NumpadEnter" => Key::Enter,
        "Escape" => Key::Escape,
        "Backspace" => Key::Backspace,
        "Digit1" => Key::LessLoss,
        "Digit2" => Key::MoreLoss,
        "Digit3" => Key::LessDelay,
        "Digit4" => Key::MoreDelay,
        "Digit0" => Key::CleanLink,
        "KeyP" => Key::Prediction,
        _ => return None,
    })
}
