//! A connection's counters.

use std::time::Duration;

use crate::config::Budget;
use crate::load::Load;

/// What one connection has done since it began, and where it stands. Whatever is dropped is counted here.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Packets written.
    pub packets_sent: u64,
    /// The bytes of those packets.
    pub bytes_sent: u64,
    /// Packets that the link lost. One that is acknowledged late is taken off again.
    pub packets_lost: u64,
    /// Packets accepted.
    pub packets_received: u64,
    /// The bytes of those packets.
    pub bytes_received: u64,
    /// Packets that were duplicates, or came too early or too late to be read. The sender treats them as lost.
    pub packets_ignored: u64,
    /// Packets refused with a [`PacketError`](crate::PacketError).
    pub packets_refused: u64,
    /// Reliable blobs, and parts of them, that were sent again.
    pub resends: u64,
    /// Unreliable blobs that were never sent: pushed out of a full queue, stale, or outlived by their object.
    pub blobs_dropped_unsent: u64,
    /// Ordered and unreliable blobs that arrived and were dropped: overtaken, lacking a part, lacking their object, or
    /// finding no room because events are not polled.
    pub blobs_dropped_received: u64,
    /// Attachments on objects that the client did not own or see when they arrived, and blobs that came after a kick.
    pub blobs_refused: u64,
    /// Object updates written, spawns included.
    pub updates_sent: u64,
    /// Updates sent as absolute values because their baseline had left the history.
    pub baseline_fallbacks: u64,
    /// The smoothed round trip, or `None` before the first measurement.
    pub round_trip: Option<Duration>,
    /// On a client with scenes: how far [`Client::scene_time`](crate::Client::scene_time) is behind.
    pub scene_delay: Option<Duration>,
    /// On a client that runs [ticks](crate::Client::poll_tick): how far they are ahead of
    /// [`Client::server_time`](crate::Client::server_time). It is about a round trip and a margin.
    pub input_lead: Option<Duration>,
    /// Ticks for which a pawn's input did not come in time. A client learns of them a little later.
    pub inputs_missed: u64,
    /// On the server: inputs for objects that the client may not steer, and those over 250 ms late or 2 s early. Each
    /// copy counts.
    pub inputs_refused: u64,
    /// On a client: inputs with a press that never reached the server's game.
    pub presses_lost: u64,
    /// On the server: inputs whose [view was limited](crate::input::Input::view_was_limited).
    pub views_limited: u64,
    /// The rate allowed now: the budget, or the link's estimated rate if that is less.
    pub budget: Budget,
    /// What holds back sending, and how much waits.
    pub load: Load,
    /// Objects and queues that the scheduler has looked at: a measure of this connection's work that needs no clock.
    pub scheduler_steps: u64,
    /// Reliable and ordered blobs that are queued or not yet acknowledged.
    pub blobs_pending: usize,
}
