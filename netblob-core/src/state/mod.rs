//! The state of an object apart from its type, and the tables that describe it.

mod cells;
mod kind;
mod layout;
mod plan;

pub use cells::{Encoded, Shared, State};
pub(crate) use kind::STEP_WIDTH_BITS;
pub use kind::{Kind, MAX_LANES, Number, Skip, rate_problem, read_word, write_word};
pub use layout::{Condition, Entry, Layout, Notify};
pub use plan::{Place, Plan, PlanField};

/// The bits in each raw word of a mask. Masks are stored in `usize`, as bitvec has no `u64` store on 32-bit targets.
pub const MASK_WORD: usize = usize::BITS as usize;
