//! A drawing surface of a fixed size, scaled to the window, with the game's colours and type.

use macroquad::prelude::*;
use netblob_arena::Error;
use netblob_arena::protocol::Paint;

pub(super) const SIZE: Vec2 = Vec2::new(1280.0, 720.0);

pub(super) const BACKDROP: Color = Color::from_hex(0x090c14);
pub(super) const SURFACE: Color = Color::from_hex(0x111726);
pub(super) const EDGE: Color = Color::from_hex(0x27324b);
pub(super) const INK: Color = Color::from_hex(0xe6ecf8);
pub(super) const FAINT: Color = Color::from_hex(0x8794b0);

const PAINTS: [u32; 8] = [0xff6b81, 0xffb454, 0x7ee787, 0xb794ff, 0xff8fdc, 0xf2e96b, 0x4fd6ff, 0x7f9cff];

/// The width of every letter, as a share of the type's size.
const ADVANCE: f32 = 0.602;

pub(super) fn colour(paint: Paint) -> Color {
    Color::from_hex(PAINTS[usize::from(paint.0)])
}

pub(super) fn text_width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * size * ADVANCE
}

/// A filled box with an outline.
pub(super) fn card(area: Rect, fill: Color) {
    draw_rectangle_lines(area.x - 1.0, area.y - 1.0, area.w + 2.0, area.h + 2.0, 2.0, EDGE);
    draw_rectangle(area.x, area.y, area.w, area.h, fill);
}

pub(super) fn stroke(from: Vec2, to: Vec2, thickness: f32, colour: Color) {
    draw_line(from.x, from.y, to.x, to.y, thickness, colour);
}

pub(super) fn disc(centre: Vec2, radius: f32, colour: Color) {
    draw_poly(centre.x, centre.y, 48, radius, 0.0, colour);
}

pub(super) fn ring(centre: Vec2, radius: f32, thickness: f32, colour: Color) {
    draw_poly_lines(centre.x, centre.y, 48, radius, 0.0, thickness, colour);
}

/// Light that fades from its centre to nothing at its radius.
pub(super) fn glow(centre: Vec2, radius: f32, colour: Color) {
    const SIDES: u16 = 20;
    let rim = (0..SIDES).map(|side| Vec2::from_angle(f32::from(side) * std::f32::consts::TAU / f32::from(SIDES)));
    let points = rim.map(|out| (centre + out * radius, colour.with_alpha(0.0))).chain([(centre, colour)]);
    draw_mesh(&Mesh {
        vertices: points.map(|(at, colour)| Vertex::new(at.x, at.y, 0.0, 0.0, 0.0, colour)).collect(),
        indices: (0..SIDES).flat_map(|side| [SIDES, side, (side + 1) % SIDES]).collect(),
        texture: None,
    });
}

pub(super) struct Canvas {
    font: Font,
    camera: Camera2D,
    /// Pixels of the screen to one unit of the canvas.
    density: f32,
}

impl Canvas {
    pub(super) fn new() -> Result<Self, Error> {
        let font = load_ttf_font_from_bytes(epaint_default_fonts::HACK_REGULAR).map_err(|error| error.to_string())?;
        Ok(Self { font, camera: Camera2D::default(), density: 1.0 })
    }

    /// Clears the window, and fits the canvas to it.
    pub(super) fn begin(&mut self) {
        let window = vec2(screen_width(), screen_height()).max(Vec2::ONE);
        let scale = (window / SIZE).min_element();
        self.camera = Camera2D { target: SIZE / 2.0, zoom: 2.0 * scale / window, ..Camera2D::default() };
        // In steps, so that resizing the window does not fill the font's atlas with every size.
        self.density = (scale * 4.0).ceil() / 4.0;
        set_camera(&self.camera);
        clear_background(BACKDROP);
    }

    pub(super) fn pointer(&self) -> Vec2 {
        self.camera.screen_to_world(mouse_position().into())
    }

    /// Writes from the left end of a baseline, and returns its right end.
    pub(super) fn text(&self, text: &str, at: Vec2, size: f32, color: Color) -> Vec2 {
        let font_size = (size * self.density).round();
        let (font, font_scale) = (Some(&self.font), size / font_size);
        let params = TextParams { font, font_size: font_size as u16, font_scale, color, ..TextParams::default() };
        draw_text_ex(text, at.x, at.y, params);
        at + Vec2::X * text_width(text, size)
    }

    pub(super) fn text_centred(&self, text: &str, at: Vec2, size: f32, color: Color) {
        self.text(text, at - Vec2::X * text_width(text, size) / 2.0, size, color);
    }

    pub(super) fn text_right(&self, text: &str, at: Vec2, size: f32, color: Color) {
        self.text(text, at - Vec2::X * text_width(text, size), size, color);
    }
}
