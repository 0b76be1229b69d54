//! An object's update: the fields that changed, as differences from a version that both ends hold.
//!
//! The bits depend on the two states alone, and can be parsed without the baseline.
//! docs/wire-format-deltas.md specifies them.

mod coder;
mod coders;
mod collection;
mod delta_codec;
mod edits;
mod elapsed;
mod mask;
mod plan;
mod predict;
mod read;
mod residual;
mod turn;
mod write;

pub use delta_codec::DeltaCodec;
pub use plan::Plan;
pub use read::{read_update, skip_update};
pub use write::write_update;
