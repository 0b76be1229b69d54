//! What a player sees, on any [`Canvas`]: the window's or the page's.

mod canvas;
mod panel;
mod stage;

use glam::Vec2;

pub use canvas::{ADVANCE, BACKDROP, Canvas, Colour, Rect};

use crate::scene::Scene;

/// The size of the picture, which a canvas scales to its screen.
pub const SIZE: Vec2 = Vec2::new(1280.0, 720.0);

/// Where the field's origin is in the picture.
pub(crate) const FIELD_CORNER: Vec2 = Vec2::new(20.0, 20.0);

/// The words that go with a scene.
#[derive(Clone, Copy, Debug, Default)]
pub struct Captions<'a> {
    /// Whose game this is.
    pub place: &'a str,
    /// The line being typed, while the chat is open.
    pub draft: Option<&'a str>,
    /// A notice across the field, such as why the connection ended.
    pub banner: Option<&'a str>,
}

/// Draws a frame over the [`BACKDROP`].
pub fn draw(canvas: &dyn Canvas, scene: &Scene, captions: Captions<'_>) {
    stage::draw(canvas, scene, captions.banner);
    panel::draw(canvas, scene, captions.place, captions.draft);
}
