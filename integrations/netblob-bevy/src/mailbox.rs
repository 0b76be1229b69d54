//! How long this crate's messages can be read.
//!
//! Bevy drops a message at the second swap of its buffers, and swaps only after a frame with a fixed step. So a message
//! may be read many frames after it was written, and while the game is paused none is ever dropped.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

use crate::error::{Cause, NetError};

/// How long without a fixed step counts as a pause.
pub(crate) fn pause_after(timestep: Duration) -> Duration {
    Duration::from_millis(250).max(timestep * 4)
}

/// While the game is paused, the buffers are swapped whenever they hold this many messages.
const MOST_MESSAGES: usize = 512;

/// One is written in every frame, and is dropped together with that frame's other messages.
#[derive(Message)]
struct Witness;

/// A frame, for asking whether its messages can still be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame(usize);

#[derive(Clone, Copy)]
struct Buffers {
    len: fn(&World) -> usize,
    swap: fn(&mut World),
}

#[derive(Resource, Default)]
pub(crate) struct Mailbox {
    buffers: Vec<Buffers>,
    frame: Frame,
    /// The first frame whose messages are still there.
    oldest: Frame,
    last_swap: Duration,
    /// Something cannot go on until messages have expired.
    is_awaited: bool,
    has_reported_pause: bool,
}

impl Mailbox {
    pub(crate) fn add<M: Message>(app: &mut App) {
        let buffers = Buffers {
            len: |world| world.resource::<Messages<M>>().len(),
            swap: |world| world.resource_mut::<Messages<M>>().update(),
        };
        app.add_message::<M>().world_mut().get_resource_or_init::<Self>().buffers.push(buffers);
    }

    pub(crate) fn frame(&self) -> Frame {
        self.frame
    }

    /// Whether no system can read a frame's messages any more. Asking makes sure that this comes to be so.
    pub(crate) fn await_expiry(&mut self, frame: Frame) -> bool {
        let has_expired = frame.0 < self.oldest.0;
        self.is_awaited |= !has_expired;
        has_expired
    }
}

pub(crate) fn install(app: &mut App) {
    app.add_message::<Witness>().init_resource::<Mailbox>();
}

/// Gives a message to its observers, and then to its readers.
pub(crate) fn announce<M: Message + for<'a> Event<Trigger<'a>: Default>>(world: &mut World, mut message: M) {
    world.trigger_ref(&mut message);
    world.flush();
    world.write_message(message);
}

pub(crate) fn begin_frame(world: &mut World, now: Duration) {
    let timestep = world.get_resource::<Time<Fixed>>().map(Time::<Fixed>::timestep).unwrap_or_default();
    let mut witnesses = world.resource_mut::<Messages<Witness>>();
    let (frame, oldest) = (Frame(witnesses.write(Witness).id), Frame(witnesses.oldest_message_count()));
    let mut mailbox = world.resource_mut::<Mailbox>();
    if oldest.0 != mailbox.oldest.0 {
        (mailbox.last_swap, mailbox.has_reported_pause) = (now, false);
    }
    (mailbox.frame, mailbox.oldest) = (frame, oldest);
    let is_awaited = std::mem::take(&mut mailbox.is_awaited);
    if now.saturating_sub(mailbox.last_swap) >= pause_after(timestep) {
        swap_while_paused(world, is_awaited, now);
    }
}

fn swap_while_paused(world: &mut World, is_awaited: bool, now: Duration) {
    let buffers = world.resource::<Mailbox>().buffers.clone();
    let is_full = buffers.iter().map(|buffers| (buffers.len)(world)).sum::<usize>() >= MOST_MESSAGES;
    if !is_full && !is_awaited {
        return;
    }
    buffers.iter().for_each(|buffers| (buffers.swap)(world));
    let mut witnesses = world.resource_mut::<Messages<Witness>>();
    witnesses.update();
    // This frame's messages are written after the swap, so it needs a witness that is too.
    let (frame, oldest) = (Frame(witnesses.write(Witness).id), Frame(witnesses.oldest_message_count()));
    let mut mailbox = world.resource_mut::<Mailbox>();
    (mailbox.frame, mailbox.oldest, mailbox.last_swap) = (frame, oldest, now);
    if !std::mem::replace(&mut mailbox.has_reported_pause, true) {
        world.write_message(NetError::new::<Time<Fixed>>(None, Cause::Paused));
    }
}
