//! glam's and mint's types are sent as the arrays of their lanes.
#![cfg(all(feature = "glam033", feature = "glam034", feature = "mint"))]

use bitvec::prelude::*;
use netblob_core::internal::{Plan, Scratch, blend, capture, restore};
use netblob_core::{Replicated, from_bytes, quantize, schema_hash, to_bytes};
use netblob_derive::{NetBlob, Replicated};

#[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
#[net(crate = netblob_core)]
struct Body<V, Q, I> {
    #[net(step = 0.01, rate = velocity, interpolate)]
    position: V,
    #[net(range = -64.0..=64.0, step = 0.01)]
    velocity: V,
    #[net(rotation(bits = 12), interpolate)]
    facing: Q,
    #[net(normal(bits = 8))]
    ground: Option<V>,
    #[net(range = -8..=7)]
    cell: I,
}

type Arrays = Body<[f32; 3], [f32; 4], [i32; 2]>;

const BODY: Arrays = Body {
    position: [1.234, -500.0, 0.006],
    velocity: [0.011, 63.0, -7.777],
    facing: [0.0, 0.6, 0.0, 0.8],
    ground: Some([0.0, 0.0, -1.0]),
    cell: [-8, 7],
};

macro_rules! same_as_arrays {
    ($($test:ident: $vector:ty, $quaternion:ty, $integers:ty;)*) => {$(
        #[test]
        fn $test() {
            type Math = Body<$vector, $quaternion, $integers>;
            assert_eq!(schema_hash::<Math>(), schema_hash::<Arrays>());
            assert_eq!(Math::LAYOUT.schema_hash(), Arrays::LAYOUT.schema_hash());

            let bytes = to_bytes(&BODY).unwrap();
            let body: Math = from_bytes(&bytes).unwrap();
            assert_eq!(to_bytes(&body).unwrap(), bytes);

            let mut exact = Math { position: BODY.position.into(), ..body.clone() };
            let mut state = Plan::new(Math::LAYOUT).blank();
            capture(&exact, None, &mut state, &mut Scratch::default()).unwrap();
            assert_eq!(restore(&state, bits![1; 5]), Ok(body.clone()));
            quantize(&mut exact);
            assert_eq!(exact, body);

            let mut from = Math { position: [1.23, 0.0, 0.01].into(), ..body.clone() };
            blend(&mut from, &body, 0.5);
            assert_eq!(from, Math { position: [1.23, -250.0, 0.01].into(), ..body });
        }
    )*};
}

same_as_arrays! {
    glam_0_33_is_sent_as_arrays: glam033::Vec3, glam033::Quat, glam033::IVec2;
    glam_0_34_is_sent_as_arrays: glam034::Vec3A, glam034::Quat, glam034::IVec2;
    mint_is_sent_as_arrays: mint::Vector3<f32>, mint::Quaternion<f32>, mint::Point2<i32>;
}

#[test]
fn matrices_and_doubles_are_exact() {
    let value = (glam034::Mat4::from_rotation_x(1.0), glam034::DQuat::from_rotation_y(2.0), glam033::BVec3::TRUE);
    assert_eq!(from_bytes(&to_bytes(&value).unwrap()), Ok(value));
}
