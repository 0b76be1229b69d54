//! How objects are spelled in packets. Both ends use it. docs/wire-format.md has the grammar.

pub(crate) mod claim;
pub(crate) mod dates;
pub(crate) mod record;
pub(crate) mod resolved;
pub(crate) mod view;
