//! Generated code compiles whatever the user has named, and under their strictest lints.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused_qualifications, unused_results, trivial_casts, trivial_numeric_casts)]
#![deny(rust_2018_idioms, clippy::pedantic)]

use crate::common::round_trip;

mod engine {
    pub use ::netblob as net;
}

#[no_implicit_prelude]
#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_macros)]
mod hostile {
    mod netblob {}
    mod core {}
    mod std {}
    struct Option;
    struct Result;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Default;
    struct Wire;
    struct bool;
    struct str;
    struct u64;
    struct usize;
    struct isize;
    struct i128;
    struct f64;
    const encoder: () = ();
    const decoder: () = ();
    const value: () = ();
    const old: () = ();
    macro_rules! panic {
        () => {};
    }

    trait Lookalike {
        const WIRE_SIZE: () = ();
        const LAYOUT: () = ();
        fn put_wire(&self) {}
        fn put_wire_field(&self) {}
        fn capture_fields(&self) {}
        fn blend(&self) {}
        fn default() {}
        fn clone(&self) {}
    }

    impl<T> Lookalike for T {}

    #[derive(::netblob::NetBlob, ::netblob::Replicated, ::core::fmt::Debug, ::core::cmp::PartialEq)]
    #[net(crate = super::engine::net, channel = 2, from = both)]
    pub(super) struct Locals<E, Fault> {
        #[net(range = -1.5..=1.5, bits = 4, interpolate, notify)]
        pub(super) encoder: f32,
        #[net(bits = 3, notify)]
        pub(super) __encoder: u8,
        pub(super) __decoder: E,
        #[net(notify)]
        pub(super) self_: Fault,
        #[net(skip)]
        pub(super) r#fn: u8,
        #[net(flatten)]
        pub(super) old: Nested,
    }

    #[derive(::netblob::NetBlob, ::netblob::Replicated, ::core::fmt::Debug, ::core::cmp::PartialEq)]
    pub(super) struct Nested(#[net(notify)] pub(super) Variants);

    #[derive(::netblob::NetBlob, ::core::fmt::Debug, ::core::cmp::PartialEq)]
    pub(super) enum Variants {
        Ok { __encoder: u8, value: u8 },
        None(#[net(varint)] i32),
        Self_,
    }
}

#[test]
fn a_shadowed_prelude_and_clashing_names_change_nothing() {
    let old = hostile::Nested(hostile::Variants::Ok { __encoder: 1, value: 2 });
    let locals = hostile::Locals { encoder: 1.5, __encoder: 7, __decoder: true, self_: 9u8, r#fn: 0, old };
    assert_eq!(round_trip(locals), 4 + 3 + 1 + 8 + 2 + 16);
}

/// Types whose declarations raise no lint of their own.
pub mod strict {
    use netblob::{Audience, NetBlob, Replicated};

    const TEAM: Audience = Audience::new(0);
    const REACH: f32 = 10.0;

    #[derive(NetBlob, Clone, Copy, Debug, Default, PartialEq)]
    #[repr(u8)]
    enum Private {
        #[default]
        First = 1,
        Second = 4,
    }

    /// A public object with a private field.
    #[derive(Replicated, Default)]
    #[net(id = 5)]
    pub struct Public {
        #[net(audience = TEAM, notify)]
        secret: Private,
        #[net(range = -REACH..=REACH, step = 0.5, rate = speed, interpolate)]
        place: f32,
        speed: f32,
    }

    /// Has nothing to send.
    #[derive(NetBlob, Replicated, Debug, PartialEq)]
    pub struct Empty {}

    /// Cannot exist.
    #[derive(NetBlob)]
    pub enum Never {}
}

#[test]
fn another_traits_methods_stay_callable_beside_the_bounds() {
    trait Physics: Sized {
        fn round(&self) -> u8 {
            1
        }
        fn apply(&self) -> u8 {
            2
        }
    }
    impl Physics for strict::Empty {}

    fn step<T: netblob::NetBlob + netblob::Replicated + Physics>(body: &T) -> u8 {
        body.round() + body.apply()
    }
    assert_eq!(step(&strict::Empty {}), 3);
    assert_eq!(netblob::max_bits::<strict::Never>(), Some(0));
    assert_eq!(<strict::Public as netblob::Replicated>::LAYOUT.field_count(), 3);
}
