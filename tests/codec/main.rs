//! The codec and the derives, without the runtime.

mod bad_input;
mod common;
mod generics;
mod object_state;
mod types;
