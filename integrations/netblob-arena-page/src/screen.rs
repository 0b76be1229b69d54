//! The Rust side of `screen.js`.

use glam::Vec2;
use netblob_arena::view::{self, BACKDROP, Canvas, Colour, Rect, SIZE};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[wasm_bindgen(module = "/src/screen.js")]
extern "C" {
    pub(crate) type Screen;

    #[wasm_bindgen(constructor)]
    pub(crate) fn new(canvas: JsValue, notice: JsValue) -> Screen;

    #[wasm_bindgen(method)]
    pub(crate) fn notify(this: &Screen, text: &str);

    #[wasm_bindgen(method)]
    fn begin(this: &Screen, width: f32, height: f32);

    #[wasm_bindgen(method)]
    fn colour(this: &Screen, hex: u32, alpha: f32);

    #[wasm_bindgen(method, js_name = rectangle)]
    fn draw_rectangle(this: &Screen, x: f32, y: f32, width: f32, height: f32);

    #[wasm_bindgen(method, js_name = triangle)]
    fn draw_triangle(this: &Screen, ax: f32, ay: f32, bx: f32, by: f32, cx: f32, cy: f32);

    #[wasm_bindgen(method, js_name = line)]
    fn draw_line(this: &Screen, ax: f32, ay: f32, bx: f32, by: f32, thickness: f32);

    #[wasm_bindgen(method, js_name = disc)]
    fn draw_disc(this: &Screen, x: f32, y: f32, radius: f32);

    #[wasm_bindgen(method, js_name = ring)]
    fn draw_ring(this: &Screen, x: f32, y: f32, radius: f32, thickness: f32);

    #[wasm_bindgen(method, js_name = glow)]
    fn draw_glow(this: &Screen, x: f32, y: f32, radius: f32);

    #[wasm_bindgen(method, js_name = letters)]
    fn draw_letters(this: &Screen, text: &str, x: f32, y: f32, letter_width: f32);
}

impl Screen {
    pub(crate) fn clear(&self) {
        self.begin(SIZE.x, SIZE.y);
        self.with(BACKDROP).draw_rectangle(0.0, 0.0, SIZE.x, SIZE.y);
    }

    fn with(&self, colour: Colour) -> &Self {
        self.colour(colour.hex, colour.alpha);
        self
    }
}

impl Canvas for Screen {
    fn rectangle(&self, area: Rect, colour: Colour) {
        self.with(colour).draw_rectangle(area.x, area.y, area.w, area.h);
    }

    fn triangle(&self, [a, b, c]: [Vec2; 3], colour: Colour) {
        self.with(colour).draw_triangle(a.x, a.y, b.x, b.y, c.x, c.y);
    }

    fn stroke(&self, from: Vec2, to: Vec2, thickness: f32, colour: Colour) {
        self.with(colour).draw_line(from.x, from.y, to.x, to.y, thickness);
    }

    fn disc(&self, centre: Vec2, radius: f32, colour: Colour) {
        self.with(colour).draw_disc(centre.x, centre.y, radius);
    }

    fn ring(&self, centre: Vec2, radius: f32, thickness: f32, colour: Colour) {
        self.with(colour).draw_ring(centre.x, centre.y, radius, thickness);
    }

    fn glow(&self, centre: Vec2, radius: f32, colour: Colour) {
        self.with(colour).draw_glow(centre.x, centre.y, radius);
    }

    fn letters(&self, text: &str, at: Vec2, size: f32, colour: Colour) {
        self.with(colour).draw_letters(text, at.x, at.y, size * view::ADVANCE);
    }
}
