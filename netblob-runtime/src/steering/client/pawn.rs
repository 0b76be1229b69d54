//! One pawn that a client steers: the controls since the last tick, and the inputs that the server may lack.

use netblob_core::ObjectId;
use netblob_core::internal::State;

use crate::packet::writer::Packet;
use crate::registry::{InputKind, Registry};
use crate::steering::format::chain::{self, ChainWriter};
use crate::steering::log::{Entry, Lag, Log};
use crate::steering::spans::Spans;
use crate::tick::{ServerTime, Tick};

/// The controls of one frame, and what that frame showed.
struct Sample {
    state: State,
    view: Option<ServerTime>,
}

pub(super) struct Pawn {
    pub(super) kind: usize,
    /// The newest frame, without its presses.
    newest: Sample,
    /// The first frame with a press that no tick has taken. It is kept whole, so that a shot has its own aim and view.
    pressed: Sample,
    has_press: bool,
    pub(super) log: Log,
    /// The newest input that the server has, by the report of this tick.
    acknowledged: (Tick, Option<Tick>),
    sent: Tick,
}

impl Pawn {
    pub(super) fn new(kind: usize, registry: &Registry) -> Self {
        let idle = || Sample { state: registry.inputs[kind].idle.clone(), view: None };
        let (log, acknowledged, sent) = Default::default();
        Self { kind, newest: idle(), pressed: idle(), has_press: false, log, acknowledged, sent }
    }

    pub(super) fn set(&mut self, state: &State, view: Option<ServerTime>, kind: &InputKind) {
        self.newest.state.clone_from(state);
        self.newest.view = view;
        for field in kind.press_fields().filter(|field| field.place.differs(state, &kind.idle)) {
            if !std::mem::replace(&mut self.has_press, true) {
                self.pressed.state.clone_from(state);
                self.pressed.view = view;
            }
            if !field.place.differs(&self.pressed.state, &kind.idle) {
                field.place.copy(&mut self.pressed.state, state.as_ref());
            }
            field.place.copy(&mut self.newest.state, kind.idle.as_ref());
        }
    }

    /// Fixes a tick's input, unless that has been done. Says whether it has a press.
    pub(super) fn seal(&mut self, tick: Tick, spans: Spans) -> bool {
        if self.log.newest() >= Some(tick) {
            return false;
        }
        let has_press = std::mem::take(&mut self.has_press);
        let sample = if has_press { &self.pressed } else { &self.newest };
        self.log.forget_before(tick - 2 * spans.ahead);
        self.log.insert(tick, Lag::new(tick, sample.view, spans), &sample.state);
        has_press
    }

    pub(super) fn on_report(&mut self, tick: Tick, newest_input: Option<Tick>) {
        if tick > self.acknowledged.0 {
            self.acknowledged = (tick, newest_input);
        }
    }

    pub(super) fn is_due(&self) -> bool {
        self.log.newest() > Some(self.sent)
    }

    /// Writes the new inputs, those that can still be in time for the `earliest` tick, and the presses that can still
    /// be applied. So an acknowledged input vouches for every press before it. False if the packet is too full.
    pub(super) fn write(
        &mut self,
        id: ObjectId,
        (earliest, spans): (Tick, Spans),
        writer: &mut ChainWriter,
        packet: &mut Packet<'_>,
        registry: &Registry,
    ) -> bool {
        let (kind, acknowledged) = (&registry.inputs[self.kind], self.acknowledged.1.map(|tick| tick.min(self.sent)));
        let is_wanted =
            |input: &&Entry| input.tick > self.sent || input.tick >= earliest || kind.has_press(&input.state);
        let too_old = (earliest - (spans.late + 1)).min(self.sent);
        let inputs = self.log.after(too_old.max(acknowledged.unwrap_or_default())).filter(is_wanted);
        let is_kept = |&tick: &Tick| earliest - tick < spans.kept * 3 / 4;
        let baseline = acknowledged.filter(is_kept).and_then(|tick| self.log.get(tick));

        // The oldest have been sent most often, so they make room.
        let all = inputs.clone().count();
        let mut count = all.min(chain::LONGEST);
        while !writer.write(packet, (id, self.kind), baseline, inputs.clone().skip(all - count), registry) {
            if packet.has_content() {
                return false;
            }
            count /= 2;
        }
        self.sent = self.log.newest().unwrap_or_default();
        true
    }
}
