//! Fields with `predict`. Each is held twice: quantized for everyone, and then exact for those who predict the object.

use super::{Capture, FieldSet, HiddenValue, Replicated, Source, State};
use crate::codec::{DecodeResult, EncodeResult, Plain, Wire};
use crate::error::DecodeError;
use crate::schema::{Entry, Notify};

/// What the generated code does with such a field. `K` is its quantized encoding.
#[diagnostic::on_unimplemented(
    message = "netblob cannot send `{Self}` both quantized and exact",
    label = "this field has `#[net(predict)]`"
)]
pub trait Predicted<K, L = Plain>: Wire<K, L> + Wire<Plain, L> {
    /// The layout's entry for the exact form.
    const EXACT_ENTRY: Entry = <Self as Wire<Plain, L>>::WIRE_ENTRY.exact();

    /// Captures both forms.
    #[inline(always)]
    fn capture_wire_field(&self, capture: &mut Capture<'_>, site: &'static str) -> EncodeResult {
        Wire::<K, L>::capture_wire_field(self, capture, site)?;
        Wire::<Plain, L>::capture_wire_field(self, capture, site)
    }

    /// The exact form if it is visible, and else the quantized one.
    #[inline(always)]
    fn restore_wire_field(
        source: &mut Source<'_>,
        site: &'static str,
        hidden: HiddenValue<Self>,
    ) -> DecodeResult<Self> {
        source.restore_predicted::<K, L, Self>(hidden).map_err(|error| error.at(site))
    }

    /// Writes the field if either form arrived, and gives the old value if that is to be reported.
    #[inline(always)]
    fn apply_wire_field(
        &mut self,
        source: &mut Source<'_>,
        site: &'static str,
        hidden: HiddenValue<Self>,
        notify: Notify,
    ) -> DecodeResult<Option<Self>> {
        source.apply_predicted::<K, L, Self>(self, hidden, notify).map_err(|error| error.at(site))
    }
}

impl<K, L, T: Wire<K, L> + Wire<Plain, L>> Predicted<K, L> for T {}

/// Writes the chosen `fields` of a state into an object, and reports no change.
pub fn overwrite<T: Replicated>(
    object: &mut T,
    state: &State,
    visible: &(impl FieldSet + ?Sized),
    fields: &(impl FieldSet + ?Sized),
) -> Result<(), DecodeError> {
    let (visible, fields) = (|handle| visible.contains(handle), |handle| fields.contains(handle));
    object.apply_fields(&mut Source::new(state.as_ref(), &visible, &fields), &mut drop)
}
