//! A field that takes no words: its encoding, in a tree that its versions share.

use alloc::vec::Vec;
use core::ops::Range;

use super::small::Small;
use super::tree::{self, Node, Span, View};
use crate::codec::{DecodeResult, EncodeResult, Shape, Structure, Wire, shape_of};
use crate::error::{DecodeErrorKind, EncodeErrorKind};
use crate::export::Export;
use crate::ids::ObjectId;
use crate::stream::{BitReader, Scratch, allocation_budget};

/// What a field that is a collection may allocate on top of the budget of one value.
const COLLECTION_ALLOWANCE: usize = 15 << 20;

/// One version of a field. Cloning is cheap, and so is comparing it with a version that it was made from.
#[derive(Clone, Debug, Default)]
pub struct Shared {
    /// `None` in a blank state.
    contents: Option<Contents>,
    items: usize,
}

/// An encoding. Which form a short one has depends on how it was made, and shows nowhere.
#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Small(Small),
    Tree(Node),
}

impl Contents {
    /// Reads and validates a whole value.
    pub(crate) fn read(shape: &Shape, reader: &mut BitReader<'_>) -> DecodeResult<Self> {
        tree::read_with(shape, reader, |leaf| Small::new(leaf).map_or_else(|| Node::leaf(leaf).into(), Self::Small))
    }

    #[inline]
    fn view(&self) -> View<'_> {
        match self {
            Self::Small(small) => small.span().into(),
            Self::Tree(node) => node.view(),
        }
    }
}

impl From<Node> for Contents {
    fn from(node: Node) -> Self {
        Self::Tree(node)
    }
}

impl Shared {
    /// The positions of its items: one for a single value, one per element of a list, and two per entry of a map.
    #[inline]
    pub fn items(&self) -> Range<usize> {
        0..self.items
    }

    /// The length of its whole encoding.
    pub fn bit_len(&self) -> usize {
        self.view().map_or(0, |view| view.extent().bits)
    }

    /// Visits the references and names, in order.
    pub fn for_each_export(&self, mut visit: impl FnMut(&Export)) {
        if let Some(view) = self.view() {
            view.for_each_export(&mut visit);
        }
    }

    /// Gives the exports at these rising positions their targets, and says whether any lacked it. If a position has no
    /// reference, it gives `None` and changes nothing.
    pub fn resolve_references(&mut self, targets: &[(usize, ObjectId)]) -> Option<bool> {
        let Some(old) = self.view().map(View::to_node) else {
            return targets.is_empty().then_some(false);
        };
        let resolved = old.with_targets(0, targets)?;
        let has_changed = !resolved.is(&old);
        self.contents = Some(resolved.into());
        Some(has_changed)
    }

    #[inline]
    pub(crate) fn view(&self) -> Option<View<'_>> {
        self.contents.as_ref().map(Contents::view)
    }

    /// Makes this the encoding of `value`, and keeps the parts of the tree that are still the same.
    pub(super) fn capture<K, L, T: Wire<K, L>>(&mut self, value: &T, scratch: &mut Scratch) -> EncodeResult {
        let shape = shape_of::<K, L, T>();
        let mut memory = 0;
        scratch.encode(None, |writer| {
            if matches!(shape.structure, Structure::List { .. }) {
                writer.exempt_outermost_level();
            }
            value.write_wire(writer).map(|()| memory = writer.charged())
        })?;
        self.replace(shape, Span::of_scratch(scratch, memory))
    }

    fn replace(&mut self, shape: &Shape, mut encoding: Span<'_>) -> EncodeResult {
        if self.view().is_some_and(|old| old == encoding.into()) {
            return Ok(());
        }
        let head = shape.read_head(&mut encoding.reader()).ok().flatten();
        if let (Structure::List { .. }, Some(head)) = (shape.structure, head) {
            encoding.memory = encoding.memory.saturating_sub(head.memory());
        }
        let root = Root::new(shape);
        if !root.allows(encoding.into()) {
            return Err(EncodeErrorKind::OverBudget.into());
        }
        let as_tree = || tree::from_encoding(&root.shape, encoding, self.view()).into();
        *self = root.hold(Small::new(encoding).map_or_else(as_tree, Contents::Small));
        Ok(())
    }

    /// The value that this encodes.
    #[inline]
    pub(super) fn restore<K, L, T: Wire<K, L>>(&self) -> DecodeResult<T> {
        match self.view() {
            Some(view) => T::read_wire(&mut view.contiguous(&mut Vec::new(), &mut Vec::new()).reader()),
            None => T::from_wire_items(&[]),
        }
    }
}

impl PartialEq for Shared {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.contents, &other.contents) {
            (Some(Contents::Small(own)), Some(Contents::Small(other))) if own == other => true,
            (Some(Contents::Tree(own)), Some(Contents::Tree(other))) if own.is(other) => true,
            _ => self.view() == other.view(),
        }
    }
}

impl Eq for Shared {}

/// The shape and the limits of a whole field. Both ends apply them to every version, so a peer cannot pass a limit in
/// small steps, and is never sent what it would refuse.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Root {
    /// A field's outermost list is limited by its `max_len` alone: here it counts for neither depth nor memory.
    pub(crate) shape: Shape,
    /// What the allocation budget is raised by.
    pub(crate) allowance: usize,
}

impl Root {
    pub(crate) fn new(shape: &Shape) -> Self {
        let mut root = Self { shape: *shape, allowance: COLLECTION_ALLOWANCE };
        match &mut root.shape.structure {
            Structure::List { item_memory, .. } => *item_memory = 0,
            Structure::Array { .. } => {}
            _ => root.allowance = 0,
        }
        root
    }

    /// Whether decoding `bits` bits may allocate `memory` bytes.
    pub(crate) fn affords(&self, memory: usize, bits: usize) -> bool {
        memory <= allocation_budget(bits).saturating_add(self.allowance)
    }

    fn allows(&self, value: View<'_>) -> bool {
        self.affords(value.extent().memory, value.extent().bits)
    }

    /// Runs `read`, which gives the new version unless the update is only being skipped, within the field's limits.
    pub(crate) fn read(
        &self,
        reader: &mut BitReader<'_>,
        read: impl FnOnce(&mut BitReader<'_>) -> DecodeResult<Option<Contents>>,
    ) -> DecodeResult<Option<Shared>> {
        match reader.with_own_budget(self.allowance, read)? {
            Some(contents) if !self.allows(contents.view()) => Err(DecodeErrorKind::OverBudget.into()),
            contents => Ok(contents.map(|contents| self.hold(contents))),
        }
    }

    fn hold(&self, contents: Contents) -> Shared {
        let head = || self.shape.read_head(&mut contents.view().own.reader()).ok().flatten();
        let len = || head().map_or(0, |head| head.count);
        let items = match self.shape.structure {
            Structure::List { is_keyed: true, .. } => 2 * len(),
            Structure::List { .. } | Structure::Array { .. } => len(),
            Structure::Numbers { lanes, .. } => lanes,
            _ => 1,
        };
        Shared { contents: Some(contents), items }
    }
}
