//! Replicated structs: to and from their untyped state, field by field.

mod cursor;
mod diff;
mod encoded;
mod field;
pub mod field_path;
mod field_set;
pub mod flatten;
mod kind;
mod predicted;
mod shared;
mod small;
mod state;
mod tracked;
pub(crate) mod tree;

use alloc::vec::Vec;

use bitvec::slice::BitSlice;

pub use cursor::{Capture, HiddenValue, SaturationCheck, Source};
pub use diff::{Diff, ItemChange, diff};
pub use encoded::Encoded;
pub(crate) use encoded::Items;
pub use field::Field;
pub use field_set::{FieldMask, FieldSet};
pub use kind::{Kind, MAX_LANES, Skip, rate_problem, read_word, write_word};
pub use predicted::{Predicted, overwrite};
pub use shared::Shared;
pub(crate) use shared::{Contents, Root};
pub use state::{State, StateRef};
pub use tracked::{Marks, Tracked};

use crate::codec::{DecodeResult, EncodeResult};
use crate::error::{DecodeError, EncodeError};
use crate::schema::{Layout, NetTypeId, ObjectType};
use crate::stream::Scratch;

/// A struct whose fields are synchronized one by one, or an enum that is synchronized as one field. Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a replicated type",
    note = "an object, or a field with `flatten`, must be a struct or an enum with `#[derive(netblob::Replicated)]`"
)]
pub trait Replicated: Sized + 'static {
    /// Identifies the type in a protocol.
    const OBJECT_ID: NetTypeId;

    /// The command table: how each field is sent, and to whom.
    const LAYOUT: &'static Layout;

    /// What is reported when a `notify` field arrives: `PlayerChange` for `Player`, with a variant
    /// for each such field. A struct without any has [`Infallible`](core::convert::Infallible).
    type Change;

    #[doc(hidden)]
    const OBJECT_TYPE: ObjectType = ObjectType::of::<Self>();

    #[doc(hidden)]
    fn capture_fields(&self, capture: &mut Capture<'_>) -> EncodeResult;

    #[doc(hidden)]
    fn restore_fields(source: &mut Source<'_>) -> DecodeResult<Self>;

    #[doc(hidden)]
    fn apply_fields(&mut self, source: &mut Source<'_>, report: Report<'_, Self>) -> DecodeResult<()>;

    #[doc(hidden)]
    fn blend_fields(&mut self, _to: &Self, _t: f32) {}

    #[doc(hidden)]
    fn check_saturation(&self, saturation: &mut SaturationCheck<'_>);

    #[doc(hidden)]
    fn round_fields(&mut self);
}

/// Takes the changes that `T` reports.
pub type Report<'a, T> = &'a mut dyn FnMut(<T as Replicated>::Change);

/// Rounds every quantized float in `object` to what a client would get. Skipped fields stay.
pub fn quantize_object<T: Replicated>(object: &mut T) {
    object.round_fields();
}

/// Overwrites the fields of `state` that are in `only`, or all. An equal cell is left alone. After
/// an error, the fields before the one that it names are already overwritten.
#[inline]
pub fn capture<T: Replicated>(
    object: &T,
    only: Option<&BitSlice>,
    state: &mut State,
    scratch: &mut Scratch,
) -> Result<(), EncodeError> {
    object.capture_fields(&mut Capture::new(only, state, scratch))
}

/// The object of `state`. Hidden and skipped fields have their defaults.
pub fn restore<'a, T: Replicated>(
    state: impl Into<StateRef<'a>>,
    visible: &(impl FieldSet + ?Sized),
) -> Result<T, DecodeError> {
    T::restore_fields(&mut Source::new(state.into(), &|handle| visible.contains(handle), &|_| false))
}

/// Writes the fields that `arrived`, and adds those that are to be reported to `changes`.
pub fn apply<'a, T: Replicated>(
    object: &mut T,
    state: impl Into<StateRef<'a>>,
    visible: &(impl FieldSet + ?Sized),
    arrived: &(impl FieldSet + ?Sized),
    changes: &mut Vec<T::Change>,
) -> Result<(), DecodeError> {
    let (visible, arrived) = (|handle| visible.contains(handle), |handle| arrived.contains(handle));
    object.apply_fields(&mut Source::new(state.into(), &visible, &arrived), &mut |change| changes.push(change))
}

/// Moves the `interpolate` fields of `from` the fraction `t` of the way to `to`.
pub fn blend<T: Replicated>(from: &mut T, to: &T, t: f32) {
    from.blend_fields(to, t);
}

/// Reports the handle of each field that has a float outside its range, or NaN.
pub fn saturated<T: Replicated>(object: &T, report: &mut dyn FnMut(usize)) {
    object.check_saturation(&mut SaturationCheck::new(report));
}
