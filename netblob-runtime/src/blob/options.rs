//! How and where a blob is sent.

use netblob_core::{Channel, Delivery, ObjectId};

/// Names something inside an object that is not replicated itself, such as a ship's turret. The game picks the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetKey(u32);

impl TargetKey {
    /// A key. Small numbers take fewer bits.
    pub const fn new(key: u32) -> Self {
        Self(key)
    }

    /// The key's number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

/// What a blob is attached to: an object or subobject, or a keyed part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Target {
    /// The object or subobject.
    pub object: ObjectId,
    /// The part of it, if any.
    pub key: Option<TargetKey>,
}

impl Target {
    /// A part of an object.
    pub fn keyed(object: impl Into<ObjectId>, key: TargetKey) -> Self {
        Self { object: object.into(), key: Some(key) }
    }
}

impl From<ObjectId> for Target {
    fn from(object: ObjectId) -> Self {
        Self { object, key: None }
    }
}

/// Overrides for one call of `send_with`. What is not set comes from the type's attributes.
#[derive(Clone, Copy, Debug, Default)]
pub struct SendOptions {
    pub(crate) target: Option<Target>,
    pub(crate) delivery: Option<Delivery>,
    pub(crate) channel: Option<Channel>,
    pub(crate) urgent: bool,
}

impl SendOptions {
    /// No overrides.
    pub fn new() -> Self {
        Self::default()
    }

    /// Attaches the blob. It then keeps its order among the attachments of that object's root, not within a channel.
    #[must_use]
    pub fn on(mut self, target: impl Into<Target>) -> Self {
        self.target = Some(target.into());
        self
    }

    /// Replaces the type's delivery.
    #[must_use]
    pub fn delivery(mut self, delivery: Delivery) -> Self {
        self.delivery = Some(delivery);
        self
    }

    /// Replaces the type's channel.
    #[must_use]
    pub fn channel(mut self, channel: Channel) -> Self {
        self.channel = Some(channel);
        self
    }

    /// Lets the blob, and those before it in its queue, leave with the next `poll_transmit` instead of after the next
    /// tick. They go ahead of other queues, and may overdraw the budget by 4 KiB.
    #[must_use]
    pub fn urgent(mut self) -> Self {
        self.urgent = true;
        self
    }
}
