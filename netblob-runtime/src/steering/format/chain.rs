//! Some of one pawn's inputs, oldest first, each as its differences from the one before.

use netblob_core::internal::{self, Export, FieldMask, Scratch, State, unzigzag, zigzag};
use netblob_core::{BitReader, BitWriter, ObjectId};

use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};
use crate::packet::section::Section;
use crate::packet::trail::{Parser, Step};
use crate::packet::writer::Packet;
use crate::registry::{InputKind, Registry};
use crate::steering::log::{Entry, Lag};
use crate::tick::Tick;

/// The low bits of the first tick. At 60 Hz they place an input that is two minutes late.
const TICK_BITS: u32 = 14;

const BASELINE_ORDER: u32 = 2;
const LAG_ORDER: u32 = 3;

/// The most inputs in one chain.
pub(in crate::steering) const LONGEST: usize = 256;

pub(crate) struct ChainHead {
    pub(in crate::steering) pawn: ObjectId,
    pub(in crate::steering) kind: usize,
    first: Tick,
    /// The input that the first one differs from. Without it that is the type's `Default`.
    pub(in crate::steering) baseline: Option<Tick>,
    pub(crate) imports: Vec<Export>,
}

#[derive(Default)]
pub(in crate::steering) struct ChainWriter {
    scratch: Scratch,
    mask: FieldMask,
}

impl ChainWriter {
    /// Writes a section of these `inputs`, if it fits. Says whether it did.
    pub(in crate::steering) fn write<'a>(
        &mut self,
        packet: &mut Packet<'_>,
        (pawn, kind_index): (ObjectId, usize),
        baseline: Option<&Entry>,
        inputs: impl Iterator<Item = &'a Entry> + Clone,
        registry: &Registry,
    ) -> bool {
        let Some(first) = inputs.clone().next() else { return true };
        let kind = &registry.inputs[kind_index];
        self.scratch.write(|w| write_inputs(w, baseline, inputs.clone(), kind, &mut self.mask));
        let undo = packet.begin_item();
        packet.begin_section(Section::Inputs);
        codes::write_id(&mut packet.w, pawn);
        codes::write_choice(&mut packet.w, kind_index, registry.inputs.len());
        codes::write_low(&mut packet.w, first.tick.0, TICK_BITS);
        codes::write_option(&mut packet.w, baseline, |w, it| w.write_golomb(first.tick - it.tick - 1, BASELINE_ORDER));
        if kind.object.has_exports {
            packet.w.write_bool(!self.scratch.exports().is_empty());
            if !self.scratch.exports().is_empty() {
                packet.write_exports(self.scratch.exports());
            }
        }
        packet.w.write_bit_run(self.scratch.bytes(), self.scratch.bit_len());
        packet.end_item(undo, 0)
    }
}

fn write_inputs<'a>(
    w: &mut BitWriter<'_>,
    baseline: Option<&Entry>,
    inputs: impl Iterator<Item = &'a Entry>,
    kind: &InputKind,
    mask: &mut FieldMask,
) {
    let (mut lag, mut state) = start(baseline, kind);
    let mut previous = None;
    for input in inputs {
        if let Some(previous) = previous.replace(input.tick) {
            w.write_bool(true);
            w.write_golomb(input.tick - previous - 1, 0);
        }
        let lag_change = zigzag(i64::from(input.lag.0) - i64::from(lag.0));
        codes::write_option(w, lag_change.checked_sub(1), |w, change| w.write_golomb(change, LAG_ORDER));
        mask.clear();
        for (handle, field) in kind.object.plan.fields().iter().enumerate() {
            mask.set(handle, field.place.differs(state, &input.state));
        }
        internal::write_update(&kind.object.plan, mask, Some(state), &input.state, w);
        (lag, state) = (input.lag, &input.state);
    }
    w.write_bool(false);
}

fn start<'a>(baseline: Option<&'a Entry>, kind: &'a InputKind) -> (Lag, &'a State) {
    baseline.map_or((Lag::default(), &kind.idle), |entry| (entry.lag, &entry.state))
}

