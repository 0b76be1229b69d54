//! The parts of one value, by index. A leaf is parsed only when one of its parts is asked for.

use alloc::vec::Vec;
use core::ops::Range;

use super::children::Children;
use super::head::Head;
use super::node::{Child, View};
use super::parse::pass;
use super::span::{Extent, Span};
use crate::codec::{DecodeResult, Shape};
use crate::error::DecodeErrorKind;

/// An opened struct, tuple, enum, box or collection.
pub(crate) struct Parts<'a> {
    pub(crate) head: Head,
    /// Empty if the value is a leaf.
    children: &'a [Child],
    /// The parts of a value that is a leaf.
    body: Span<'a>,
    /// The size of every part, if they have one fixed size.
    item_bits: Option<usize>,
    /// For each child that was parsed, where its parts start, and where the last ends.
    boundaries: Vec<Vec<Extent>>,
    /// The child that was last asked for.
    recent: usize,
}

/// The parts that one child holds.
pub(crate) struct Run<'a> {
    pub(crate) parts: Range<usize>,
    pub(crate) view: View<'a>,
}

impl<'a> Parts<'a> {
    /// Fails if the shape has no parts.
    pub(crate) fn open(shape: &Shape, value: View<'a>) -> DecodeResult<Self> {
        let mut reader = value.own.reader();
        let start = reader.position();
        let head = shape.read_head(&mut reader)?.ok_or(DecodeErrorKind::OutOfRange)?;
        let head_extent = Extent { bits: reader.position() - start, exports: 0, memory: head.memory() };
        Ok(Self {
            head,
            children: value.children(),
            body: value.own.slice(head_extent, value.own.extent()),
            item_bits: head.item_shape().filter(|item| item.size.is_fixed()).map(|item| item.size.max as usize),
            boundaries: Vec::new(),
            recent: 0,
        })
    }

    /// The first part of a value that has some, without parsing the others.
    pub(crate) fn first(shape: &Shape, value: View<'a>) -> DecodeResult<View<'a>> {
        let mut parts = Self::open(shape, value)?;
        let run = parts.run(0);
        if run.parts.len() == 1 {
            return Ok(run.view);
        }
        let mut reader = run.view.own.reader();
        let start = Extent::read_by(&reader);
        pass(parts.head.shape(0), &mut reader)?;
        Ok(run.view.own.slice(Extent::default(), Extent::read_by(&reader).minus(start)).into())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.head.count
    }

    /// The run that has `part` in it.
    #[inline(always)]
    pub(crate) fn run(&mut self, part: usize) -> Run<'a> {
        if self.children.is_empty() {
            return Run { parts: 0..self.len(), view: self.body.into() };
        }
        let children = self.children;
        let parts_of =
            |child: usize| child.checked_sub(1).map_or(0, |before| children[before].end)..children[child].end;
        if !parts_of(self.recent).contains(&part) {
            self.recent = children.partition_point(|child| child.end <= part);
        }
        Run { parts: parts_of(self.recent), view: children[self.recent].node.view() }
    }

    /// One part. It fails only if a hand-written codec cannot read what it wrote.
    #[inline]
    pub(crate) fn get(&mut self, part: usize) -> DecodeResult<View<'a>> {
        self.within_run(part..part + 1)
    }

    /// Some parts that are all in one run.
    fn within_run(&mut self, parts: Range<usize>) -> DecodeResult<View<'a>> {
        let run = self.run(parts.start);
        if run.parts == parts {
            return Ok(run.view);
        }
        let (first, end) = (parts.start - run.parts.start, parts.end - run.parts.start);
        if let Some(bits) = self.item_bits {
            let at = |part: usize| Extent { bits: part * bits, ..Extent::default() };
            return Ok(run.view.own.slice(at(first), at(end)).into());
        }
        self.boundaries.resize_with(self.children.len().max(1), Vec::new);
        let boundaries = &mut self.boundaries[self.recent];
        if boundaries.is_empty() {
            *boundaries = find_boundaries(&self.head, &run)?;
        }
        Ok(run.view.own.slice(boundaries[first], boundaries[end]).into())
    }

    /// Appends `parts` to the children of another version. Whole runs are shared.
    pub(crate) fn copy_to(&mut self, mut parts: Range<usize>, children: &mut Children) -> DecodeResult<()> {
        while !parts.is_empty() {
            let end = self.run(parts.start).parts.end.min(parts.end);
            children.push(self.within_run(parts.start..end)?.to_node(), end - parts.start);
            parts.start = end;
        }
        Ok(())
    }
}

fn find_boundaries(head: &Head, run: &Run<'_>) -> DecodeResult<Vec<Extent>> {
    let mut reader = run.view.own.reader();
    let start = Extent::read_by(&reader);
    let mut boundaries = Vec::with_capacity(run.parts.len() + 1);
    boundaries.push(Extent::default());
    for part in run.parts.clone() {
        pass(head.shape(part), &mut reader)?;
        boundaries.push(Extent::read_by(&reader).minus(start));
    }
    if reader.remaining() > 0 {
        return Err(DecodeErrorKind::Trailing.into());
    }
    Ok(boundaries)
}
