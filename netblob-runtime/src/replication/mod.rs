//! Objects: their shadows and history, who sees them, what each connection is owed, and the client's copy.

mod encode;
mod format;
mod handle;
mod interest;
mod mirror;
mod outbound;
mod replicator;
mod world;

pub use handle::{DespawnReason, Group, Object, Owner, Relevancy, UpdateRate, Viewers};
pub use world::audit::{Finding, FindingKind};

pub(crate) use mirror::reader::Reader;
pub(crate) use mirror::{Mirror, News, Notice};
pub(crate) use outbound::{Frozen, Replicas};
pub(crate) use replicator::{Cover, Replicator};
pub(crate) use world::World;
pub(crate) use world::audit::Audit;
pub(crate) use world::store::Fields;
