//! Lets `field!` refuse a field by its type check, which `cargo check` runs, and not only by a constant, which it may not.
//!
//! The derive marks only the fields that are skipped or flattened, so the others cost the compiler nothing.

use core::marker::PhantomData;

use crate::schema::hash_name;

/// Stands for a field's name in a type.
pub const fn key(name: &str) -> u64 {
    match name.as_bytes() {
        [b'r', b'#', ..] => hash_name(name.split_at(2).1),
        _ => hash_name(name),
    }
}

/// The struct has `skip` on this field.
pub trait Skips<const KEY: u64> {}

/// The struct has `flatten` on this field.
#[diagnostic::on_unimplemented(
    message = "this path goes into a field of `{Self}` that has no `flatten`",
    label = "name that field itself, or give it `#[net(flatten)]`"
)]
pub trait Flattens<const KEY: u64> {}

/// Fails to compile unless the field is flattened.
pub fn require_flattened<const KEY: u64, T: Flattens<KEY>>(_: &T) {}

/// One field of `T`, whose `role` is [`Skipped`] or else `()`.
#[derive(Debug)]
pub struct Probe<const KEY: u64, T>(PhantomData<T>);

/// The probe for a field of this value.
pub fn probe<const KEY: u64, T>(_: &T) -> Probe<KEY, T> {
    Probe(PhantomData)
}

impl<const KEY: u64, T: Skips<KEY>> Probe<KEY, T> {
    /// Hides [`Sent::role`].
    pub fn role(&self) -> Skipped {
        Skipped
    }
}

/// The role of any field that is not skipped.
pub trait Sent {
    /// Nothing special.
    fn role(&self) {}
}

impl<const KEY: u64, T> Sent for Probe<KEY, T> {}

/// The role of a skipped field.
#[derive(Debug)]
pub struct Skipped;

/// A role that `field!` accepts.
#[diagnostic::on_unimplemented(
    message = "this field has `skip`, so it is never sent",
    label = "name a field that is sent, or remove the `skip`"
)]
pub trait IsSent {}

#[diagnostic::do_not_recommend]
impl IsSent for () {}

/// Fails to compile for a skipped field.
pub fn require_sent(_: impl IsSent) {}
