//! The state of an object apart from its type, and the tables that describe it.

mod cells;
mod flat;
mod kind;
mod layout;

pub use cells::{Encoded, Shared, State};
pub(crate) use flat::Flat;
pub use flat::{Place, PlanField};
pub use kind::{Kind, MAX_LANES, Skip, rate_problem, read_word, write_word};
pub use layout::{Condition, Entry, Layout, Notify};

/// The bits in each raw word of a mask. Masks are stored in `usize`, as bitvec has no `u64` store on 32-bit targets.
pub const MASK_WORD: usize = usize::BITS as usize;
