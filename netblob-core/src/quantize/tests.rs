//! The quantizers' rules, over random declarations. A derive fixes its declaration at compile time, so these go
//! to the quantizers themselves.

use alloc::vec::Vec;
use core::f64::consts::{PI, TAU};

use fastrand::Rng;

use super::{Angle, Fixed, Normal, Number, Precision, Rotation, Step};

fn within(rng: &mut Rng, limit: f64) -> f64 {
    (rng.f64() * 2.0 - 1.0) * limit
}

/// A number as people write one, or any at all.
fn number(rng: &mut Rng) -> f64 {
    let scale = [0.001, 0.01, 0.1, 0.25, 1.0, 64.0, 1000.0][rng.usize(..7)];
    if rng.u8(..4) == 0 { within(rng, 1000.0 * scale) } else { f64::from(rng.i32(-999..=999)) * scale }
}

fn precision(rng: &mut Rng) -> Precision {
    if rng.u8(..4) == 0 { Precision::Double } else { Precision::Single }
}

struct Declared {
    precision: Precision,
    min: f64,
    max: f64,
    step: f64,
    top: u64,
    grid: Fixed,
}

impl Declared {
    fn round(&self, value: f64) -> f64 {
        self.precision.narrow(self.grid.decode(self.grid.encode(value)))
    }

    /// Values anywhere, beside the ends, and at and beside the middle between two codes.
    fn values(&self, rng: &mut Rng) -> Vec<f64> {
        let mut values = Vec::new();
        for _ in 0..12 {
            let between = self.grid.decode(rng.u64(..=self.top)) + self.step * (0.5 + within(rng, 1e-6));
            let edge = rng.f64() * 2.0 * self.step;
            values.extend([self.min + rng.f64() * (self.max - self.min), between, self.min + edge, self.max - edge]);
        }
        values.iter().map(|value| self.precision.narrow(*value).clamp(self.min, self.max)).collect()
    }
}

fn for_random_ranges(mut check: impl FnMut(&Declared, &mut Rng)) {
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..6_000 {
        let (precision, a) = (precision(&mut rng), number(&mut rng));
        let b = [-a, 0.0, number(&mut rng), a + number(&mut rng) / 1000.0][rng.usize(..4)];
        let (min, max) = (precision.narrow(a.min(b)), precision.narrow(a.max(b)));
        let step = number(&mut rng).abs().max(0.001) / [1.0, 1e3, 1e6][rng.usize(..3)];
        let grid = match rng.u32(1..80) {
            bits @ ..48 => Fixed::with_bits(precision, (min, max), bits),
            _ => Fixed::with_step(precision, (min, max), step),
        };
        let Ok(grid) = grid else { continue };
        let Number::Fixed { max: top, step, .. } = grid.number() else { unreachable!() };
        check(&Declared { precision, min, max, step, top, grid }, &mut rng);
        accepted += 1;
    }
    assert!(accepted > 3_000);
}

#[test]
fn a_value_in_range_comes_back_within_half_a_step_and_two_ulps() {
    for_random_ranges(|range, rng| {
        let bound = range.step / 2.0 + 2.0 * range.precision.spacing(range.min.abs().max(range.max.abs()));
        for value in range.values(rng) {
            assert!((range.round(value) - value).abs() <= bound, "{value} in {:?}", range.grid);
        }
    });
}

#[test]
fn the_ends_are_exact_and_values_past_them_saturate() {
    for_random_ranges(|range, _| {
        let Declared { min, max, top, grid, .. } = *range;
        assert_eq!([min, min - 1.0, f64::NEG_INFINITY].map(|value| grid.encode(value)), [0; 3], "{grid:?}");
        assert_eq!([max, max + 1.0, f64::INFINITY].map(|value| grid.encode(value)), [top; 3], "{grid:?}");
        assert_eq!([range.round(min), range.round(max)], [min, max], "{grid:?}");
        assert_eq!(grid.encode(f64::NAN), grid.encode(0.0));
    });
}

#[test]
fn zero_is_exact_in_a_symmetric_range_and_on_the_grid() {
    for_random_ranges(|range, _| assert!(range.min != -range.max || range.round(0.0) == 0.0, "{:?}", range.grid));
    let mut rng = Rng::with_seed(2);
    for _ in 0..3_000 {
        let (precision, step) = (precision(&mut rng), f64::from(rng.u32(1..500)) / 100.0);
        let range = (-step * f64::from(rng.u32(..9_000)), rng.f64() * 500.0);
        let grid = Fixed::with_step(precision, range, step).unwrap();
        assert_eq!(grid.decode(grid.encode(0.0)), 0.0, "{grid:?}");
    }
}

#[test]
fn every_code_of_a_range_decodes_inside_it_and_quantizes_to_itself() {
    for_random_ranges(|range, rng| {
        let near_ends = [0, 1, 2].map(|code| code.min(range.top));
        let anywhere = [(); 20].map(|()| rng.u64(..=range.top));
        for code in near_ends.into_iter().chain(near_ends.map(|code| range.top - code)).chain(anywhere) {
            let value = range.precision.narrow(range.grid.decode(code));
            assert!(range.grid.contains(value), "{code} in {:?}", range.grid);
            assert_eq!(range.grid.encode(value), code, "{:?}", range.grid);
        }
    });
}

