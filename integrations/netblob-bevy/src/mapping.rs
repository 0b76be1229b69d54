//! Entities that mean the same on both ends.

use std::cell::{Cell, RefCell};

use bevy_ecs::prelude::*;
use netblob::{BitReader, BitWriter, Codec, DecodeError, EncodeError, NetRef, Replicated};

use crate::directory::Directory;

/// The codec for an `Entity` in a component, a blob or an input: `#[net(with = Mapped)]`. It reaches through `Option`
/// and collections.
///
/// Each end reads its own entity. One that the reader does not hold reads as `Entity::PLACEHOLDER`, and a component is
/// corrected when that entity comes. A blob is not, so give its type `#[net(after_objects)]` if it may name a new one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mapped;

impl Codec<Entity> for Mapped {
    const SCHEMA: &'static str = "netblob_bevy::Mapped";

    fn write(entity: &Entity, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        let root = look_up(|directory| directory.root(*entity).ok());
        writer.write(&root.map(NetRef::from).unwrap_or_default())
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Entity, DecodeError> {
        let reference: NetRef = reader.read()?;
        let entity = look_up(|directory| directory.resolve(reference));
        if LISTED.is_set() {
            LISTED.with(|listed| listed.borrow_mut().extend(entity));
        }
        Ok(entity.unwrap_or(Entity::PLACEHOLDER))
    }
}

/// Says that an entity which both ends make themselves, such as a door of the level, is the same one.
///
/// Give it the same number on both, and [`Replicate`](crate::Replicate) on the server. The client's entity then becomes
/// the replica, if it exists by the time that the server's arrives. It outlives the connection and its relevancy, and is
/// despawned only if the server's is.
#[derive(Component, Replicated, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
#[net(name = "netblob_bevy::SharedId")]
pub struct SharedId(#[net(varint)] pub u64);

/// What [`Mapped`] met in one value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lookups {
    pub(crate) any: bool,
    pub(crate) failed: bool,
}

// A codec is given no context, so the directory is lent to the thread for the length of a call.
scoped_tls::scoped_thread_local!(static DIRECTORY: Directory);
scoped_tls::scoped_thread_local!(static LISTED: RefCell<Vec<Entity>>);

thread_local! {
    static LOOKUPS: Cell<Lookups> = const { Cell::new(Lookups { any: false, failed: false }) };
}

impl Directory {
    /// Runs a job that encodes or decodes, with [`Mapped`] using this directory.
    #[inline]
    pub(crate) fn mapping<T>(&self, job: impl FnOnce() -> T) -> (T, Lookups) {
        (DIRECTORY.set(self, job), LOOKUPS.take())
    }
}

/// The entities that a job decodes.
pub(crate) fn list_entities(job: impl FnOnce()) -> Vec<Entity> {
    let listed = RefCell::default();
    LISTED.set(&listed, job);
    listed.into_inner()
}

/// netblob also decodes fields just to find their ends. It has no directory then, and drops the value.
fn look_up<T>(find: impl FnOnce(&Directory) -> Option<T>) -> Option<T> {
    if !DIRECTORY.is_set() {
        return None;
    }
    let found = DIRECTORY.with(find);
    LOOKUPS.set(Lookups { any: true, failed: LOOKUPS.get().failed || found.is_none() });
    found
}
