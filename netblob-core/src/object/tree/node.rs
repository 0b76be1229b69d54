//! The nodes of a tree, and how to look at a value whether or not it is one.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::span::{Extent, Span};
use crate::export::Export;
use crate::ids::ObjectId;
use crate::object::Encoded;
use crate::stream::BitWriter;

/// A leaf or a branch. It never changes, and cloning it is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Node(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    /// All of a leaf, or the head of a branch.
    own: Encoded,
    /// Of the node with its children.
    extent: Extent,
    children: Box<[Child]>,
}

/// Some neighbouring parts of a branch. If the node is a branch itself, it is one part.
#[derive(Clone, Debug)]
pub(super) struct Child {
    pub(super) node: Node,
    /// The number of parts in this child and those before it.
    pub(super) end: usize,
}

impl Node {
    pub(crate) fn leaf(span: Span<'_>) -> Self {
        Self::branch(span, Vec::new())
    }

    pub(super) fn branch(head: Span<'_>, children: Vec<Child>) -> Self {
        let extent = children.iter().fold(head.extent(), |sum, child| sum.plus(child.node.0.extent));
        Self(Arc::new(Contents { own: Encoded::new(head.reader(), head.exports), extent, children: children.into() }))
    }

    /// One leaf with the encodings of all of `pieces`.
    pub(super) fn joined<'a>(pieces: impl Iterator<Item = View<'a>> + Clone) -> Self {
        Self::leaf(join(pieces, &mut Vec::new(), &mut Vec::new()))
    }

    /// This node, with these targets for its references at these rising positions, which count from `first`. What
    /// has its targets already is shared. `None` if a position has no reference.
    pub(crate) fn with_targets(&self, mut first: usize, mut targets: &[(usize, ObjectId)]) -> Option<Self> {
        if targets.is_empty() {
            return Some(self.clone());
        }
        let own = self.view().own;
        if self.is_leaf() {
            let mut exports = own.exports.to_vec();
            for &(position, target) in targets {
                let Export::Ref(reference) = exports.get_mut(position.checked_sub(first)?)? else { return None };
                *reference = target.into();
            }
            return Some(if exports == own.exports { self.clone() } else { Self::leaf(own.with_exports(&exports)) });
        }
        let mut children = Vec::with_capacity(self.0.children.len());
        for Child { node, end } in &self.0.children {
            let next = first + node.extent().exports;
            let within = targets.split_off(..targets.partition_point(|&(position, _)| position < next))?;
            children.push(Child { node: node.with_targets(first, within)?, end: *end });
            first = next;
        }
        if !targets.is_empty() {
            return None;
        }
        if children.iter().zip(&self.0.children).all(|(new, old)| new.node.is(&old.node)) {
            return Some(self.clone());
        }
        Some(Self(Arc::new(Contents { own: self.0.own.clone(), extent: self.0.extent, children: children.into() })))
    }

    /// Whether the two are the very same node.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    #[inline]
    pub(super) fn is_leaf(&self) -> bool {
        self.0.children.is_empty()
    }

    #[inline]
    pub(super) fn extent(&self) -> Extent {
        self.0.extent
    }

    #[inline]
    pub(crate) fn view(&self) -> View<'_> {
        let Contents { own, extent, .. } = &*self.0;
        View { own: Span::new(own.bytes(), own.bit_len(), own.exports(), extent.memory), node: Some(self) }
    }
}

/// A node, or a piece of a leaf.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    /// All of it, or the head if it is a branch.
    pub(crate) own: Span<'a>,
    node: Option<&'a Node>,
}

