//! Puts outgoing blobs of all types in the order in which the game made them.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy_app::App;
use bevy_ecs::prelude::*;

/// A blob with its place in line. Bevy has a queue for each type of message, and no order between two queues.
#[derive(Debug)]
pub(crate) struct Stamped<B> {
    /// An observer is lent its event, so it takes the blob out.
    blob: Option<B>,
    stamp: u64,
}

impl<B> Stamped<B> {
    pub(crate) fn new(blob: B) -> Self {
        Self { blob: Some(blob), stamp: next_stamp() }
    }

    pub(crate) fn blob(&self) -> Option<&B> {
        self.blob.as_ref()
    }

    pub(crate) fn take(&mut self) -> Self {
        Self { blob: self.blob.take(), stamp: self.stamp }
    }
}

impl<B: Clone> Clone for Stamped<B> {
    fn clone(&self) -> Self {
        Self { blob: self.blob.clone(), stamp: next_stamp() }
    }
}

fn next_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A message or event that sends a blob through the resource `End`.
pub(crate) trait Outgoing: Message + for<'a> Event<Trigger<'a>: Default> {
    type Blob;
    type End: Resource;

    fn stamped(&self) -> &Stamped<Self::Blob>;

    /// Leaves a message that sends nothing.
    fn take(&mut self) -> Self;

    fn send(self, world: &mut World);
}

struct Waiting {
    stamp: u64,
    send: Box<dyn FnOnce(&mut World)>,
}

#[derive(Resource)]
pub(crate) struct Outbox<End: Resource> {
    collectors: Vec<fn(&mut World, &mut Vec<Waiting>)>,
    end: PhantomData<End>,
}

pub(crate) fn add<M: Outgoing>(app: &mut App) {
    app.add_observer(|mut event: On<M>, mut messages: MessageWriter<M>| _ = messages.write(event.event_mut().take()));
    let empty = || Outbox::<M::End> { collectors: Vec::new(), end: PhantomData };
    app.world_mut().get_resource_or_insert_with(empty).collectors.push(collect::<M>);
}

fn collect<M: Outgoing>(world: &mut World, waiting: &mut Vec<Waiting>) {
    let mut messages = world.resource_mut::<Messages<M>>();
    if messages.is_empty() {
        return;
    }
    // Within a type, the order of writing stands.
    let mut stamp = 0;
    for message in messages.drain() {
        stamp = message.stamped().stamp.max(stamp);
        waiting.push(Waiting { stamp, send: Box::new(|world| message.send(world)) });
    }
}

pub(crate) fn flush<End: Resource>(world: &mut World) {
    let mut waiting = Vec::new();
    for index in 0..world.get_resource::<Outbox<End>>().map_or(0, |outbox| outbox.collectors.len()) {
        world.resource::<Outbox<End>>().collectors[index](world, &mut waiting);
    }
    waiting.sort_by_key(|blob| blob.stamp);
    waiting.into_iter().for_each(|blob| (blob.send)(world));
}
