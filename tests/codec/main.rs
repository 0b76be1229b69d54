//! The codec and the derives, without the runtime.

mod bad_input;
mod common;
mod custom_codecs;
mod generics;
mod golden;
mod hygiene;
mod identity;
mod macro_arguments;
mod object_state;
mod quantizing;
mod stream;
mod types;
