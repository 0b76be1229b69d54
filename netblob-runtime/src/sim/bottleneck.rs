//! The queue in front of a link's capacity.

use std::collections::VecDeque;
use std::time::Duration;

use super::capacity::Capacity;
use super::download::{Download, SEGMENT_BYTES};

/// UDP's and IPv4's headers.
const HEADER_BYTES: u64 = 28;

#[derive(Clone, Debug)]
enum Cargo<P> {
    Packet(P),
    /// A segment of the competing download, by its number.
    Segment(u64),
}

#[derive(Clone, Debug)]
struct Waiting<P> {
    cargo: Cargo<P>,
    bytes: u64,
}

/// A drop-tail queue that empties as its capacity allows.
///
/// It has no clock of its own. Take every packet that [`Bottleneck::poll`] has for a time before any other call with
/// that time.
#[derive(Clone, Debug)]
pub(super) struct Bottleneck<P> {
    capacity: Capacity,
    /// When this capacity began.
    since: Duration,
    /// The bytes that earlier capacities offered.
    offered_earlier: u64,
    /// How many of all the bytes offered were used or had expired when the first in the queue began to cross.
    spent: u64,
    queue: VecDeque<Waiting<P>>,
    queued_bytes: u64,
    /// Those in the queue that are not the download's.
    queued_packets: usize,
    length_of: fn(&P) -> usize,
    download: Option<Download>,
    pub(super) bytes_carried: u64,
    pub(super) download_bytes_carried: u64,
}

impl<P> Bottleneck<P> {
    pub(super) fn new(now: Duration, capacity: Capacity, length_of: fn(&P) -> usize) -> Self {
        Self {
            capacity,
            since: now,
            offered_earlier: 0,
            spent: 0,
            queue: VecDeque::new(),
            queued_bytes: 0,
            queued_packets: 0,
            length_of,
            download: None,
            bytes_carried: 0,
            download_bytes_carried: 0,
        }
    }

    /// What is in the queue stays, even if the new one is smaller.
    pub(super) fn set_capacity(&mut self, now: Duration, capacity: Capacity) {
        self.offered_earlier = self.bytes_offered(now).max(self.spent);
        self.capacity = capacity;
        self.since = now;
    }

    pub(super) fn start_download(&mut self, now: Duration, round_trip: Duration) {
        if self.download.is_none() {
            self.download = Some(Download::new(now, round_trip));
            self.queue_segments(now);
        }
    }

    pub(super) fn bytes_offered(&self, now: Duration) -> u64 {
        self.offered_earlier.saturating_add(self.capacity.bytes_before(now.saturating_sub(self.since)))
    }

    pub(super) fn has_packets(&self) -> bool {
        self.queued_packets > 0
    }

    /// Queues a packet, and says whether there was room.
    pub(super) fn push(&mut self, now: Duration, packet: P) -> bool {
        let bytes = (self.length_of)(&packet) as u64 + HEADER_BYTES;
        let had_room = self.enqueue(now, Waiting { cargo: Cargo::Packet(packet), bytes });
        self.queued_packets += usize::from(had_room);
        had_room
    }

    fn enqueue(&mut self, now: Duration, waiting: Waiting<P>) -> bool {
        let offered = self.bytes_offered(now);
        if self.queue.is_empty() {
            self.spent = self.spent.max(offered);
        }
        let partly_crossed = offered.saturating_sub(self.spent);
        if self.queued_bytes.saturating_sub(partly_crossed) > self.capacity.queue_bytes {
            return false;
        }
        self.queued_bytes += waiting.bytes;
        self.queue.push_back(waiting);
        true
    }

    /// Plays the queue and the download up to the next packet that has crossed by `now`, and gives it with its time.
    pub(super) fn poll(&mut self, now: Duration) -> Option<(Duration, P)> {
        loop {
            let crossing = self.next_crossing().filter(|&time| time <= now);
            let event = self.download.as_ref().and_then(Download::next_event).filter(|&time| time <= now);
            if let Some(time) = event.filter(|&event| crossing.is_none_or(|crossing| event < crossing)) {
                self.download.as_mut()?.handle_event(time);
                self.queue_segments(time);
            } else if let Some(packet) = self.cross(crossing?) {
                return crossing.map(|time| (time, packet));
            }
        }
    }

    /// When the last byte of the first in the queue crosses.
    fn next_crossing(&self) -> Option<Duration> {
        let end = self.spent.saturating_add(self.queue.front()?.bytes);
        Some(self.since.saturating_add(self.capacity.time_for(end.saturating_sub(self.offered_earlier))))
    }

    /// Takes the first out of the queue, and gives it unless it is the download's.
    fn cross(&mut self, now: Duration) -> Option<P> {
        let Waiting { cargo, bytes } = self.queue.pop_front()?;
        self.queued_bytes -= bytes;
        self.spent = self.spent.saturating_add(bytes);
        match cargo {
            Cargo::Packet(packet) => {
                self.queued_packets -= 1;
                self.bytes_carried += bytes;
                Some(packet)
            }
            Cargo::Segment(segment) => {
                self.download_bytes_carried += bytes;
                self.download.as_mut()?.handle_crossed(now, segment);
                None
            }
        }
    }

    fn queue_segments(&mut self, now: Duration) {
        let Some(mut download) = self.download.take() else { return };
        while let Some(segment) = download.poll_segment() {
            if self.enqueue(now, Waiting { cargo: Cargo::Segment(segment), bytes: SEGMENT_BYTES }) {
                download.handle_queued();
            }
        }
        self.download = Some(download);
    }
}
