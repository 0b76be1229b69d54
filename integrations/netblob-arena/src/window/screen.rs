//! The picture in a window, scaled to fit.

use macroquad::prelude::*;
use netblob_arena::Error;
use netblob_arena::view::{self, BACKDROP, Canvas, Colour, SIZE};

pub(super) struct Screen {
    font: Font,
    camera: Camera2D,
    /// Pixels of the screen to one unit of the picture.
    density: f32,
}

impl Screen {
    pub(super) fn new() -> Result<Self, Error> {
        let font = load_ttf_font_from_bytes(epaint_default_fonts::HACK_REGULAR).map_err(|error| error.to_string())?;
        Ok(Self { font, camera: Camera2D::default(), density: 1.0 })
    }

    /// Clears the window, and fits the picture to it.
    pub(super) fn begin(&mut self) {
        let window = vec2(screen_width(), screen_height()).max(Vec2::ONE);
        let scale = (window / SIZE).min_element();
        self.camera = Camera2D { target: SIZE / 2.0, zoom: 2.0 * scale / window, ..Camera2D::default() };
        // In steps, so that resizing the window does not fill the font's atlas with every size.
        self.density = (scale * 4.0).ceil() / 4.0;
        set_camera(&self.camera);
        clear_background(color(BACKDROP));
    }

    pub(super) fn pointer(&self) -> Vec2 {
        self.camera.screen_to_world(mouse_position().into())
    }
}

impl Canvas for Screen {
    fn rectangle(&self, area: view::Rect, colour: Colour) {
        draw_rectangle(area.x, area.y, area.w, area.h, color(colour));
    }

    fn triangle(&self, [a, b, c]: [Vec2; 3], colour: Colour) {
        draw_triangle(a, b, c, color(colour));
    }

    fn stroke(&self, from: Vec2, to: Vec2, thickness: f32, colour: Colour) {
        draw_line(from.x, from.y, to.x, to.y, thickness, color(colour));
    }

    fn disc(&self, centre: Vec2, radius: f32, colour: Colour) {
        draw_poly(centre.x, centre.y, 48, radius, 0.0, color(colour));
    }

    fn ring(&self, centre: Vec2, radius: f32, thickness: f32, colour: Colour) {
        draw_poly_lines(centre.x, centre.y, 48, radius, 0.0, thickness, color(colour));
    }

    fn glow(&self, centre: Vec2, radius: f32, colour: Colour) {
        const SIDES: u16 = 20;
        let colour = color(colour);
        let rim = (0..SIDES).map(|side| Vec2::from_angle(f32::from(side) * std::f32::consts::TAU / f32::from(SIDES)));
        let points = rim.map(|out| (centre + out * radius, colour.with_alpha(0.0))).chain([(centre, colour)]);
        draw_mesh(&Mesh {
            vertices: points.map(|(at, colour)| Vertex::new(at.x, at.y, 0.0, 0.0, 0.0, colour)).collect(),
            indices: (0..SIDES).flat_map(|side| [SIDES, side, (side + 1) % SIDES]).collect(),
            texture: None,
        });
    }

    fn letters(&self, text: &str, at: Vec2, size: f32, colour: Colour) {
        let font_size = (size * self.density).round();
        let (font, font_scale, color) = (Some(&self.font), size / font_size, color(colour));
        let params = TextParams { font, font_size: font_size as u16, font_scale, color, ..TextParams::default() };
        draw_text_ex(text, at.x, at.y, params);
    }
}

fn color(colour: Colour) -> Color {
    Color::from_hex(colour.hex).with_alpha(colour.alpha)
}
