//! The objects that take input, and what their clients have sent for the coming ticks.

use std::collections::{BTreeMap, VecDeque};

use netblob_core::internal::{self, Scratch};
use netblob_core::{BitReader, ConnectionId, ObjectId, Replicated};

use crate::error::{Error, PacketError};
use crate::packet::codes::Parsed;
use crate::packet::trail::Parser;
use crate::registry::Registry;
use crate::steering::format::chain::{ChainHead, Received};
use crate::steering::format::report::Note;
use crate::steering::log::{Entry, Log};
use crate::steering::spans::Spans;
use crate::steering::value::Input;
use crate::tick::Tick;

/// The most inputs that are decoded from one packet. One of the usual size holds fewer.
const MOST_IN_PACKET: usize = 2048;

#[derive(Default)]
struct Pawn {
    kind: usize,
    /// The connection that may steer it.
    driver: Option<ConnectionId>,
    /// The last tick before that connection could. A late copy of an input from before then must not apply again.
    driver_since: Tick,
    log: Log,
    /// The earliest tick for which the driver has sent an input. Those before it do not count as missed.
    first: Option<Tick>,
    /// The last tick that took its input, and the newest input that had arrived by then.
    taken: Option<(Tick, Option<Tick>)>,
    last_missed: Option<Tick>,
    late_presses: VecDeque<Tick>,
    /// What the server itself has given for one tick.
    supplied: Entry,
}

impl Pawn {
    fn taken_at(&self, tick: Tick) -> Option<Option<Tick>> {
        self.taken.filter(|&(at, _)| at == tick).map(|(_, newest)| newest)
    }
}

/// An input on its way to the game, with what the driver's connection is to make of it.
pub(crate) struct Taken<I> {
    pub(crate) input: Input<I>,
    /// `None` if the input is not a client's.
    pub(crate) driver: Option<ConnectionId>,
    pub(crate) has_press: bool,
    /// How many ticks before its own it arrived.
    pub(crate) early: u64,
}

pub(crate) struct Pawns {
    pub(crate) spans: Spans,
    /// Ordered, so that a report does not depend on pawns that its client does not see.
    pawns: BTreeMap<ObjectId, Pawn>,
    received: Received,
    /// The inputs of the packet being read that its sender has no right to.
    unauthorized: u64,
    scratch: Scratch,
}

impl Pawns {
    pub(crate) fn new(spans: Spans) -> Self {
        let (received, scratch) = Default::default();
        Self { spans, pawns: BTreeMap::new(), received, unauthorized: 0, scratch }
    }

    pub(crate) fn driver(&self, pawn: ObjectId) -> Option<ConnectionId> {
        self.pawns.get(&pawn)?.driver
    }

    /// The driver, if it was that in this tick already.
    pub(crate) fn driver_at(&self, pawn: ObjectId, tick: Tick) -> Option<ConnectionId> {
        self.pawns.get(&pawn).filter(|pawn| tick > pawn.driver_since)?.driver
    }

    /// Makes an object a pawn. Another type or driver starts afresh, so that nobody inherits another's input.
    pub(crate) fn enlist(&mut self, id: ObjectId, kind: usize, driver: Option<ConnectionId>) {
        let pawn = self.pawns.entry(id).or_default();
        if (pawn.kind, pawn.driver) != (kind, driver) {
            let supplied = if pawn.kind == kind { std::mem::take(&mut pawn.supplied) } else { Entry::default() };
            let taken = pawn.taken.map(|(tick, _)| (tick, None));
            let driver_since = taken.map_or(pawn.driver_since, |(tick, _)| tick);
            *pawn = Pawn { kind, driver, driver_since, taken, supplied, ..Pawn::default() };
        }
    }

    // These three take a pawn that has just been enlisted, and the coming tick.

    pub(crate) fn supply<I: Replicated>(
        &mut self,
        id: ObjectId,
        tick: Tick,
        value: &I,
        registry: &Registry,
    ) -> Result<(), Error> {
        let pawn = self.pawns.entry(id).or_default();
        let mut state = registry.inputs[pawn.kind].idle.clone();
        internal::capture(value, None, &mut state, &mut self.scratch)?;
        pawn.supplied = Entry { tick, state, ..Entry::default() };
        Ok(())
    }

    pub(crate) fn take<I: Replicated>(
        &mut self,
        id: ObjectId,
        tick: Tick,
        registry: &Registry,
    ) -> Result<Taken<I>, Error> {
        let pawn = self.pawns.entry(id).or_default();
        let kind = &registry.inputs[pawn.kind];
        if pawn.taken_at(tick).is_some() {
            return Err(Error::InputTaken(id));
        }
        pawn.taken = Some((tick, pawn.log.newest()));
        if pawn.supplied.tick == tick {
            let input = pawn.supplied.to_input(id, kind, self.spans)?;
            return Ok(Taken { input, driver: None, has_press: false, early: 0 });
        }
        let input = pawn.log.input_at::<I>(id, tick, kind, self.spans)?;
        let driver = pawn.driver.filter(|_| pawn.first.is_some_and(|first| first <= tick));
        // The driver may already be predicting, and this explains its correction.
        if input.missed && pawn.driver.is_some() {
            pawn.last_missed = Some(tick);
        }
        let has_press = pawn.log.get(tick).is_some_and(|entry| kind.has_press(&entry.state));
        Ok(Taken { input, driver, has_press, early: pawn.log.earliness_at(tick) })
    }

