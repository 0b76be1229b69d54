//! A value's encoding, cut into a tree at the boundaries of its parts.
//!
//! A small value is one *leaf*. A large one is a *branch*: its *head*, which is a list's length or an enum's tag, and
//! its parts. Small parts are packed into leaves of about a kilobyte, and a large part is a node of its own.
//!
//! ```text
//! list of 1,000 u32         branch: length ─┬─ leaf: items 0..256
//!                                           ├─ leaf: items 256..512    a new version copies this leaf,
//!                                           ├─ leaf: items 512..768    and shares the other three
//!                                           └─ leaf: items 768..1000
//! ```
//!
//! Joining the nodes in order gives the encoding again. Where the cuts are depends on a value's history, so they only
//! ever save time and memory: equality and the bits of an update depend on the encodings alone.

mod children;
mod head;
mod node;
mod parse;
mod parts;
mod reuse;
mod span;

pub(crate) use children::Children;
pub(crate) use head::Head;
pub(crate) use node::{Node, View};
pub(super) use parse::{from_encoding, read_with};
pub(crate) use parse::{pass, read_node};
pub(crate) use parts::Parts;
pub(crate) use span::Span;
