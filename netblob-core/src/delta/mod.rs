//! An object's update: the fields that changed, as differences from a version that both ends hold.
//!
//! ```text
//! mask  fields without a prediction  [elapsed time  fields with one]
//! ```
//!
//! The bits depend on the two states alone, and can be parsed without the baseline.
//! docs/wire-format-deltas.md specifies them.

mod codec;
mod diff;
mod elapsed;
mod field;
mod items;
mod mask;
mod plan;
mod predict;
mod read;
mod residual;
mod table;
mod turn;
mod write;

pub use codec::DeltaCodec;
pub use plan::Plan;
pub use read::{read_update, skip_update};
pub use write::write_update;
