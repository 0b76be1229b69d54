//! From `#[net(..)]` to typed attributes. Nothing outside this module knows a key by its name.
//!
//! `keys` checks the syntax of each key, `conflicts` checks them against each other, and `field` and `container` say
//! what they mean.

mod conflicts;
mod container;
mod field;
mod keys;

use syn::{Attribute, Meta};

pub(crate) use container::{ContainerAttrs, Delivery, Identity, Origin};
pub(crate) use field::{Condition, Encoding, FieldAttrs, Notify, Numeric, Role};
use keys::{Keys, Target};

use crate::tokens::Errors;

/// A value, with the key that gave it, for errors to point at.
pub(crate) struct Spanned<T> {
    pub(crate) value: T,
    pub(crate) key: Meta,
}

/// Reports each key on a variant, which takes none.
pub(crate) fn check_variant(attrs: &[Attribute], errors: &mut Errors) {
    Keys::read(attrs, Target::Variant, errors);
}