    pub(crate) fn take_late_press<I: Replicated>(
        &mut self,
        id: ObjectId,
        tick: Tick,
        registry: &Registry,
    ) -> Result<Option<Taken<I>>, Error> {
        let pawn = self.pawns.entry(id).or_default();
        // Or a client could get past the server's own input by being late.
        pawn.late_presses.retain(|&pressed| pressed > pawn.supplied.tick);
        let Some(entry) = pawn.late_presses.pop_front().and_then(|pressed| pawn.log.get(pressed)) else {
            return Ok(None);
        };
        pawn.last_missed = Some(tick);
        let input = entry.to_input(id, &registry.inputs[pawn.kind], self.spans)?;
        Ok(Some(Taken { input, driver: pawn.driver, has_press: true, early: 0 }))
    }

    pub(crate) fn begin_packet(&mut self) {
        self.received.clear();
        self.unauthorized = 0;
    }

    /// Reads one chain, and counts its inputs. Nothing changes until [`Pawns::commit_packet`].
    pub(crate) fn read_chain(
        &mut self,
        head: ChainHead,
        sender: ConnectionId,
        r: &mut BitReader<'_>,
        parser: &mut Parser<'_>,
    ) -> Parsed<usize> {
        if self.received.inputs().len() > MOST_IN_PACKET {
            return Err(PacketError::Malformed("it has more than 2,048 inputs"));
        }
        let Some(pawn) =
            self.pawns.get(&head.pawn).filter(|pawn| pawn.driver == Some(sender) && pawn.kind == head.kind)
        else {
            return head.skip_inputs(r, parser).inspect(|&count| self.unauthorized += count as u64);
        };
        match head.baseline.map(|tick| pawn.log.get(tick)) {
            // The next report names a baseline that is still here.
            Some(None) => head.skip_inputs(r, parser).inspect(|&count| self.unauthorized += count as u64),
            baseline => head.read_inputs(r, baseline.flatten(), &mut self.received, parser),
        }
    }

    /// Stores an accepted packet's inputs. `tick` is the coming one. Returns how many were refused.
    pub(crate) fn commit_packet(&mut self, tick: Tick, registry: &Registry) -> u64 {
        let mut refused = self.unauthorized;
        for (id, input) in self.received.inputs() {
            let Some(pawn) = self.pawns.get_mut(id) else { continue };
            let is_too_old = tick - input.tick >= self.spans.kept || input.tick <= pawn.driver_since;
            if input.tick - tick > self.spans.ahead || is_too_old {
                refused += 1;
                continue;
            }
            let has_passed = input.tick < tick || pawn.taken_at(input.tick).is_some();
            let Some(entry) = pawn.log.insert(input.tick, input.lag, &input.state) else { continue };
            entry.early = input.tick - tick;
            pawn.first = Some(pawn.first.map_or(input.tick, |first| first.min(input.tick)));
            if tick - input.tick > self.spans.late {
                refused += 1;
            } else if has_passed {
                pawn.last_missed = pawn.last_missed.max(Some(input.tick));
                if registry.inputs[pawn.kind].has_press(&input.state) {
                    pawn.late_presses.push_back(input.tick);
                }
            }
        }
        refused
    }

    /// Forgets what is too old after this tick, and the pawns for which `driver_of` has no answer. `report` gets what
    /// each driver is to be told.
    pub(crate) fn end_tick(
        &mut self,
        tick: Tick,
        driver_of: impl Fn(ObjectId) -> Option<Option<ConnectionId>>,
        mut report: impl FnMut(ConnectionId, Note),
    ) {
        let spans = self.spans;
        self.pawns.retain(|&root, pawn| {
            let Some(driver) = driver_of(root) else { return false };
            if driver != pawn.driver {
                *pawn = Pawn { kind: pawn.kind, driver, driver_since: tick, ..Pawn::default() };
            }
            pawn.log.forget_before(tick - spans.kept);
            pawn.late_presses.retain(|&pressed| tick - pressed < spans.late);
            let note = Note {
                newest_input: pawn.taken_at(tick).unwrap_or(pawn.log.newest()),
                last_missed: pawn
                    .last_missed
                    .filter(|&missed| tick - missed < spans.kept)
                    .map(|missed| missed.min(tick)),
                ..Note::of(root)
            };
            driver.inspect(|&driver| report(driver, note));
            true
        });
    }
}
