//! Reads an encoding by its shape: to pass over it, or to make a tree of it.
//!
//! No collection is decoded, so this takes memory only for the bits themselves. It applies the limits of the type's own
//! codec, and so bounds its own recursion. The one check that it lacks is for a map's repeated key.

use super::children::{Children, LEAF_BITS, fits_in_leaf};
use super::head::Head;
use super::node::{Node, View};
use super::reuse::{Found, Reuse};
use super::span::{Extent, Span};
use crate::codec::{DecodeResult, Shape, Structure};
use crate::stream::BitReader;

/// Moves past one value. Unless the reader is trusted, it is validated.
pub(crate) fn pass(shape: &Shape, reader: &mut BitReader<'_>) -> DecodeResult<()> {
    match shape.structure {
        _ if reader.is_trusted() && shape.size.is_fixed() => return reader.skip_bits(shape.size.max as usize),
        Structure::Text(length) if reader.is_trusted() => {
            let len = length.read(8, reader)?;
            return reader.skip_bits(len * 8);
        }
        _ if shape.size.is_bounded() => return (shape.skip)(reader),
        _ => {}
    }
    let Some(head) = shape.read_head(reader)? else {
        return (shape.skip)(reader);
    };
    head.enter(head.memory(), reader, |reader| {
        for part in 0..head.count {
            pass(head.shape(part), reader).map_err(|error| head.locate(part, error))?;
        }
        Ok(())
    })
}

/// Reads and validates one value.
pub(crate) fn read_node(shape: &Shape, reader: &mut BitReader<'_>) -> DecodeResult<Node> {
    read_with(shape, reader, Node::leaf)
}

/// Reads and validates one value, and has `leaf` take it unless it needs a branch.
#[inline]
pub(crate) fn read_with<T: From<Node>>(
    shape: &Shape,
    reader: &mut BitReader<'_>,
    leaf: impl FnOnce(Span<'_>) -> T,
) -> DecodeResult<T> {
    let start = Extent::read_by(reader);
    let large = read_if_large(shape, None, reader)?;
    Ok(large.map_or_else(|| leaf(Span::read_by(reader, start, Extent::read_by(reader))), T::from))
}

/// The tree of a value that was just encoded, which shares what it can with the `old` version.
pub(crate) fn from_encoding(shape: &Shape, encoding: Span<'_>, old: Option<View<'_>>) -> Node {
    if !has_parts(shape) || fits_in_leaf(1, encoding.extent()) {
        return Node::leaf(encoding);
    }
    let mut reader = encoding.reader();
    match read_if_large(shape, old, &mut reader) {
        Ok(Some(node)) if reader.remaining() == 0 => node,
        // A hand-written codec may not read what it wrote. The bits are kept as they are, for the receiver to report.
        _ => Node::leaf(encoding),
    }
}

fn has_parts(shape: &Shape) -> bool {
    !matches!(shape.structure, Structure::Opaque | Structure::Text(_) | Structure::Numbers { .. })
}

/// Moves past one value, and gives its node if its parts do not fit in one leaf.
fn read_if_large(shape: &Shape, old: Option<View<'_>>, reader: &mut BitReader<'_>) -> DecodeResult<Option<Node>> {
    let start = Extent::read_by(reader);
    let may_be_large = shape.size.max > LEAF_BITS as u64;
    let Some(head) = (if may_be_large { shape.read_head(reader)? } else { None }) else {
        return pass(shape, reader).map(|()| None);
    };
    let mut reuse = old.and_then(|old| Reuse::new(shape, old, &head));
    head.enter(head.memory(), reader, |reader| {
        let head_end = Extent::read_by(reader);
        let children = read_parts(&head, reuse.as_mut(), reader)?;
        Ok((children.len() > 0).then(|| children.finish(Span::read_by(reader, start, head_end))))
    })
}

/// Gives no children if the parts all fit in one leaf.
fn read_parts(head: &Head, mut reuse: Option<&mut Reuse<'_>>, reader: &mut BitReader<'_>) -> DecodeResult<Children> {
    let mut packer = Packer { children: Children::default(), leaf_start: Extent::read_by(reader) };
    let mut part = 0;
    while part < head.count {
        let start = Extent::read_by(reader);
        let old = match reuse.as_mut().and_then(|reuse| reuse.find(part, reader)) {
            Some(Found::Same { node, parts }) => {
                packer.end_leaf(part, start, reader);
                let Extent { bits, exports, memory } = node.extent();
                reader.skip_known(bits, exports, memory);
                packer.push(node.clone(), parts, reader);
                part += parts;
                continue;
            }
            Some(Found::Changed(old)) => Some(old.view()),
            None => None,
        };
        match read_if_large(head.shape(part), old, reader).map_err(|error| head.locate(part, error))? {
            Some(node) => {
                packer.end_leaf(part, start, reader);
                packer.push(node, 1, reader);
            }
            None if packer.has_room(part + 1, reader) => {}
            None => packer.end_leaf(part, start, reader),
        }
        part += 1;
    }
    if packer.children.len() > 0 {
        packer.end_leaf(part, Extent::read_by(reader), reader);
    }
    Ok(packer.children)
}

/// Cuts what a reader has passed into leaves. Nothing is copied until a leaf is full.
struct Packer {
    children: Children,
    /// Where the parts that are not yet among the children begin.
    leaf_start: Extent,
}

impl Packer {
    /// Whether one leaf holds all that is not yet among the children, which goes up to `end_part`.
    #[inline]
    fn has_room(&self, end_part: usize, reader: &BitReader<'_>) -> bool {
        fits_in_leaf(end_part - self.children.len(), Extent::read_by(reader).minus(self.leaf_start))
    }

    fn end_leaf(&mut self, end_part: usize, end: Extent, reader: &BitReader<'_>) {
        let parts = end_part - self.children.len();
        if parts > 0 {
            self.children.push(Node::leaf(Span::read_by(reader, self.leaf_start, end)), parts);
        }
        self.leaf_start = end;
    }

    /// Appends the node that the reader has just passed.
    fn push(&mut self, node: Node, parts: usize, reader: &BitReader<'_>) {
        self.children.push(node, parts);
        self.leaf_start = Extent::read_by(reader);
    }
}
