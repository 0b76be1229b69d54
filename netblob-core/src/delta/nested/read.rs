//! Reads a change, which may come from anyone, and makes the new version if the baseline is at hand.
//!
//! The recursion follows the shape, whose boxes and collections count against the depth limit. The work is bounded by
//! the bits that are read, the allocation budget and the size of the baseline.

use alloc::boxed::Box;

use super::{KEPT_ORDER, has_differences, numbers};
use crate::codec::{DecodeResult, Shape, Structure};
use crate::delta::indices::Indices;
use crate::error::{DecodeError, DecodeErrorKind};
use crate::object::tree::{Children, Head, Node, Parts, Span, View, pass, read_node};
use crate::stream::{BitReader, BitWriter};

/// What the receiver has of the value that a change is against.
#[derive(Clone, Copy)]
pub(super) enum Baseline<'a> {
    Held(View<'a>),
    /// The field was never sent, so only a whole value can follow.
    Blank,
    /// The change is only being skipped.
    Missing,
}

fn malformed() -> DecodeError {
    DecodeErrorKind::OutOfRange.into()
}

/// Gives the new value, unless the baseline is missing.
pub(super) fn read_change(shape: &Shape, base: Baseline<'_>, r: &mut BitReader<'_>) -> DecodeResult<Option<Node>> {
    match differences_follow(shape, r)? {
        true => read_differences(shape, base, r),
        false => read_whole(shape, !matches!(base, Baseline::Missing), r),
    }
}

/// Reads the start of a change. If it says no, the whole value follows.
pub(super) fn differences_follow(shape: &Shape, r: &mut BitReader<'_>) -> DecodeResult<bool> {
    Ok(has_differences(shape) && r.read_bool()?)
}

pub(super) fn read_differences(shape: &Shape, base: Baseline<'_>, r: &mut BitReader<'_>) -> DecodeResult<Option<Node>> {
    let base = match base {
        Baseline::Held(base) => Some(base),
        Baseline::Blank => return Err(malformed()),
        Baseline::Missing => None,
    };
    match shape.structure {
        Structure::Numbers { lanes, number } => numbers::read(lanes, number, base, r),
        Structure::Array { len, .. } => read_edits(shape, len, base, r),
        Structure::List { length, .. } => read_edits(shape, length.max, base, r),
        _ => read_fields(shape, base, r),
    }
}

fn read_whole(shape: &Shape, is_wanted: bool, r: &mut BitReader<'_>) -> DecodeResult<Option<Node>> {
    if is_wanted { read_node(shape, r).map(Some) } else { pass(shape, r).map(|()| None) }
}

fn read_fields(shape: &Shape, base: Option<View<'_>>, r: &mut BitReader<'_>) -> DecodeResult<Option<Node>> {
    let head = shape.read_head(r)?.ok_or_else(malformed)?;
    let mut patch = Patch::new(shape, &head, base)?;
    head.enter(0, r, |r| {
        let (mut indices, mut next) = (Indices::new(head.count), 0);
        while let Some(part) = indices.read(r)? {
            patch.keep(part - next)?;
            patch.change(head.shape(part), r).map_err(|error| head.locate(part, error))?;
            next = part + 1;
        }
        Ok(())
    })?;
    patch.finish(shape)
}

fn read_edits(
    shape: &Shape,
    max_len: usize,
    base: Option<View<'_>>,
    r: &mut BitReader<'_>,
) -> DecodeResult<Option<Node>> {
    let head = shape.head(0).ok_or_else(malformed)?;
    let (item, mut patch) = (head.shape(0), Patch::new(shape, &head, base)?);
    head.enter(0, r, |r| {
        let mut len = 0usize;
        while r.read_bool()? {
            let (kept, changed) = (read_count(KEPT_ORDER, r)?, read_count(0, r)?);
            let (removed, inserted) = (read_count(0, r)?, read_count(0, r)?);
            len = len.saturating_add(kept).saturating_add(changed).saturating_add(inserted);
            if len > max_len {
                return Err(DecodeErrorKind::TooLong { len: len as u64, max: max_len }.into());
            }
            // Items may take no bits, so the budget is what bounds the loops below.
            r.charge(head.memory_of(changed.saturating_add(inserted)))?;
            patch.keep(kept)?;
            for _ in 0..changed {
                patch.change(item, r)?;
            }
            patch.remove(removed)?;
            for _ in 0..inserted {
                patch.insert(item, r)?;
            }
        }
        Ok(())
    })?;
    patch.finish(shape)
}

