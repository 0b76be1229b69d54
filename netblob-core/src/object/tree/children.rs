//! Packs the parts of a value into the children of its node.

use alloc::vec::Vec;

use super::node::{Child, Node};
use super::span::{Extent, Span};

/// The most bits in a leaf of several parts. Larger leaves cost more to change, and smaller ones more to list.
pub(super) const LEAF_BITS: usize = 8192;
/// The most parts in a leaf. Finding one of them means parsing those before it.
const LEAF_PARTS: usize = 256;
/// What an export counts as, towards [`LEAF_BITS`].
const EXPORT_BITS: usize = 128;

/// Whether this many parts, of this extent, can share a leaf.
#[inline]
pub(super) fn fits_in_leaf(parts: usize, extent: Extent) -> bool {
    fits_in_leaves(1, parts, extent)
}

#[inline]
pub(super) fn fits_in_leaves(leaves: usize, parts: usize, extent: Extent) -> bool {
    parts <= leaves * LEAF_PARTS && extent.bits + extent.exports * EXPORT_BITS <= leaves * LEAF_BITS
}

/// The children of a node that is being built.
///
/// Neighbouring leaves are joined whenever they fit in one, so no series of edits leaves a value in many small pieces.
#[derive(Default)]
pub(crate) struct Children {
    closed: Vec<Child>,
    /// The leaves that will be joined into the next child, with their sum.
    open: Vec<Node>,
    open_parts: usize,
    open_extent: Extent,
    parts: usize,
}

impl Children {
    /// The number of parts so far.
    pub(crate) fn len(&self) -> usize {
        self.parts
    }

    /// Appends a node that holds `parts` parts.
    pub(crate) fn push(&mut self, node: Node, parts: usize) {
        if !node.is_leaf() || !fits_in_leaf(self.open_parts + parts, self.open_extent.plus(node.extent())) {
            self.close();
        }
        self.parts += parts;
        if node.is_leaf() {
            self.open_parts += parts;
            self.open_extent = self.open_extent.plus(node.extent());
            self.open.push(node);
        } else {
            self.closed.push(Child { node, end: self.parts });
        }
    }

    fn close(&mut self) {
        let node = match self.open.len() {
            0 => return,
            1 => self.open.swap_remove(0),
            _ => Node::joined(self.open.iter().map(Node::view)),
        };
        self.closed.push(Child { node, end: self.parts });
        self.open.clear();
        (self.open_parts, self.open_extent) = (0, Extent::default());
    }

    /// The node of the value that has this head, and these parts.
    pub(crate) fn finish(mut self, head: Span<'_>) -> Node {
        if self.closed.is_empty() && fits_in_leaf(self.open_parts, self.open_extent) {
            return Node::joined([head.into()].into_iter().chain(self.open.iter().map(Node::view)));
        }
        self.close();
        Node::branch(head, self.closed)
    }
}
