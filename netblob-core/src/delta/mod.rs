//! An object's update: the fields that changed, as differences from a version that both ends hold.
//!
//! The bits depend on the two states alone, and can be parsed without the baseline.
//! docs/wire-format-deltas.md specifies them.
//!
//! `write` and `read` walk an update's fields, and leave the codes to a `format`. Packets use `packet` for the fields that
//! are words and `nested` for the others. `DeltaCodec` uses `stored`, whose bytes can never change.

mod coder;
mod coders;
mod elapsed;
mod extrapolate;
mod format;
mod indices;
mod mask;
mod nested;
mod packet;
mod plan;
mod predict;
mod read;
mod realign;
mod residual;
mod stored;
mod turn;
mod write;

pub use extrapolate::extrapolate;
pub use indices::Indices;
pub use plan::Plan;
pub use read::{read_update, skip_update};
pub use stored::DeltaCodec;
pub use write::write_update;
