//! Which packets have arrived, and the frame that says so.
//!
//! Ranges run from the newest down and are cut only at the old end. So whoever learns that a packet arrived also learns
//! of every newer one that came before it, and a receiver need not keep an update that a newer one has replaced.

use std::collections::VecDeque;
use std::ops::Range;

use netblob_core::{BitReader, BitWriter};

use super::{FIRST_SEQUENCE, SEQUENCE_BITS, WINDOW};
use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};

const MAX_RANGES: usize = 64;

/// How many packets repeat an acknowledgement. If all are lost, the peer resends.
const REPEATS: usize = 5;

/// A number this far past the newest is an old packet whose low bits have come round again.
pub(super) const MAX_JUMP: u64 = 1 << (SEQUENCE_BITS - 2);

pub(super) struct Received {
    ranges: VecDeque<Range<u64>>,
    /// The oldest packet to report, among those that arrived before each of our last few packets. Newest first.
    unreported: [Option<u64>; REPEATS],
}

impl Received {
    pub(super) fn new() -> Self {
        // Or a burst of loss would allocate long after the frames are warm.
        Self { ranges: VecDeque::with_capacity(MAX_RANGES), unreported: [None; REPEATS] }
    }

    /// One past the newest packet.
    pub(super) fn next(&self) -> u64 {
        self.ranges.back().map_or(FIRST_SEQUENCE, |range| range.end)
    }

    pub(super) fn is_new(&self, sequence: u64) -> bool {
        let next = self.next();
        if sequence >= next {
            return sequence - next < MAX_JUMP;
        }
        let at = self.ranges.partition_point(|range| range.end <= sequence);
        sequence >= FIRST_SEQUENCE && next - sequence <= WINDOW && !self.ranges[at].contains(&sequence)
    }

    pub(super) fn insert(&mut self, sequence: u64, wants_ack: bool) {
        let at = self.ranges.partition_point(|range| range.end < sequence);
        match self.ranges.get_mut(at) {
            Some(range) if range.end == sequence => {
                range.end += 1;
                if self.ranges.get(at + 1).is_some_and(|above| above.start == sequence + 1) {
                    self.ranges[at].end = self.ranges[at + 1].end;
                    self.ranges.remove(at + 1);
                }
            }
            Some(range) if range.start == sequence + 1 => range.start = sequence,
            _ => self.ranges.insert(at, sequence..sequence + 1),
        }
        let next = self.next();
        while self.ranges.pop_front_if(|range| range.end + WINDOW < next).is_some() {}
        if wants_ack {
            self.unreported[0] = Some(self.unreported[0].map_or(sequence, |oldest| oldest.min(sequence)));
        }
    }

    /// Whether the peer is waiting for an acknowledgement that no packet has carried yet.
    pub(super) fn is_due(&self) -> bool {
        self.unreported[0].is_some()
    }

    /// Writes the frame if there is anything to report, in about `max_bits`.
    pub(super) fn write(&self, w: &mut BitWriter<'_>, max_bits: usize) {
        let oldest = self.unreported.iter().flatten().min();
        codes::write_option(w, oldest, |w, &oldest| {
            let floor = oldest.max(self.next() - WINDOW).min(self.next() - 1);
            let limit = w.bit_len() + max_bits;
            codes::write_low(w, self.next() - 1, SEQUENCE_BITS);
            w.write_bool(self.is_due());
            let mut above: Option<u64> = None;
            for range in self.ranges.iter().rev().take(MAX_RANGES).take_while(|range| range.end > floor) {
                if let Some(above) = above {
                    if w.bit_len() > limit {
                        break;
                    }
                    w.write_bool(true);
                    w.write_golomb(above - range.end - 1, 0);
                }
                w.write_golomb(range.end - range.start.max(floor) - 1, 1);
                above = Some(range.start);
            }
            w.write_bool(false);
        });
    }

    pub(super) fn on_sent(&mut self) {
        self.unreported.rotate_right(1);
        self.unreported[0] = None;
    }
}

/// A frame as it was read.
#[derive(Default)]
pub(super) struct Ack {
    /// Newest first. Empty if the packet had no frame.
    pub(super) ranges: Vec<Range<u64>>,
    /// The frame was written as soon as it could be, so it measures the round trip.
    pub(super) fresh: bool,
}

impl Ack {
    pub(super) fn read(&mut self, r: &mut BitReader<'_>, next_unsent: u64) -> Parsed<()> {
        self.ranges.clear();
        if !r.read_bool()? {
            return Ok(());
        }
        let mut end = codes::read_near(r, next_unsent, SEQUENCE_BITS)? + 1;
        self.fresh = r.read_bool()?;
        let floor = end.saturating_sub(WINDOW);
        let step = |r: &mut BitReader<'_>, from: u64, order| match r.read_golomb(order)? {
            less_one if less_one < from - floor => Ok(from - less_one - 1),
            _ => Err(PacketError::Malformed("an acknowledgement reaches past the window")),
        };
        loop {
            let start = step(r, end, 1)?;
            self.ranges.push(start..end);
            if !r.read_bool()? {
                return Ok(());
            }
            if self.ranges.len() == MAX_RANGES {
                return Err(PacketError::Malformed("an acknowledgement has too many ranges"));
            }
            end = step(r, start, 0)?;
        }
    }
}
