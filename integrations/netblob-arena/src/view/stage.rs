//! Drawing the field and what is on it. Every effect follows from the scene's time, so nothing is kept between frames.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};
use netblob::ServerTime;

use super::FIELD_CORNER as CORNER;
use super::canvas::{Canvas, Colour, EDGE, FAINT, INK, Rect, SURFACE, text_width};
use crate::field::{self, PILLARS, SHIP_RADIUS};
use crate::protocol::{Bolt, FULL_HEALTH, Ship};
use crate::scene::{Flying, Scene, Seen};

const GRID: usize = 50;
const STEEL: Colour = Colour::from_hex(0x4a6fb5);
const FLAME: Colour = Colour::from_hex(0xffd9a0);

const HELP: [(&str, &str); 4] = [("WASD", "fly"), ("Space/click", "fire"), ("Enter", "chat"), ("P", "prediction")];
const WEATHER_HELP: [(&str, &str); 3] = [("1 2", "loss"), ("3 4", "delay"), ("0", "clean link")];

pub(super) fn draw(canvas: &dyn Canvas, scene: &Scene, banner: Option<&str>) {
    draw_floor(canvas);
    scene.bolts.iter().for_each(|bolt| draw_bolt(canvas, bolt));
    scene.landed.iter().for_each(|bolt| draw_impact(canvas, bolt, scene.time));
    for Seen { ship, mine } in &scene.ships {
        match ship.wrecked {
            Some(wrecked) => {
                burst(canvas, place(ship), (scene.time - wrecked).as_secs_f32() / 0.9, 70.0, Colour::of(ship.paint))
            }
            None => draw_ship(canvas, ship, *mine, scene.time),
        }
    }
    for seen in scene.ships.iter().filter(|seen| seen.ship.wrecked.is_none()) {
        draw_label(canvas, seen);
    }
    draw_help(canvas, scene);
    match (banner, scene.mine()) {
        (Some(banner), _) => draw_banner(canvas, banner),
        (None, Some(ship)) if ship.wrecked.is_some() => draw_banner(canvas, "Wrecked! Back in a moment"),
        (None, _) => {}
    }
}

fn place(ship: &Ship) -> Vec2 {
    CORNER + Vec2::from(ship.position)
}

fn draw_floor(canvas: &dyn Canvas) {
    canvas.card(Rect::new(CORNER.x, CORNER.y, field::SIZE.x, field::SIZE.y), Colour::from_hex(0x0c1220));
    canvas.glow(CORNER + field::SIZE / 2.0, field::SIZE.y / 2.0, STEEL.with_alpha(0.16));
    let line = STEEL.with_alpha(0.1);
    for x in (GRID..field::SIZE.x as usize).step_by(GRID) {
        canvas.rectangle(Rect::new(CORNER.x + x as f32, CORNER.y, 1.0, field::SIZE.y), line);
    }
    for y in (field::SIZE.y as usize / 2 % GRID..field::SIZE.y as usize).step_by(GRID) {
        canvas.rectangle(Rect::new(CORNER.x, CORNER.y + y as f32, field::SIZE.x, 1.0), line);
    }
    for pillar in PILLARS {
        let centre = CORNER + pillar.centre;
        canvas.glow(centre, pillar.radius * 1.9, STEEL.with_alpha(0.4));
        canvas.disc(centre, pillar.radius, STEEL);
        canvas.disc(centre, pillar.radius - 2.0, SURFACE);
        canvas.ring(centre, pillar.radius * 0.5, 1.5, EDGE);
    }
}

fn draw_ship(canvas: &dyn Canvas, ship: &Ship, mine: bool, time: ServerTime) {
    let (centre, colour) = (place(ship), Colour::of(ship.paint));
    let velocity = Vec2::from(ship.velocity);
    let flicker = 1.0 + 0.15 * (time.get().subsec_millis() as f32 * TAU / 125.0).sin();
    let side = velocity.normalize_or_zero().perp() * 5.0;
    canvas.glow(centre, SHIP_RADIUS * 2.8, colour.with_alpha(0.3));
    canvas.triangle([centre + side, centre - side, centre - velocity * 0.22 * flicker], colour.with_alpha(0.25));
    canvas.triangle(
        [centre + side * 0.6, centre - side * 0.6, centre - velocity * 0.12 * flicker],
        FLAME.with_alpha(0.7),
    );
    if mine {
        canvas.ring(centre, SHIP_RADIUS + 8.0, 1.5, INK.with_alpha(0.7));
    }

    let point = |x: f32, y: f32| centre + Vec2::from_angle(ship.heading).rotate(vec2(x, y)) * SHIP_RADIUS;
    let shade = colour.darkened(0.35);
    canvas.triangle([point(1.25, 0.0), point(-0.85, -0.85), point(-0.4, 0.0)], colour);
    canvas.triangle([point(1.25, 0.0), point(-0.85, 0.85), point(-0.4, 0.0)], shade);
    canvas.disc(point(0.15, 0.0), 2.5, INK);
}

