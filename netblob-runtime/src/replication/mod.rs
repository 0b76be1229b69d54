//! Objects, from the game's calls on the server to the client's copy.
//!
//! On the server: `world` holds them, `interest` says who sees what, `replicator` publishes each tick, `encode` makes the
//! updates that connections share, and `outbound` knows what one connection holds and is owed. On the client: `mirror`.

mod encode;
mod format;
mod handle;
mod ids;
mod interest;
mod mirror;
mod outbound;
mod published;
mod replicator;
mod watchers;
mod world;

pub use handle::{DespawnReason, Group, Object, Owner, Relevancy, UpdateRate, Viewers};
pub use world::audit::{Finding, FindingKind};

pub(crate) use ids::{PeerIndex, ReplicaId};
pub(crate) use mirror::{Inbound, Kept, Life, Mirror, News, Notice};
pub(crate) use outbound::{Class, Departure, Outbound, Snapshot, SnapshotForm, StateAhead};
pub(crate) use published::Published;
pub(crate) use replicator::{Removal, Replicator, Rewinder};
pub(crate) use world::audit::Audit;
pub(crate) use world::store::Fields;
