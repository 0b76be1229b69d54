//! Replicated objects: their tables, and their state apart from their types.

mod kind;
mod layout;
mod plan;
mod state;

pub use kind::{Kind, MAX_LANES, Number, Skip, read_word, write_word};
pub use layout::{Condition, Entry, Layout, Notify};
pub use plan::{Place, Plan, PlanField};
pub use state::{Encoded, Shared, State};