impl<'a> From<Span<'a>> for View<'a> {
    #[inline]
    fn from(own: Span<'a>) -> Self {
        Self { own, node: None }
    }
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn extent(self) -> Extent {
        self.node.map_or_else(|| self.own.extent(), Node::extent)
    }

    #[inline]
    pub(super) fn children(self) -> &'a [Child] {
        self.node.map_or(&[], |node| &node.0.children)
    }

    /// A number that is the same for equal values, and seldom for others; `None` for a branch.
    pub(crate) fn fingerprint(self) -> Option<u64> {
        self.children().is_empty().then(|| self.own.fingerprint())
    }

    /// The node that it is, or else a copy.
    pub(crate) fn to_node(self) -> Node {
        self.node.cloned().unwrap_or_else(|| Node::leaf(self.own))
    }

    pub(super) fn for_each_span(self, visit: &mut impl FnMut(Span<'a>)) {
        visit(self.own);
        self.children().iter().for_each(|child| child.node.view().for_each_span(visit));
    }

    pub(crate) fn for_each_export(self, visit: &mut impl FnMut(&Export)) {
        if self.extent().exports > 0 {
            self.own.exports.iter().for_each(&mut *visit);
            self.children().iter().for_each(|child| child.node.view().for_each_export(visit));
        }
    }

    /// Appends the encoding, and the exports to the writer's list, which it must have if there are any.
    pub(crate) fn write(self, writer: &mut BitWriter<'_>) {
        self.for_each_span(&mut |span| span.write_bits(writer));
        writer.charge(self.extent().memory);
        match writer.exports() {
            Some(exports) => self.for_each_export(&mut |export| exports.push(export.clone())),
            None => debug_assert_eq!(self.extent().exports, 0, "the exports would be lost"),
        }
    }

    /// The whole encoding. That of a branch is copied into the two buffers.
    #[inline]
    pub(crate) fn contiguous(self, bytes: &'a mut Vec<u8>, exports: &'a mut Vec<Export>) -> Span<'a> {
        if self.children().is_empty() { self.own } else { join([self].into_iter(), bytes, exports) }
    }

    /// What follows this value in `input`, if that starts with it.
    #[inline]
    pub(super) fn strip_from<'b>(self, input: Span<'b>) -> Option<Span<'b>> {
        let rest = input.strip_prefix(self.own)?;
        self.children().iter().try_fold(rest, |rest, child| child.node.view().strip_from(rest))
    }

    /// Whether two values are equal, if their trees have the same cuts as far as they are.
    fn eq_by_children(self, other: View<'_>) -> Option<bool> {
        for (own, other) in self.children().iter().zip(other.children()) {
            if own.end != other.end {
                return None;
            }
            if !own.node.is(&other.node) && own.node.view() != other.node.view() {
                return Some(false);
            }
        }
        Some(true)
    }
}

/// Compares the encodings of two values of one shape, however they are cut.
impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (own_extent, other_extent) = (self.extent(), other.extent());
        if (own_extent.bits, own_extent.exports) != (other_extent.bits, other_extent.exports) {
            return false;
        }
        match (self.node, other.node) {
            (Some(own), Some(other)) if own.is(other) => true,
            _ if other.children().is_empty() => self.strip_from(other.own).is_some(),
            _ if self.children().is_empty() => other.strip_from(self.own).is_some(),
            _ if self.own.strip_prefix(other.own).is_none() => false,
            _ => self
                .eq_by_children(*other)
                .unwrap_or_else(|| self.strip_from(other.contiguous(&mut Vec::new(), &mut Vec::new())).is_some()),
        }
    }
}

fn join<'a, 'b>(
    pieces: impl Iterator<Item = View<'a>> + Clone,
    bytes: &'b mut Vec<u8>,
    exports: &'b mut Vec<Export>,
) -> Span<'b> {
    let extent = pieces.clone().fold(Extent::default(), |sum, piece| sum.plus(piece.extent()));
    bytes.resize(extent.bits / 8 + 8, 0);
    let mut writer = BitWriter::new(bytes);
    for piece in pieces {
        piece.for_each_span(&mut |span| span.write_bits(&mut writer));
        piece.for_each_export(&mut |export| exports.push(export.clone()));
    }
    Span::new(bytes, extent.bits, exports, extent.memory)
}