#[test]
fn four_lanes_at_once_give_the_codes_of_one_at_a_time() {
    for_random_ranges(|range, rng| {
        let mut values = range.values(rng);
        values.extend([f64::NAN, f64::INFINITY, -1e30, -0.0]);
        for lanes in values.as_chunks::<4>().0.iter().filter(|_| range.precision == Precision::Single) {
            if let Some(codes) = range.grid.encode_four(lanes.map(|lane| lane as f32)) {
                assert_eq!(codes.map(u64::from), lanes.map(|lane| range.grid.encode(lane)));
            }
        }
    });
}

#[test]
fn a_step_alone_keeps_its_bound_and_its_code_at_any_magnitude() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..50_000 {
        let (precision, step) = (precision(&mut rng), number(&mut rng).abs().max(0.001));
        let quantizer = Step::new(precision, step).unwrap();
        let limit = step * (1u64 << rng.u32(..50)) as f64;
        let value = precision.narrow(within(&mut rng, limit));
        let code = quantizer.encode(value);
        let copy = precision.narrow(quantizer.decode(code));
        assert!(quantizer.number().is_valid(code));
        assert_eq!(quantizer.encode(copy), code, "{value} at {step}");
        let bound = step / 2.0 + 2.0 * precision.spacing(value.abs().max(copy.abs()));
        assert!(!quantizer.contains(value) || (copy - value).abs() <= bound, "{value} at {step}");
        assert_eq!([0.0, f64::NAN].map(|value| quantizer.decode(quantizer.encode(value))), [0.0; 2]);
    }
}

#[test]
fn an_angle_wraps_and_keeps_its_bound_and_its_code() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..50_000 {
        let (precision, bits) = (precision(&mut rng), rng.u32(1..=32));
        let Ok(angle) = Angle::new(precision, bits.into()) else { continue };
        let limit = [PI, 100.0, 1e5][rng.usize(..3)];
        let value = precision.narrow(within(&mut rng, limit));
        let code = angle.encode(value);
        let copy = precision.narrow(angle.decode(code));
        let bound = PI / (1u64 << bits) as f64 + 2.0 * precision.spacing(value.abs().max(PI));
        assert!(libm::remainder(copy - value, TAU).abs() <= bound, "{value} at {bits}");
        assert!(copy.abs() <= precision.narrow(PI));
        assert_eq!(angle.encode(copy), code);
        assert_eq!([0.0, f64::NAN, f64::INFINITY].map(|value| angle.encode(value)), [0; 3]);
    }
}

/// A unit vector, whose components are often zero, equal or nearly equal.
fn direction<const N: usize>(rng: &mut Rng) -> [f64; N] {
    let noise = [0.0, 1e-6, 1e-3, 10.0][rng.usize(..4)];
    let lanes = [(); N].map(|()| f64::from(rng.i8(-1..=1)) + within(rng, noise));
    let length = libm::sqrt(lanes.iter().map(|lane| lane * lane).sum());
    if length > 0.0 { lanes.map(|lane| lane / length) } else { direction(rng) }
}

fn distance<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    libm::sqrt(a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum())
}

#[test]
fn a_rotation_keeps_its_bound_and_its_code_through_ties() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..40_000 {
        let rotation = Rotation::new(rng.u32(2..=20));
        let step = core::f64::consts::FRAC_1_SQRT_2 / rotation.half() as f64;
        let unit = direction::<4>(&mut rng).map(|lane| lane as f32);
        let code = rotation.encode(unit);
        assert!(rotation.is_valid(code));
        assert_eq!(code, rotation.encode_general(unit), "{unit:?} by {rotation:?}");
        assert_eq!(code, rotation.encode(unit.map(|lane| -lane)));

        let copy = rotation.decode(code);
        assert_eq!(rotation.encode(copy), code, "{unit:?} by {rotation:?}");
        let (unit, copy) = (unit.map(f64::from), copy.map(f64::from));
        assert!((distance(copy, [0.0; 4]) - 1.0).abs() < 1e-6);
        let error = distance(unit, copy).min(distance(unit, copy.map(|lane| -lane)));
        assert!(error <= 4.0 * step + 1e-6, "{unit:?} by {rotation:?}: {} steps", error / step);
    }
}

#[test]
fn the_identity_is_exact_and_stands_in_for_what_is_no_rotation() {
    for rotation in (2..=20).map(Rotation::new) {
        for given in [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, -7.0], [0.0; 4], [f32::NAN; 4], [f32::INFINITY; 4]] {
            assert_eq!(rotation.decode(rotation.encode(given)), [0.0, 0.0, 0.0, 1.0]);
        }
    }
}

#[test]
fn a_normal_keeps_its_bound_its_code_and_its_axes() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..40_000 {
        let normal = Normal::new(rng.u32(2..=20));
        let unit = direction::<3>(&mut rng);
        let codes = normal.encode(unit);
        let copy = normal.decode(codes).map(|lane| f64::from(lane as f32));
        assert_eq!(normal.encode(copy), codes, "{unit:?} by {normal:?}");
        assert!(distance(unit, copy) <= 4.5 / normal.top() as f64 + 1e-7, "{unit:?} by {normal:?}");
        assert!(unit.iter().all(|lane| lane.abs() < 1.0) || distance(unit, copy) < 1e-7);

        let any = normal.decode([(); 2].map(|()| rng.u64(..=normal.top())));
        assert!((distance(any, [0.0; 3]) - 1.0).abs() < 1e-12);
    }
}
