//! Which queues have something to send, so that no tick looks at the others.

use std::collections::VecDeque;
use std::mem::{replace, take};

use super::queue::QueueId;

/// The lists that a queue is on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Listed {
    unreleased: bool,
    /// In `ready`, or with the scheduler.
    scheduled: bool,
    blocked: bool,
    urgent: bool,
}

#[derive(Default)]
pub(super) struct Readiness {
    listed: Vec<Listed>,
    /// Queues with blobs that the next tick releases.
    unreleased: Vec<QueueId>,
    /// Queues that the scheduler has yet to hear of.
    ready: VecDeque<QueueId>,
    /// Queues that wait for the window, for credit or for their object.
    blocked: VecDeque<QueueId>,
    urgent: VecDeque<QueueId>,
    /// The urgent queues have had a packet, so the next tick ends their privilege.
    urgent_were_served: bool,
}

impl Readiness {
    #[inline]
    fn listed(&mut self, id: QueueId) -> &mut Listed {
        if id.index() >= self.listed.len() {
            self.listed.resize(id.index() + 1, Listed::default());
        }
        &mut self.listed[id]
    }

    pub(super) fn is_listed(&mut self, id: QueueId) -> bool {
        *self.listed(id) != Listed::default()
    }

    #[inline]
    pub(super) fn release_at_tick(&mut self, id: QueueId) {
        if !replace(&mut self.listed(id).unreleased, true) {
            self.unreleased.push(id);
        }
    }

    /// The queues to release, in the order in which they were first given a blob. Hand the list back when done.
    #[inline]
    pub(super) fn take_unreleased(&mut self) -> Vec<QueueId> {
        self.unreleased.iter().for_each(|&id| self.listed[id].unreleased = false);
        take(&mut self.unreleased)
    }

    #[inline]
    pub(super) fn reuse_unreleased(&mut self, mut list: Vec<QueueId>) {
        list.clear();
        self.unreleased = list;
    }

    #[inline]
    pub(super) fn schedule(&mut self, id: QueueId) {
        if !replace(&mut self.listed(id).scheduled, true) {
            self.ready.push_back(id);
        }
    }

    #[inline]
    pub(super) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    #[inline]
    pub(super) fn poll_ready(&mut self) -> Option<QueueId> {
        self.ready.pop_front()
    }

    /// The scheduler has let go of a queue.
    #[inline]
    pub(super) fn unschedule(&mut self, id: QueueId) {
        self.listed[id].scheduled = false;
    }

    /// A channel goes to the front, so that it never waits behind a crowd of objects.
    pub(super) fn block(&mut self, id: QueueId, is_channel: bool) {
        match replace(&mut self.listed[id].blocked, true) {
            true => {}
            false if is_channel => self.blocked.push_front(id),
            false => self.blocked.push_back(id),
        }
    }

    /// Gives up to `count` blocked queues another try.
    #[inline]
    pub(super) fn unblock(&mut self, count: usize) {
        for _ in 0..count.min(self.blocked.len()) {
            let Some(id) = self.blocked.pop_front() else { return };
            self.listed[id].blocked = false;
            self.schedule(id);
        }
    }

    pub(super) fn hurry(&mut self, id: QueueId) {
        self.urgent_were_served = false;
        self.schedule(id);
        if !replace(&mut self.listed[id].urgent, true) {
            self.urgent.push_back(id);
        }
    }

    #[inline]
    pub(super) fn has_urgent(&self) -> bool {
        !self.urgent.is_empty()
    }

    /// The urgent queue that is to be served now.
    #[inline]
    pub(super) fn serve_urgent(&mut self) -> Option<QueueId> {
        self.urgent_were_served = true;
        self.urgent.front().copied()
    }

    /// Ends the privilege of the first urgent queue, and returns it.
    pub(super) fn end_urgency(&mut self) -> Option<QueueId> {
        self.urgent.pop_front().inspect(|&id| self.listed[id].urgent = false)
    }

    pub(super) fn urgency_has_lapsed(&self) -> bool {
        self.urgent_were_served
    }
}
