//! Finds the children of a value's old version in the encoding of its new one.
//!
//! An encoding says where it ends. So if the bits and exports of an old child come next, the parts that come next are
//! those of that child, and need no parsing.

use alloc::collections::BTreeMap;

use super::children::fits_in_leaves;
use super::head::Head;
use super::node::{Child, Node, View};
use super::span::{Extent, Span};
use crate::codec::Shape;
use crate::export::Export;
use crate::stream::{BitReader, CHUNK, low_bits};

/// Once two leaves' worth of items were not where they were expected, the others are looked up by their contents.
const SEARCH_AFTER: usize = 2;

/// What the old version has for the next part of the new one.
pub(super) enum Found<'a> {
    /// This node comes next.
    Same { node: &'a Node, parts: usize },
    /// The next part differs from this branch, but may share some of it.
    Changed(&'a Node),
}

/// The search through one branch.
pub(super) struct Reuse<'a> {
    old: &'a [Child],
    new_count: usize,
    /// Whether all parts have one shape, so that a child may be found at any position.
    can_move: bool,
    /// The end of the last child that was found, among the old parts and among the new.
    last_found: (usize, usize),
    /// Where the reader was then.
    missed_from: Extent,
    /// No child is expected before this part.
    next_expected: usize,
    /// The children by how they start. It is filled when it is first needed.
    by_start: Option<BTreeMap<Start, usize>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    Export(Export),
    Bits(u64),
}

impl<'a> Reuse<'a> {
    /// `None` if `old` is a leaf, or another variant.
    pub(super) fn new(shape: &Shape, old: View<'a>, new: &Head) -> Option<Self> {
        old.children().first()?;
        let old_head = shape.read_head(&mut old.own.reader()).ok()??;
        (old_head.tag == new.tag).then(|| Self {
            old: old.children(),
            new_count: new.count,
            can_move: new.item_shape().is_some(),
            last_found: (0, 0),
            missed_from: Extent::default(),
            next_expected: 0,
            by_start: None,
        })
    }

    /// Looks for a child at `part`, where `reader` is. Parts are asked for in rising order.
    #[inline]
    pub(super) fn find(&mut self, part: usize, reader: &BitReader<'_>) -> Option<Found<'a>> {
        let missed_parts = part - self.last_found.1;
        if missed_parts == 0 {
            self.missed_from = Extent::read_by(reader);
        }
        let expected = if part >= self.next_expected { self.find_expected(part, Span::ahead_of(reader)) } else { None };
        let missed = Extent::read_by(reader).minus(self.missed_from);
        if matches!(expected, Some(Found::Same { .. }))
            || !self.can_move
            || fits_in_leaves(SEARCH_AFTER, missed_parts, missed)
        {
            return expected;
        }
        self.search(part, Span::ahead_of(reader)).or(expected)
    }

    /// A child is expected as far from the last one found as it was before, or as far from the end.
    fn find_expected(&mut self, part: usize, input: Span<'_>) -> Option<Found<'a>> {
        let (old_end, new_end) = self.last_found;
        let from_last = old_end + (part - new_end);
        if let Some(child) = self.starting_at(from_last)
            && let Some(found) = self.try_child(child, part, input)
        {
            return Some(found);
        }
        let from_end = (self.old[self.old.len() - 1].end + part).checked_sub(self.new_count);
        let from_end = from_end.filter(|&position| position != from_last);
        if let Some(child) = from_end.and_then(|position| self.starting_at(position))
            && let Some(found) = self.try_child(child, part, input)
        {
            return Some(found);
        }
        let positions = [Some(from_last), from_end].into_iter().flatten();
        let distances = positions.clone().filter_map(|at| Some(self.old.get(self.containing(at))?.end - at));
        let until_first = self.new_count.checked_sub(self.old[self.old.len() - 1].end + part).filter(|&gap| gap > 0);
        self.next_expected = part.saturating_add(distances.chain(until_first).min().unwrap_or(usize::MAX));
        let mut candidates = positions.filter_map(|at| self.starting_at(at)).map(|child| &self.old[child].node);
        candidates.find(|node| !node.is_leaf()).map(Found::Changed)
    }

    fn search(&mut self, part: usize, input: Span<'_>) -> Option<Found<'a>> {
        let children = self.old.iter().enumerate().rev();
        let by_start = self
            .by_start
            .get_or_insert_with(|| children.map(|(index, child)| (Start::of(&child.node), index)).collect());
        let by_export = input.exports.first().and_then(|first| by_start.get(&Start::Export(first.clone()))).copied();
        let by_bits = by_start.get(&Start::Bits(input.word(0) & low_bits(CHUNK))).copied();
        [by_export, by_bits].into_iter().flatten().find_map(|child| self.try_child(child, part, input))
    }

    fn try_child(&mut self, child: usize, part: usize, input: Span<'_>) -> Option<Found<'a>> {
        let Child { node, end } = &self.old[child];
        let parts = end - self.start_of(child);
        if part + parts > self.new_count {
            return None;
        }
        node.view().strip_from(input)?;
        (self.last_found, self.next_expected) = ((*end, part + parts), part + parts);
        Some(Found::Same { node, parts })
    }

    fn containing(&self, position: usize) -> usize {
        self.old.partition_point(|child| child.end <= position)
    }

    fn starting_at(&self, position: usize) -> Option<usize> {
        Some(self.containing(position)).filter(|&child| child < self.old.len() && self.start_of(child) == position)
    }

    fn start_of(&self, child: usize) -> usize {
        child.checked_sub(1).map_or(0, |before| self.old[before].end)
    }
}

impl Start {
    /// Items that are references take no bits, so the exports tell more where there are any.
    fn of(node: &Node) -> Self {
        let (mut export, mut bits, mut len) = (None, 0, 0);
        node.view().for_each_span(&mut |span| {
            export = export.or(span.exports.first());
            let taken = span.extent().bits.min((CHUNK - len) as usize) as u32;
            bits |= (span.word(0) & low_bits(taken)) << len;
            len += taken;
        });
        export.cloned().map_or(Self::Bits(bits), Self::Export)
    }
}