fn read_count(order: u32, r: &mut BitReader<'_>) -> DecodeResult<usize> {
    usize::try_from(r.read_golomb(order)?).map_err(|_| malformed())
}

/// Turns the parts of the baseline into those of the new value, from first to last. Without a baseline it only reads.
struct Patch<'a>(Option<Box<Versions<'a>>>);

struct Versions<'a> {
    old: Parts<'a>,
    /// The old parts that were kept, changed or removed.
    passed: usize,
    new: Children,
}

impl<'a> Versions<'a> {
    /// Passes `count` old parts, and gives the first.
    fn advance(&mut self, count: usize) -> DecodeResult<usize> {
        if count > self.old.len() - self.passed {
            return Err(malformed());
        }
        self.passed += count;
        Ok(self.passed - count)
    }

    fn keep(&mut self, count: usize) -> DecodeResult<()> {
        let first = self.advance(count)?;
        self.old.copy_to(first..first + count, &mut self.new)
    }

    fn next_old(&mut self) -> DecodeResult<View<'a>> {
        let part = self.advance(1)?;
        self.old.get(part)
    }
}

impl<'a> Patch<'a> {
    /// Fails if the baseline is another variant than `head`.
    fn new(shape: &Shape, head: &Head, base: Option<View<'a>>) -> DecodeResult<Self> {
        let Some(base) = base else {
            return Ok(Self(None));
        };
        let old = Parts::open(shape, base)?;
        if old.head.tag != head.tag {
            return Err(malformed());
        }
        Ok(Self(Some(Box::new(Versions { old, passed: 0, new: Children::default() }))))
    }

    fn keep(&mut self, count: usize) -> DecodeResult<()> {
        self.0.as_mut().map_or(Ok(()), |versions| versions.keep(count))
    }

    fn remove(&mut self, count: usize) -> DecodeResult<()> {
        self.0.as_mut().map_or(Ok(()), |versions| versions.advance(count).map(drop))
    }

    fn change(&mut self, shape: &Shape, r: &mut BitReader<'_>) -> DecodeResult<()> {
        let base = match &mut self.0 {
            Some(versions) => Baseline::Held(versions.next_old()?),
            None => Baseline::Missing,
        };
        let part = read_change(shape, base, r)?;
        self.push(part);
        Ok(())
    }

    fn insert(&mut self, shape: &Shape, r: &mut BitReader<'_>) -> DecodeResult<()> {
        let part = read_whole(shape, self.0.is_some(), r)?;
        self.push(part);
        Ok(())
    }

    fn push(&mut self, part: Option<Node>) {
        if let (Some(versions), Some(part)) = (&mut self.0, part) {
            versions.new.push(part, 1);
        }
    }

    /// Keeps the parts that are left, and checks how many there are.
    fn finish(self, shape: &Shape) -> DecodeResult<Option<Node>> {
        let Some(mut versions) = self.0 else {
            return Ok(None);
        };
        versions.keep(versions.old.len() - versions.passed)?;
        let mut head = versions.old.head;
        match shape.structure {
            Structure::List { length, .. } => head.count = length.accept(versions.new.len() as u64)?,
            _ if versions.new.len() != head.count => return Err(malformed()),
            _ => {}
        }
        let mut bytes = [0; 16];
        let mut writer = BitWriter::new(&mut bytes);
        shape.write_head(&head, &mut writer);
        let bit_len = writer.bit_len();
        Ok(Some(versions.new.finish(Span::new(&bytes, bit_len, &[], head.memory()))))
    }
}
