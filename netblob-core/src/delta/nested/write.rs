//! Writes the change from one version of a value to another.

use alloc::boxed::Box;
use core::ops::Range;

use super::edits::{Edit, Edits};
use super::{KEPT_ORDER, has_differences, numbers};
use crate::codec::{DecodeResult, Shape, Structure};
use crate::delta::indices::Indices;
use crate::error::DecodeErrorKind;
use crate::object::tree::{Parts, View};
use crate::stream::BitWriter;

/// About what a reference or a name costs in a packet.
const EXPORT_BITS: usize = 16;

/// Writes the differences of `new` from `old`, or all of it if that is no longer.
pub(super) fn write_change(shape: &Shape, old: Option<View<'_>>, new: View<'_>, w: &mut BitWriter<'_>) {
    if !has_differences(shape) {
        return new.write(w);
    }
    if let Some(old) = old {
        let start = w.checkpoint();
        w.write_bool(true);
        let in_full = cost(w) + new.extent().bits + new.extent().exports * EXPORT_BITS;
        if write_differences(shape, old, new, w).is_ok() && cost(w) < in_full {
            return;
        }
        w.rollback(start);
    }
    w.write_bool(false);
    new.write(w);
}

fn cost(w: &mut BitWriter<'_>) -> usize {
    w.bit_len() + w.exports().map_or(0, |exports| exports.len() * EXPORT_BITS)
}

/// Fails if the two have no parts in common: they are different variants, or a hand-written codec cannot read them.
fn write_differences(shape: &Shape, old: View<'_>, new: View<'_>, w: &mut BitWriter<'_>) -> DecodeResult<()> {
    if let Structure::Numbers { lanes, number } = shape.structure {
        return numbers::write(lanes, number, old, new, w);
    }
    let mut parts = open(shape, old, new, w)?;
    while let Some(part) = parts.next_changed(w)? {
        write_change(part.shape, Some(part.old), part.new, w);
    }
    Ok(())
}

/// A part that differs between the two versions.
struct Changed<'a> {
    shape: &'static Shape,
    old: View<'a>,
    new: View<'a>,
}

/// Writes the differences of one value, apart from the changes of its parts. It lives on the heap, so that the recursion
/// into those takes little stack.
trait PartsWriter<'a> {
    /// Writes all that comes before the next changed part, or else before the end.
    fn next_changed(&mut self, w: &mut BitWriter<'_>) -> DecodeResult<Option<Changed<'a>>>;
}

/// Writes the tag, if the value has one.
fn open<'a>(
    shape: &Shape,
    old: View<'a>,
    new: View<'a>,
    w: &mut BitWriter<'_>,
) -> DecodeResult<Box<dyn PartsWriter<'a> + 'a>> {
    let (old, new) = (Parts::open(shape, old)?, Parts::open(shape, new)?);
    let is_keyed = match shape.structure {
        Structure::List { is_keyed, .. } => is_keyed,
        Structure::Array { .. } => false,
        _ if old.head.tag != new.head.tag => return Err(DecodeErrorKind::OutOfRange.into()),
        _ => {
            shape.write_head(&new.head, w);
            return Ok(Box::new(FieldsWriter { indices: Indices::new(new.len()), unvisited: 0..new.len(), old, new }));
        }
    };
    Ok(Box::new(EditsWriter { edits: Edits::new(old, new, is_keyed)?, rest: Edit::default(), from: 0, to: 0 }))
}

struct FieldsWriter<'a> {
    old: Parts<'a>,
    new: Parts<'a>,
    indices: Indices,
    unvisited: Range<usize>,
}

impl<'a> PartsWriter<'a> for FieldsWriter<'a> {
    fn next_changed(&mut self, w: &mut BitWriter<'_>) -> DecodeResult<Option<Changed<'a>>> {
        for part in self.unvisited.by_ref() {
            let (old, new) = (self.old.get(part)?, self.new.get(part)?);
            if self.indices.is_implied() || old != new {
                self.indices.write(part, w);
                return Ok(Some(Changed { shape: self.new.head.shape(part), old, new }));
            }
        }
        self.indices.finish(w);
        Ok(None)
    }
}

struct EditsWriter<'a> {
    edits: Edits<'a>,
    /// What is still to be done of the edit whose counts were written last.
    rest: Edit,
    /// The next old item, and the next new one.
    from: usize,
    to: usize,
}

impl<'a> PartsWriter<'a> for EditsWriter<'a> {
    fn next_changed(&mut self, w: &mut BitWriter<'_>) -> DecodeResult<Option<Changed<'a>>> {
        while self.rest.changed == 0 {
            self.finish_edit(w)?;
            let next = self.edits.next()?;
            w.write_bool(next.is_some());
            let Some(edit) = next else {
                return Ok(None);
            };
            self.start_edit(edit, w);
        }
        let (old, new) = (self.edits.old.get(self.from)?, self.edits.new.get(self.to)?);
        self.rest.changed -= 1;
        self.from += 1;
        self.to += 1;
        Ok(Some(Changed { shape: self.edits.new.head.shape(0), old, new }))
    }
}

impl EditsWriter<'_> {
    fn start_edit(&mut self, edit: Edit, w: &mut BitWriter<'_>) {
        w.write_golomb(edit.kept as u64, KEPT_ORDER);
        for count in [edit.changed, edit.removed, edit.inserted] {
            w.write_golomb(count as u64, 0);
        }
        w.charge(self.edits.new.head.memory_of(edit.changed + edit.inserted));
        self.from += edit.kept;
        self.to += edit.kept;
        self.rest = edit;
    }

    fn finish_edit(&mut self, w: &mut BitWriter<'_>) -> DecodeResult<()> {
        for item in self.to..self.to + self.rest.inserted {
            self.edits.new.get(item)?.write(w);
        }
        self.from += self.rest.removed;
        self.to += self.rest.inserted;
        Ok(())
    }
}
