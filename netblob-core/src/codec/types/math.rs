//! The vectors, quaternions and matrices of glam and mint, each sent as the array of its lanes.

use crate::codec::{Blend, DecodeResult, EncodeResult, PassedOn, Size, Wire, blend_rotation};
use crate::object::{Kind, Shared};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{Decoder, Encoder, Failure, Scratch};

macro_rules! as_lanes {
    ([$($generic:ident)?] $name:expr, $math:ty, $lanes:ty, $to:expr, $from:expr) => {
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn $(, $generic: Copy)?> Wire<K> for $math
        where
            $lanes: Wire<K>,
        {
            const WIRE_ID: u64 = mix(hash_name($name), &[<$lanes as Wire<K>>::WIRE_ID]);
            const WIRE_SIZE: Size = <$lanes as Wire<K>>::WIRE_SIZE;
            const WIRE_PROBLEM: Option<Problem> = <$lanes as Wire<K>>::WIRE_PROBLEM;
            const WIRE_KIND: Kind = <$lanes as Wire<K>>::WIRE_KIND;

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                <$lanes as Wire<K>>::put_wire(&$to(self), encoder)
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                <$lanes as Wire<K>>::take_wire(decoder).map($from)
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                <$lanes as Wire<K>>::describe_wire(walk)
            }

            fn round_wire(&mut self) {
                let mut lanes = $to(&*self);
                <$lanes as Wire<K>>::round_wire(&mut lanes);
                *self = $from(lanes);
            }

            fn saturates_wire(&self) -> bool {
                <$lanes as Wire<K>>::saturates_wire(&$to(self))
            }

            #[inline(always)]
            fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                <$lanes as Wire<K>>::to_wire_words(&$to(self), words)
            }

            #[inline(always)]
            fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                <$lanes as Wire<K>>::from_wire_words(words).map($from)
            }

            fn to_wire_cell(&self, cell: &mut Shared, scratch: &mut Scratch) -> EncodeResult {
                <$lanes as Wire<K>>::to_wire_cell(&$to(self), cell, scratch)
            }

            fn from_wire_cell(cell: &Shared) -> DecodeResult<Self> {
                <$lanes as Wire<K>>::from_wire_cell(cell).map($from)
            }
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
        glam!($glam matrices f32: Mat2 4, Mat3 9, Mat3A 9, Mat4 16, Affine2 6, Affine3A 12);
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
