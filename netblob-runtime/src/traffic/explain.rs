//! Turns the steps that the parsers took into spans.

use std::mem;
use std::ops::Range;

use netblob_core::internal::{Export, MAX_LANES, Place, State};
use netblob_core::{BitReader, ObjectId};

use super::span::{Payer, Purpose, Span};
use crate::packet::payload::Payload;
use crate::packet::trail::Step;
use crate::registry::Registry;
use crate::show::{self, Extent};
use crate::tick::Tick;

/// The spans of one packet, as they are found.
pub(super) struct Explanation<'a> {
    registry: &'a Registry,
    /// Whether spans get their text.
    verbose: bool,
    spans: Vec<Span>,
    /// The payer of the spans to come.
    payer: Payer,
    /// Who paid for the parts, while the spans are those of something assembled.
    assembled: Option<Payer>,
    exports: Option<(usize, Vec<Export>)>,
    /// The handles and bits of the update being read.
    fields: Vec<(usize, usize)>,
}

impl<'a> Explanation<'a> {
    pub(super) fn new(registry: &'a Registry, verbose: bool) -> Self {
        let payer = Payer::Packets;
        Self { registry, verbose, spans: Vec::new(), payer, assembled: None, exports: None, fields: Vec::new() }
    }

    fn push(&mut self, purpose: Purpose, bits: usize, text: impl FnOnce() -> String) -> &mut Span {
        let text = if self.verbose { text() } else { String::new() };
        self.spans.push_mut(Span { payer: self.payer, purpose, bits, assembled: self.assembled, extent: None, text })
    }

    /// Adds bits that belong to no type.
    pub(super) fn overhead(&mut self, purpose: Purpose, bits: usize, text: impl FnOnce() -> String) {
        self.payer = Payer::Packets;
        self.push(purpose, bits, text);
    }

    /// How many of the packet's own bits have their span.
    pub(super) fn explained(&self) -> usize {
        self.spans.iter().filter(|span| span.assembled.is_none()).map(|span| span.bits).sum()
    }

    pub(super) fn into_spans(self) -> Vec<Span> {
        self.spans
    }

    pub(super) fn follow(&mut self, steps: impl Iterator<Item = (usize, Step)>) {
        steps.for_each(|(bits, step)| self.step(bits, step));
    }

    fn step(&mut self, bits: usize, step: Step) {
        match step {
            Step::Sequence(sequence) => self.overhead(Purpose::Header, bits, || format!("data packet {sequence}")),
            Step::Ack(ranges) => self.overhead(Purpose::Ack, bits, || acknowledgement(&ranges)),
            Step::Clock(clock) => self
                .overhead(Purpose::Clock, bits, || format!("tick {} at {} ms", clock.tick, clock.time().as_millis())),
            Step::Synced => self.overhead(Purpose::Signal, bits, || "the first sync is complete".into()),
            Step::Status(status) => self.overhead(Purpose::Signal, bits, || format!("status: {status}")),
            Step::Known(tick) => self.overhead(Purpose::Clock, bits, || format!("objects are known up to tick {tick}")),
            Step::Sent(tick) => self.overhead(Purpose::Clock, bits, || format!("the next blobs are of tick {tick}")),
            Step::Dates => _ = self.push(Purpose::Motion, bits, || "when it changed".into()),
            Step::Credit(low) => self.overhead(Purpose::Signal, bits, || format!("credit step {low}")),
            Step::Inputs { pawn, kind, count } => {
                let name = self.registry.inputs[kind].object.name;
                self.overhead(Purpose::Input, bits, || format!("{count} of {name} for {pawn}"))
            }
            Step::InputReport => self.overhead(Purpose::Input, bits, || "how inputs arrive".into()),
            Step::SpawnAnswers => self.overhead(Purpose::Input, bits, || "answers to spawn keys".into()),
            Step::UnknownSection(kind) => {
                self.overhead(Purpose::Unread, bits, || format!("section of unknown kind {kind}"))
            }
            Step::End => self.overhead(Purpose::Framing, bits, || "end".into()),
            Step::InSnapshot(inside) => self.assembled = inside.then_some(Payer::Snapshots),
            Step::Resolved(count) => _ = self.push(Purpose::Exports, bits, || format!("{count} references resolved")),
            Step::Despawn(None) => {
                // A last state that is passed over has no object to give its exports to.
                let export_bits = self.exports.take().map_or(0, |(bits, _)| bits);
                self.overhead(Purpose::Despawn, bits + export_bits, || "despawn of an object not held".into())
            }
            Step::Despawn(Some((id, kind))) => {
                self.open(Payer::Object(kind), Purpose::Despawn, bits, || format!("{id}: despawn"))
            }
            Step::Exports(exports) => self.exports = Some((bits, exports)),
            Step::Object { id, kind, baseline } => {
                self.open(Payer::Object(kind), Purpose::Header, bits, || object(id, baseline))
            }
            Step::Field(handle) => self.fields.push((handle, bits)),
            Step::Update(Some(state)) => self.update(bits, &state),
            Step::Update(None) => _ = self.push(Purpose::Superseded, bits, || "fields that are out of date".into()),
            Step::Motion { rested, teleported } => _ = self.push(Purpose::Motion, bits, || motion(rested, teleported)),
            Step::Whole { head, index: None, payload, .. } => {
                self.open(Payer::Snapshots, Purpose::Header, bits - payload.bit_len(), || head);
                self.push(Purpose::Parts, payload.bit_len(), || "a whole snapshot".into());
            }
            Step::Whole { head, index: Some(index), payload, repeated } => {
                self.open(Payer::Blob(index as usize), Purpose::Header, bits - payload.bit_len(), || head);
                match repeated {
                    true => _ = self.push(Purpose::Resent, payload.bit_len(), || "sent before".into()),
                    false => self.blob(index, &payload),
                }
            }
            Step::Part { head, index, bytes, total } => {
                let payer = index.map_or(Payer::Snapshots, |index| Payer::Blob(index as usize));
                self.open(payer, Purpose::Header, bits - 8 * bytes.len(), || head);
                self.push(Purpose::Parts, 8 * bytes.len(), || format!("bytes {bytes:?} of {total}"));
            }
            Step::Assembled { index, payload } => {
                self.payer = Payer::Blob(index as usize);
                self.assembled = Some(self.payer);
                self.blob(index, &payload);
                self.assembled = None;
            }
        }
    }

