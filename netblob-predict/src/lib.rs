//! Prediction: a client runs the game's step on its own input at once, and runs it again when the server disagrees.
//!
//! | To predict | Use |
//! |---|---|
//! | One object that this client steers | [`Pawn`] |
//! | What that object spawns, such as rockets | [`Spawns`] |
//! | Several objects that act on each other | a [`Rollback`], a [`Predicted`] for each, and a [`History`] of any other state |
//!
//! Games get this crate as `netblob::predict`. `docs/prediction.md` in the repository is its manual.
#![forbid(unsafe_code)]

mod correction;
mod fade;
mod history;
mod pawn;
mod predicted;
mod rollback;
mod settings;
mod solo;
mod spawns;

pub use correction::{Cause, Correction};
pub use history::History;
pub use pawn::Pawn;
pub use predicted::Predicted;
pub use rollback::{Replay, Rollback};
pub use settings::Settings;
pub use spawns::{SpawnEvent, Spawns};
