//! glam's matrices and affine transforms turn as they are interpolated.

use glam::{Affine2, Affine3A, DMat4, Mat2, Mat3, Mat4, Quat, Vec2, Vec3};
use netblob::{NetValue, Replicated};

fn between<T: NetValue + 'static>(from: T, to: T, t: f32) -> T
where
    Pose<T>: Replicated,
{
    let mut pose = Pose(from);
    netblob_core::internal::blend(&mut pose, &Pose(to), t);
    pose.0
}

#[derive(Replicated)]
struct Pose<T>(#[net(interpolate)] T);

#[test]
fn a_3d_transform_blends_its_scale_rotation_and_translation() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..200 {
        let mirror = Vec3::new(1.0, 1.0, if round % 4 == 0 { -1.0 } else { 1.0 });
        let mut vector = || Vec3::from_array([(); 3].map(|()| rng.f32() * 8.0 - 4.0));
        let [from, to] =
            [(); 2].map(|()| ((vector().abs() + 0.1) * mirror, Quat::from_scaled_axis(vector()), vector()));
        let expected = (from.0.lerp(to.0, 0.3), from.1.slerp(to.1, 0.3), from.2.lerp(to.2, 0.3));
        let [from, to, expected] =
            [from, to, expected].map(|(s, r, t)| Affine3A::from_scale_rotation_translation(s, r, t));
        assert!(between(from, to, 0.3).abs_diff_eq(expected, 2e-3));
        assert!(between(Mat4::from(from), to.into(), 0.3).abs_diff_eq(expected.into(), 2e-3));
        assert!(between(from.matrix3, to.matrix3, 0.3).abs_diff_eq(expected.matrix3, 2e-3));
        assert_eq!([between(from, to, 0.0), between(from, to, 1.0)], [from, to]);
    }
}

#[test]
fn a_2d_transform_turns_the_short_way_and_moves_straight() {
    let pose = |scale, angle, x| Affine2::from_scale_angle_translation(Vec2::new(scale, 2.0), angle, Vec2::new(x, 1.0));
    let (from, to, expected) = (pose(1.0, 2.0, 0.0), pose(3.0, -2.0, 8.0), pose(2.0, std::f32::consts::PI, 4.0));
    assert!(between(from, to, 0.5).abs_diff_eq(expected, 1e-5));
    assert!(between(Mat3::from(from), to.into(), 0.5).abs_diff_eq(expected.into(), 1e-5));
    assert!(between::<Mat2>(from.matrix2, to.matrix2, 0.5).abs_diff_eq(expected.matrix2, 1e-5));
}

#[test]
fn a_transform_without_a_rotation_blends_lane_by_lane() {
    assert_eq!(between(DMat4::ZERO, DMat4::IDENTITY, 0.5), DMat4::IDENTITY * 0.5);
}
