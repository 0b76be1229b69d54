//! Objects: their shadows and history, who sees them, what each connection is owed, and the client's copy.

mod agenda;
mod audit;
mod body;
mod cache;
mod grid;
mod handle;
mod history;
mod interest;
mod mirror;
mod parsed;
mod plain;
mod reader;
mod record;
mod replicas;
mod replicator;
mod schedule;
mod shelf;
mod store;
mod table;
mod timeline;
mod view;
mod world;
mod writer;

pub use audit::{Finding, FindingKind};
pub use handle::{DespawnReason, Group, Object, Owner, Relevancy, UpdateRate, Viewers};

pub(crate) use audit::Audit;
pub(crate) use mirror::{Mirror, News, Notice};
pub(crate) use reader::Reader;
pub(crate) use replicas::{Frozen, Replicas};
pub(crate) use replicator::{Cover, Replicator};
pub(crate) use store::Fields;
pub(crate) use world::World;
