//! Input, prediction, predicted spawns and lag compensation.

mod common;
mod fields;
mod groups;
mod hostile;
mod input;
mod lead;
mod pawn;
mod rewind;
mod spawns;
