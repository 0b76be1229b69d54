//! A field's `#[net]` keys, carried in types so that its widths and bounds are constants.

use core::marker::PhantomData;

use crate::quantize::Problem;

/// A number from an attribute, whose type the derive cannot know.
#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub(crate) whole: i128,
    pub(crate) real: f64,
}

impl Literal {
    /// The two casts of one value.
    pub const fn new(whole: i128, real: f64) -> Self {
        Self { whole, real }
    }

    /// An integer.
    pub const fn whole(whole: i128) -> Self {
        Self::new(whole, whole as f64)
    }

    /// The value of `id = N`, and its problem.
    pub const fn id(self) -> (u64, Option<Problem>) {
        let fits = self.within(0, u64::MAX as i128).is_some();
        (self.whole as u64, if fits { None } else { Some("`id` must be a whole number that a `u64` holds") })
    }

    /// The value of `channel = N`, and its problem.
    pub const fn channel(self) -> (u8, Option<Problem>) {
        let fits = self.within(0, u8::MAX as i128).is_some();
        (self.whole as u8, if fits { None } else { Some("`channel` must be from 0 to 255") })
    }

    /// The value, if it is a whole number in `min..=max`.
    pub(crate) const fn within(self, min: i128, max: i128) -> Option<i128> {
        let fits = self.whole as f64 == self.real && min <= self.whole && self.whole <= max;
        if fits { Some(self.whole) } else { None }
    }
}

/// The keys of one field that decide its encoding.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    /// `bits = N`, also inside `rotation(..)` and `normal(..)`.
    pub bits: Option<Literal>,
    /// `range = A..=B`.
    pub range: Option<(Literal, Literal)>,
    /// `step = S`.
    pub step: Option<Literal>,
    /// `angle(bits = N)`.
    pub angle: Option<Literal>,
    /// `max_len = N`.
    pub max_len: Option<Literal>,
    /// `varint`.
    pub varint: bool,
}

impl Keys {
    /// No keys.
    pub const NONE: Self = Self { bits: None, range: None, step: None, angle: None, max_len: None, varint: false };
}

/// Implemented by a derived type for each field that has keys.
pub trait Declares<const FIELD: usize> {
    /// The field's keys.
    const KEYS: Keys;
}

/// An encoding of numbers, or a limit of collections.
pub trait Params: PassedOn {
    /// The keys that define it.
    const KEYS: Keys;
}

/// An encoding that containers pass on to their contents.
pub trait PassedOn {}

/// The encoding, and the limit, of a field without keys.
#[derive(Debug)]
pub struct Plain;

impl PassedOn for Plain {}

impl Params for Plain {
    const KEYS: Keys = Keys::NONE;
}

macro_rules! declared {
    ($($(#[$doc:meta])* $name:ident $(: $params:ident)?;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T, const FIELD: usize>(PhantomData<T>);

        impl<T, const FIELD: usize> PassedOn for $name<T, FIELD> {}

        declared!(@params $name $($params)?);
    )*};
    (@params $name:ident) => {};
    (@params $name:ident $params:ident) => {
        impl<T: Declares<FIELD>, const FIELD: usize> $params for $name<T, FIELD> {
            const KEYS: Keys = T::KEYS;
        }
    };
}

declared! {
    /// The encoding of a field with `bits`, `range`, `step`, `varint` or `angle`.
    Numeric: Params;
    /// The limit of a field with `max_len`.
    MaxLen: Params;
    /// The encoding of a field with `rotation`.
    UnitQuaternion;
    /// The encoding of a field with `normal`.
    UnitVector;
}

/// Turns a problem into a compile error, at the caller's tokens.
#[track_caller]
pub const fn check(problem: Option<Problem>) {
    if let Some(problem) = problem {
        panic!("{}", problem);
    }
}

/// The first problem, if there is any.
pub(crate) const fn first_problem(mut problems: &[Option<Problem>]) -> Option<Problem> {
    while let [problem, rest @ ..] = problems {
        if problem.is_some() {
            return *problem;
        }
        problems = rest;
    }
    None
}

/// The problem of a declaration, if it has one.
pub(crate) const fn problem_of<T: Copy>(result: Result<T, Problem>) -> Option<Problem> {
    match result {
        Ok(_) => None,
        Err(problem) => Some(problem),
    }
}

/// What was declared, or a fallback that keeps a mistake to the one error of [`check`].
pub(crate) const fn or_fallback<T: Copy>(result: Result<T, Problem>, fallback: T) -> T {
    match result {
        Ok(value) => value,
        Err(_) => fallback,
    }
}
