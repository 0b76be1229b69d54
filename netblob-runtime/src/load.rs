//! How a connection stands against what its link and its budget carry. [`Stats::load`](crate::Stats::load) has it.

use std::fmt;
use std::time::Duration;

/// What one end is asked to send, and what holds it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// What held back sending in the last tick.
    pub limit: Limit,
    /// The bytes a second that the link is estimated to carry, UDP and IP headers included. It is `None` while the link
    /// shows no sign of carrying less than the budget.
    pub link_rate: Option<u32>,
    /// How long packets wait in the link's queue, as far as round trips tell. Zero with an unlimited budget.
    pub queue_delay: Duration,
    /// Spawns, updates and despawns that wait for their turn.
    pub objects_waiting: usize,
    /// Blobs and snapshots that are queued or not yet acknowledged, in bytes as the limits count them.
    pub bytes_queued: usize,
}

/// What holds back sending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Everything was sent.
    #[default]
    Nothing,
    /// The connection's [`Budget`](crate::Budget).
    Budget,
    /// The link is full, or has stopped answering.
    Link,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nothing => "nothing",
            Self::Budget => "the budget",
            Self::Link => "the link",
        })
    }
}
