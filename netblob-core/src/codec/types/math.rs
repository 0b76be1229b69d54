//! The vectors, quaternions and matrices of glam and mint, each sent as the array of its lanes.

use super::proxy::sent_as;
use crate::codec::{Blend, PassedOn, blend_rotation};
use crate::schema::{hash_name, mix};

macro_rules! as_lanes {
    ([$($generic:ident)?] $name:expr, $math:ty, $lanes:ty, $to:expr, $from:expr) => {
        sent_as! {
            [K: PassedOn $(, $generic: Copy)?] K, $math => $lanes, $to, $from,
            id = mix(hash_name($name), &[<$lanes as crate::codec::Wire<K>>::WIRE_ID])
        }
    };
}

macro_rules! vector {
    ([$($generic:ident)?] $name:expr, $math:ty, $lanes:ty) => {
        as_lanes!([$($generic)?] $name, $math, $lanes, |math: &Self| (*math).into(), Self::from);

        #[diagnostic::do_not_recommend]
        impl<K $(, $generic: Copy)?> Blend<K> for $math
        where
            $lanes: Blend<K>,
        {
            fn blend(&mut self, to: &Self, t: f32) {
                let mut lanes: $lanes = (*self).into();
                lanes.blend(&(*to).into(), t);
                *self = lanes.into();
            }
        }
    };
}

/// A quaternion is blended as a rotation in every encoding.
macro_rules! quaternion {
    ($name:expr, $math:ty, $float:ty, $from:expr) => {
        as_lanes!([] $name, $math, [$float; 4], |math: &Self| (*math).into(), $from);

        #[diagnostic::do_not_recommend]
        impl<K> Blend<K> for $math {
            fn blend(&mut self, to: &Self, t: f32) {
                let wide = |math: Self| <[$float; 4]>::from(math).map(f64::from);
                *self = $from(blend_rotation(wide(*self), wide(*to), t).map(|lane| lane as $float));
            }
        }
    };
}

#[cfg(any(feature = "glam033", feature = "glam034"))]
macro_rules! glam {
    ($glam:ident) => {
        glam!($glam vectors f32: Vec2 2, Vec3 3, Vec3A 3, Vec4 4);
        glam!($glam vectors f64: DVec2 2, DVec3 3, DVec4 4);
        glam!($glam vectors i8: I8Vec2 2, I8Vec3 3, I8Vec4 4);
        glam!($glam vectors u8: U8Vec2 2, U8Vec3 3, U8Vec4 4);
        glam!($glam vectors i16: I16Vec2 2, I16Vec3 3, I16Vec4 4);
        glam!($glam vectors u16: U16Vec2 2, U16Vec3 3, U16Vec4 4);
        glam!($glam vectors i32: IVec2 2, IVec3 3, IVec4 4);
        glam!($glam vectors u32: UVec2 2, UVec3 3, UVec4 4);
        glam!($glam vectors i64: I64Vec2 2, I64Vec3 3, I64Vec4 4);
        glam!($glam vectors u64: U64Vec2 2, U64Vec3 3, U64Vec4 4);
        glam!($glam vectors bool: BVec2 2, BVec3 3, BVec4 4);
        glam!($glam matrices f32: Mat2 4, Mat3 9, Mat3A 9, Mat4 16, Affine2 6, Affine3 12, Affine3A 12);
        glam!($glam matrices f64: DMat2 4, DMat3 9, DMat4 16, DAffine2 6, DAffine3 12);
        quaternion!("Quat", $glam::Quat, f32, Self::from_array);
        quaternion!("DQuat", $glam::DQuat, f64, Self::from_array);
    };
    ($glam:ident vectors $lane:ty: $($name:ident $lanes:literal),*) => {
        $(vector!([] stringify!($name), $glam::$name, [$lane; $lanes]);)*
    };
    ($glam:ident matrices $lane:ty: $($name:ident $lanes:literal),*) => {$(
        as_lanes!(
            [] stringify!($name), $glam::$name, [$lane; $lanes],
            Self::to_cols_array, |lanes| Self::from_cols_array(&lanes)
        );

        #[diagnostic::do_not_recommend]
        impl<K> Blend<K> for $glam::$name {
            fn blend(&mut self, to: &Self, t: f32) {
                let wide = |matrix: &Self| matrix.to_cols_array().map(f64::from);
                let blended = super::transform::blend(wide(self), wide(to), t);
                *self = Self::from_cols_array(&blended.map(|lane| lane as $lane));
            }
        }
    )*};
}

#[cfg(feature = "glam033")]
glam!(glam033);
#[cfg(feature = "glam034")]
glam!(glam034);

#[cfg(feature = "mint")]
const _: () = {
    vector!([T] "Vector2", mint::Vector2<T>, [T; 2]);
    vector!([T] "Vector3", mint::Vector3<T>, [T; 3]);
    vector!([T] "Vector4", mint::Vector4<T>, [T; 4]);
    vector!([T] "Point2", mint::Point2<T>, [T; 2]);
    vector!([T] "Point3", mint::Point3<T>, [T; 3]);
    quaternion!("Quaternion", mint::Quaternion<f32>, f32, Self::from);
    quaternion!("Quaternion", mint::Quaternion<f64>, f64, Self::from);
};
