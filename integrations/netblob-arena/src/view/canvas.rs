//! The few shapes that the game is drawn with, and its colours.

use glam::{Vec2, Vec3, vec2};

use crate::protocol::Paint;

/// The colour behind everything.
pub const BACKDROP: Colour = Colour::from_hex(0x090c14);
pub(super) const SURFACE: Colour = Colour::from_hex(0x111726);
pub(super) const EDGE: Colour = Colour::from_hex(0x27324b);
pub(super) const INK: Colour = Colour::from_hex(0xe6ecf8);
pub(super) const FAINT: Colour = Colour::from_hex(0x8794b0);

const PAINTS: [u32; 8] = [0xff6b81, 0xffb454, 0x7ee787, 0xb794ff, 0xff8fdc, 0xf2e96b, 0x4fd6ff, 0x7f9cff];

/// The width of every letter, as a share of the type's size.
pub const ADVANCE: f32 = 0.602;

/// Something to draw on, in the units of [`SIZE`](super::SIZE).
pub trait Canvas {
    /// A filled box.
    fn rectangle(&self, area: Rect, colour: Colour);

    /// A filled triangle.
    fn triangle(&self, corners: [Vec2; 3], colour: Colour);

    /// A straight line.
    fn stroke(&self, from: Vec2, to: Vec2, thickness: f32, colour: Colour);

    /// A filled circle.
    fn disc(&self, centre: Vec2, radius: f32, colour: Colour);

    /// A circle's outline.
    fn ring(&self, centre: Vec2, radius: f32, thickness: f32, colour: Colour);

    /// Light that fades from its centre to nothing at its radius.
    fn glow(&self, centre: Vec2, radius: f32, colour: Colour);

    /// Letters of one width, from the left end of a baseline.
    fn letters(&self, text: &str, at: Vec2, size: f32, colour: Colour);
}

impl dyn Canvas + '_ {
    /// A filled box with an outline.
    pub(super) fn card(&self, area: Rect, fill: Colour) {
        self.rectangle(Rect::new(area.x - 1.0, area.y - 1.0, area.w + 2.0, area.h + 2.0), EDGE);
        self.rectangle(area, fill);
    }

    /// Writes from the left end of a baseline, and returns its right end.
    pub(super) fn text(&self, text: &str, at: Vec2, size: f32, colour: Colour) -> Vec2 {
        self.letters(text, at, size, colour);
        at + Vec2::X * text_width(text, size)
    }

    pub(super) fn text_centred(&self, text: &str, at: Vec2, size: f32, colour: Colour) {
        self.letters(text, at - Vec2::X * text_width(text, size) / 2.0, size, colour);
    }

    pub(super) fn text_right(&self, text: &str, at: Vec2, size: f32, colour: Colour) {
        self.letters(text, at - Vec2::X * text_width(text, size), size, colour);
    }
}

pub(super) fn text_width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * size * ADVANCE
}

/// A colour that may let some of what is behind it through.
#[derive(Clone, Copy, Debug)]
pub struct Colour {
    /// Red, green and blue, as `0xRRGGBB`.
    pub hex: u32,
    /// From 0 for clear to 1 for opaque.
    pub alpha: f32,
}

impl Colour {
    pub(super) const fn from_hex(hex: u32) -> Self {
        Self { hex, alpha: 1.0 }
    }

    pub(super) fn of(paint: Paint) -> Self {
        Self::from_hex(PAINTS[usize::from(paint.0)])
    }

    pub(super) fn with_alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    pub(super) fn darkened(self, share: f32) -> Self {
        let [_, channels @ ..] = self.hex.to_be_bytes();
        let [red, green, blue] = (Vec3::from(channels.map(f32::from)) * (1.0 - share)).to_array().map(|it| it as u8);
        Self { hex: u32::from_be_bytes([0, red, green, blue]), ..self }
    }
}

/// A box with upright sides.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    /// Its left side.
    pub x: f32,
    /// Its top.
    pub y: f32,
    /// Its width.
    pub w: f32,
    /// Its height.
    pub h: f32,
}

impl Rect {
    pub(super) const fn new(x: f32, y: f32, w: f32, h: f32) -> Self {
        Self { x, y, w, h }
    }

    pub(super) fn point(self) -> Vec2 {
        vec2(self.x, self.y)
    }

    pub(super) fn right(self) -> f32 {
        self.x + self.w
    }

    pub(super) fn bottom(self) -> f32 {
        self.y + self.h
    }
}
