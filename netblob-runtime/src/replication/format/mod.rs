//! How objects are spelled in packets. Both ends use it.

pub(crate) mod record;
pub(crate) mod view;
