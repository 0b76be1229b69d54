//! An input type as the runtime and the handshake see it.

use super::ObjectType;
use crate::error::EncodeError;
use crate::object::{Replicated, State, capture};
use crate::stream::Scratch;

/// What the runtime knows of an input type.
#[derive(Clone, Copy, Debug)]
pub struct InputType {
    /// An input is held and sent as an object's state is.
    pub object: ObjectType,
    /// Fills a state with the type's `Default`, which stands for no key being down.
    pub capture_default: fn(&mut State, &mut Scratch) -> Result<(), EncodeError>,
}

impl InputType {
    /// The entry of `T`.
    pub const fn of<T: Replicated + Default>() -> Self {
        Self { object: T::OBJECT_TYPE, capture_default: |state, scratch| capture(&T::default(), None, state, scratch) }
    }
}
