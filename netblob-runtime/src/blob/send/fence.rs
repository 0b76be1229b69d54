//! A point in all of a sender's queues, for what has to follow everything queued before it.

use super::Sender;
use super::line::Position;
use super::queue::QueueKey;

/// The last undelivered entry that each queue had. Blobs that are queued later never hold it up.
pub(crate) struct Fence(Vec<(QueueKey, Position)>);

impl Fence {
    /// Whether all the reliable blobs before it have been delivered.
    pub(crate) fn is_passed(&mut self, sender: &Sender) -> bool {
        while self.0.pop_if(|&mut (key, position)| sender.has_passed(key, position)).is_some() {}
        self.0.is_empty()
    }
}

impl Sender {
    pub(crate) fn fence(&self) -> Fence {
        Fence(self.queues.iter().filter_map(|queue| Some((queue.key(), queue.line.iter().next_back()?.0))).collect())
    }
}