fn draw_label(canvas: &dyn Canvas, Seen { ship, mine }: &Seen) {
    let margin = vec2(text_width(&ship.name, 12.0).max(30.0) / 2.0 + 3.0, 15.0);
    let at = (place(ship) - Vec2::Y * 36.0).clamp(CORNER + margin, CORNER + field::SIZE - margin);
    canvas.text_centred(&ship.name, at, 12.0, if *mine { INK } else { FAINT });
    for pip in 0..FULL_HEALTH {
        let colour = if pip < ship.health { Colour::of(ship.paint) } else { EDGE };
        canvas.rectangle(
            Rect::new(at.x + (f32::from(pip) - f32::from(FULL_HEALTH) / 2.0) * 7.0, at.y + 5.0, 6.0, 3.0),
            colour,
        );
    }
}

fn draw_bolt(canvas: &dyn Canvas, Flying { bolt, age }: &Flying) {
    let (age, colour) = (*age, Colour::of(bolt.paint));
    let after = |seconds: f32| CORNER + bolt.position(seconds.max(0.0));
    canvas.glow(after(age), 16.0, colour.with_alpha(0.5));
    canvas.stroke(after(age - 0.08), after(age), 2.0, colour.with_alpha(0.3));
    canvas.stroke(after(age - 0.03), after(age), 3.0, colour);
    canvas.disc(after(age), 2.2, INK);
}

fn draw_impact(canvas: &dyn Canvas, bolt: &Bolt, time: ServerTime) {
    let flight = bolt.flight.unwrap_or_default();
    let since = (time - bolt.fired).as_secs_f32() - flight;
    burst(canvas, CORNER + bolt.position(flight), since / 0.3, 20.0, Colour::of(bolt.paint));
}

/// An explosion, whose progress goes from 0 to 1.
fn burst(canvas: &dyn Canvas, centre: Vec2, progress: f32, radius: f32, colour: Colour) {
    if !(0.0..1.0).contains(&progress) {
        return;
    }
    let (reach, fade) = (radius * (1.0 - (1.0 - progress).powi(3)), 1.0 - progress);
    canvas.glow(centre, radius * 1.2, colour.with_alpha(0.6 * fade));
    canvas.ring(centre, reach * 0.6, 1.5, colour.with_alpha(0.7 * fade));
    for spark in 0..radius as u8 / 3 {
        // The golden angle spreads any number of sparks evenly.
        let out = Vec2::from_angle(f32::from(spark) * 2.4 + centre.x) * reach * (0.7 + f32::from(spark % 4) * 0.1);
        let tint = if spark % 2 == 0 { FLAME } else { colour };
        canvas.stroke(centre + out * 0.75, centre + out, 1.8, tint.with_alpha(fade));
    }
}

fn draw_help(canvas: &dyn Canvas, scene: &Scene) {
    let mut at = CORNER + vec2(7.0, field::SIZE.y + 35.0);
    for (keys, action) in HELP.into_iter().chain(WEATHER_HELP.into_iter().filter(|_| scene.weather.is_some())) {
        canvas.card(Rect::new(at.x - 6.0, at.y - 16.0, text_width(keys, 13.0).round() + 12.0, 23.0), SURFACE);
        at = canvas.text(keys, at, 13.0, INK) + Vec2::X * 14.0;
        at = (canvas.text(action, at, 13.0, FAINT) + Vec2::X * 32.0).round();
    }
}

fn draw_banner(canvas: &dyn Canvas, text: &str) {
    let (centre, width) = (CORNER + vec2(field::SIZE.x / 2.0, 70.0), text_width(text, 18.0) + 48.0);
    canvas.card(Rect::new(centre.x - width / 2.0, centre.y - 24.0, width, 48.0), SURFACE);
    canvas.text_centred(text, centre + Vec2::Y * 6.0, 18.0, INK);
}