impl ChainHead {
    /// `near` is the server's coming tick.
    pub(crate) fn read(r: &mut BitReader<'_>, near: Tick, parser: &mut Parser<'_>) -> Parsed<Self> {
        let pawn = codes::read_id(r)?;
        let kind = codes::read_choice(r, parser.registry.inputs.len(), "an unknown type of input")?;
        if parser.registry.inputs[kind].problem.is_some() {
            return Err(PacketError::Malformed("a type of input that cannot be sent"));
        }
        let first = Tick(codes::read_near(r, near.0, TICK_BITS)?);
        let baseline = codes::read_option(r, |r| Ok(first - (u64::from(codes::read_u32(r, BASELINE_ORDER)?) + 1)))?;
        let has_imports = parser.registry.inputs[kind].object.has_exports && r.read_bool()?;
        let imports = if has_imports { parser.importer.read(r, usize::MAX)? } else { Vec::new() };
        Ok(Self { pawn, kind, first, baseline, imports })
    }

    /// Passes over the inputs, and counts them.
    pub(crate) fn skip_inputs(self, r: &mut BitReader<'_>, parser: &mut Parser<'_>) -> Parsed<usize> {
        let (plan, mut mask) = (&parser.registry.inputs[self.kind].object.plan, FieldMask::default());
        self.for_each_input(r, parser, |_, _, r| Ok(internal::skip_update(plan, true, &mut mask, r)?))
    }

    /// Adds the inputs to `received`, and counts them.
    pub(in crate::steering) fn read_inputs(
        self,
        r: &mut BitReader<'_>,
        baseline: Option<&Entry>,
        received: &mut Received,
        parser: &mut Parser<'_>,
    ) -> Parsed<usize> {
        let (pawn, kind, first) = (self.pawn, &parser.registry.inputs[self.kind], received.len);
        self.for_each_input(r, parser, |tick, lag_change, r| {
            if received.len == received.inputs.len() {
                received.inputs.push((pawn, Entry::default()));
            }
            let (earlier, rest) = received.inputs.split_at_mut(received.len);
            let (lag, base) = start(earlier[first..].last().map(|(_, entry)| entry).or(baseline), kind);
            let (owner, entry) = &mut rest[0];
            let lag = i64::from(lag.0).saturating_add(lag_change).clamp(0, Lag::MAX.into());
            (*owner, entry.tick, entry.lag) = (pawn, tick, Lag(lag as u32));
            entry.state.clone_from(base);
            internal::read_update(
                &kind.object.plan,
                Some(base.as_ref()),
                &mut entry.state,
                &mut received.mask,
                r,
                &mut |_, _| {},
            )?;
            received.len += 1;
            Ok(())
        })
    }

    /// `read` gets each input's tick and the change of its lag, and has to pass its fields.
    fn for_each_input(
        self,
        r: &mut BitReader<'_>,
        parser: &mut Parser<'_>,
        mut read: impl FnMut(Tick, i64, &mut BitReader<'_>) -> Parsed<()>,
    ) -> Parsed<usize> {
        let (mut tick, import_count) = (self.first, self.imports.len());
        r.set_imports(self.imports);
        for count in 1..=LONGEST {
            let lag_change = codes::read_option(r, |r| codes::read_u32(r, LAG_ORDER))?;
            read(tick, lag_change.map_or(0, |change| unzigzag(u64::from(change) + 1)), r)?;
            if r.read_bool()? {
                tick += u64::from(codes::read_u32(r, 0)?) + 1;
                continue;
            }
            if r.take_imports().1 != import_count {
                return Err(PacketError::Malformed("inputs leave references or names unused"));
            }
            parser.trail.mark(r, || Step::Inputs { pawn: self.pawn, kind: self.kind, count });
            return Ok(count);
        }
        Err(PacketError::Malformed("a chain has more than 256 inputs"))
    }
}

/// The inputs of the packet being read. Its entries keep their buffers from packet to packet.
#[derive(Default)]
pub(in crate::steering) struct Received {
    inputs: Vec<(ObjectId, Entry)>,
    len: usize,
    mask: FieldMask,
}

impl Received {
    pub(in crate::steering) fn clear(&mut self) {
        self.len = 0;
    }

    pub(in crate::steering) fn inputs(&self) -> &[(ObjectId, Entry)] {
        &self.inputs[..self.len]
    }
}
