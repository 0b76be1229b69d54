//! `rate` makes steady motion nearly free, and costs little when it misleads.

use fastrand::Rng;
use netblob::Replicated;

use crate::delta;
use crate::sample::any_size;

macro_rules! body {
    ($name:ident $(, $velocity:ident, $spin:ident)?) => {
        #[derive(Replicated, Clone, Debug, PartialEq)]
        struct $name {
            #[net(step = 0.01 $(, rate = $velocity)?)]
            position: [f32; 3],
            #[net(rotation(bits = 16) $(, rate = $spin)?)]
            facing: [f32; 4],
            #[net(range = -500.0..=900.0, step = 0.01)]
            velocity: [f32; 3],
            #[net(step = 0.0001)]
            spin: [f32; 3],
        }
    };
}
body!(Body, velocity, spin);
body!(Unpredicted);

impl Body {
    fn random(rng: &mut Rng) -> Self {
        let mut vector = |size: f32| [(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * size);
        let facing = turned([0.0, 0.0, 0.0, 1.0], vector(3.0));
        Self { position: vector(1000.0), facing, velocity: vector(400.0), spin: vector(3.0) }
    }

    fn after(&self, seconds: f32) -> Self {
        let position = [0, 1, 2].map(|at| self.position[at] + self.velocity[at] * seconds);
        Self { position, facing: turned(self.facing, self.spin.map(|spin| spin * seconds)), ..*self }
    }

    fn unpredicted(&self) -> Unpredicted {
        let Self { position, facing, velocity, spin } = *self;
        Unpredicted { position, facing, velocity, spin }
    }
}

fn turned([x, y, z, w]: [f32; 4], radians: [f32; 3]) -> [f32; 4] {
    let angle = radians.iter().map(|part| part * part).sum::<f32>().sqrt();
    let ([a, b, c], d) = (radians.map(|part| part / angle * (angle / 2.0).sin()), (angle / 2.0).cos());
    [
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
    ]
}

/// The mean bytes of a delta from a random body to what `change` makes of it.
fn mean_bytes(change: impl Fn(&mut Body) -> Body) -> f32 {
    let mut rng = Rng::with_seed(1);
    let bytes = (0..100).map(|_| {
        let mut old = Body::random(&mut rng);
        let new = change(&mut old);
        delta(&old, &new).len()
    });
    bytes.sum::<usize>() as f32 / 100.0
}

#[test]
fn steady_motion_is_small_at_every_usual_tick_rate() {
    for hertz in [20.0, 25.0, 30.0, 50.0, 60.0, 64.0, 120.0, 128.0] {
        for ticks in [1.0, 5.0] {
            let bytes = mean_bytes(|body| body.after(ticks / hertz));
            assert!(bytes < 4.8, "{bytes} bytes for {ticks} ticks at {hertz} Hz");
        }
    }
}

#[test]
fn an_odd_time_step_is_still_predicted() {
    let bytes = mean_bytes(|body| body.after(0.0713));
    assert!(bytes < 6.5, "{bytes} bytes");
}

#[test]
fn a_body_that_only_spins_is_predicted() {
    let bytes = mean_bytes(|body| {
        body.velocity = [0.0; 3];
        body.after(0.2)
    });
    assert!(bytes < 3.6, "{bytes} bytes");
}

#[test]
fn a_falling_body_pays_for_its_velocity_alone() {
    let bytes = mean_bytes(|body| {
        let mut new = body.after(0.25);
        new.velocity[2] -= 100.0;
        new.position[2] -= 100.0 / 2.0 * 0.25;
        new
    });
    assert!(bytes < 8.0, "{bytes} bytes");
}

#[test]
fn a_misleading_rate_costs_at_most_a_byte() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..300 {
        let old = Body::random(&mut rng);
        let mut new = old.clone();
        new.position = old.position.map(|lane| lane + any_size(&mut rng, 8));
        let plain = delta(&old.unpredicted(), &new.unpredicted()).len();
        assert!(delta(&old, &new).len() <= plain + 1, "{old:?} to {new:?}");
    }
}

#[test]
fn an_angle_is_predicted_across_its_wrap() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Turret {
        #[net(angle(bits = 20), rate = turn)]
        yaw: f32,
        turn: f32,
    }
    for yaw in [3.1, -0.1] {
        let (old, new) = (Turret { yaw, turn: 6.0 }, Turret { yaw: yaw + 0.3, turn: 6.0 });
        assert_eq!(delta(&old, &new).len(), 2);
    }
}

#[test]
fn exact_floats_are_predicted() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Ship {
        #[net(rate = velocity)]
        position: [f32; 3],
        velocity: [f32; 3],
    }
    let old = Ship { position: [100.3, -250.7, 80.1], velocity: [31.7, 12.9, -55.1] };
    let new = Ship { position: [0, 1, 2].map(|at| old.position[at] + old.velocity[at] / 60.0), ..old };
    assert!(delta(&old, &new).len() <= 3);
}