    /// Starts an object or a blob, and gives it the exports that were read with its header.
    fn open(&mut self, payer: Payer, purpose: Purpose, bits: usize, text: impl FnOnce() -> String) {
        self.payer = payer;
        let name = payer.name(self.registry);
        self.push(purpose, bits, || format!("{name}, {}", text()));
        if let Some((bits, exports)) = self.exports.take() {
            self.push(Purpose::Exports, bits, || exports.iter().map(export).collect::<Vec<_>>().join(", "));
        }
    }

    fn update(&mut self, mask_bits: usize, state: &State) {
        let Payer::Object(kind) = self.payer else { return };
        self.push(Purpose::Mask, mask_bits, || "mask and elapsed time".into());
        for (handle, bits) in mem::take(&mut self.fields) {
            let field = &self.registry.objects[kind].plan.fields()[handle];
            let (words, cell) = match &field.place {
                Place::Words(range) => (&state.words[range.clone()], None),
                Place::Shared(index) => (&[][..], Some(&state.shared[*index])),
            };
            let text = || show::field(&field.name, field.kind, words, cell);
            self.push(Purpose::Field(handle), bits, text).extent = Extent::of(field.kind, words);
        }
    }

    fn blob(&mut self, index: u32, payload: &Payload) {
        let blob = &self.registry.blobs[index as usize];
        if let ([field], true) = (blob.fields, blob.is_raw) {
            self.push(Purpose::Field(0), payload.bit_len(), || field.name().into());
            return;
        }
        let mut r = BitReader::with_bit_len(payload.bytes(), payload.bit_len());
        r.set_imports(payload.exports().to_vec());
        let mut left = payload.bit_len();
        for (handle, field) in blob.fields.iter().enumerate() {
            let words = &mut [0; MAX_LANES][..field.kind.words()];
            if let Err(error) = (field.read)(&mut r, words) {
                self.push(Purpose::Unread, left, || format!("{}: {error}", field.name()));
                return;
            }
            let bits = mem::replace(&mut left, r.remaining()) - r.remaining();
            let text = || show::field(field.name(), field.kind, words, None);
            self.push(Purpose::Field(handle), bits, text).extent = Extent::of(field.kind, words);
        }
        if left > 0 {
            let purpose = if blob.fields.is_empty() { Purpose::Value } else { Purpose::Unread };
            self.push(purpose, left, || purpose.label().into());
        }
    }
}

fn acknowledgement(ranges: &[Range<u64>]) -> String {
    let ranges: Vec<_> = ranges.iter().map(|range| format!("{}..={}", range.start, range.end - 1)).collect();
    format!("acknowledges {}", if ranges.is_empty() { "nothing".into() } else { ranges.join(", ") })
}

fn object(id: ObjectId, baseline: Option<Tick>) -> String {
    baseline.map_or_else(|| format!("{id}: absolute"), |tick| format!("{id}: differences from tick {tick}"))
}

fn motion(rested: Option<Tick>, teleported: Option<Tick>) -> String {
    let rested = rested.map(|tick| format!(", at rest until tick {tick}"));
    let teleported = teleported.map(|tick| format!(", teleported at tick {tick}"));
    format!("interpolation note{}{}", rested.unwrap_or_default(), teleported.unwrap_or_default())
}

/// A name is quoted and escaped, as it is a player's text.
fn export(export: &Export) -> String {
    match export {
        Export::Ref(to) => to.id().map_or_else(|| "withheld reference".into(), |id| format!("reference to {id}")),
        Export::Name(name) => format!("name {:?}", name.as_str()),
    }
}
