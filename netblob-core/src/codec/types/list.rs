//! Sequences: a length, then the elements.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::length::{Length, memory};
use super::wrappers::round_by_copy;
use crate::codec::{DecodeResult, EncodeResult, Params, PassedOn, Plain, Size, Wire, encode_item, first_problem};
use crate::object::{Encoded, Kind, Shared};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure, Scratch};

/// Updates a cell that has one item per element. Equal elements keep their items.
pub(super) fn to_cell<'a, K, L, T: Wire<K, L> + 'a>(
    elements: impl ExactSizeIterator<Item = &'a T>,
    cell: &mut Shared,
    scratch: &mut Scratch,
) -> EncodeResult {
    let (old, len) = (cell.items(), elements.len());
    // Nothing is allocated until the first difference.
    let mut new = (len != old.len()).then(|| Vec::with_capacity(len));
    for (index, element) in elements.enumerate() {
        encode_item(element, scratch)?;
        match (old.get(index).filter(|item| item.compare(scratch).is_eq()), &mut new) {
            (Some(_), None) => {}
            (Some(kept), Some(new)) => new.push(kept.clone()),
            (None, new) => {
                new.get_or_insert_with(|| old[..index].to_vec()).push(Encoded::from_scratch(scratch));
            }
        }
    }
    if let Some(new) = new {
        *cell = new.into_iter().collect();
    }
    Ok(())
}

pub(super) fn from_cell<K, L, T: Wire<K, L>>(cell: &Shared) -> DecodeResult<Vec<T>> {
    cell.items().iter().map(|item| T::read_wire(&mut item.reader())).collect()
}

fn write<K, L: Params, T: Wire<K>>((front, back): (&[T], &[T]), writer: &mut BitWriter<'_>) -> EncodeResult {
    let len = front.len() + back.len();
    const { Length::of::<L>() }.write(len, writer)?;
    writer.nested(memory::<T>(len), |writer| {
        [front, back].into_iter().try_for_each(|part| T::put_wire_slice(part, writer))
    })
}

fn read<K, L: Params, T: Wire<K>>(reader: &mut BitReader<'_>) -> DecodeResult<Vec<T>> {
    let len = const { Length::of::<L>() }.read(T::WIRE_SIZE.min, reader)?;
    reader.nested(memory::<T>(len), |reader| T::take_wire_vec(len, reader))
}

/// The ways into a sequence.
trait Sequence<T> {
    fn halves(&self) -> (&[T], &[T]);
    /// `None` if the elements are shared.
    fn elements_mut(&mut self) -> Option<&mut [T]>;
}

macro_rules! lists {
    ($($name:literal: $list:ty, |$this:ident| $halves:expr, $elements_mut:expr;)*) => {$(
        impl<T> Sequence<T> for $list {
            fn halves(&self) -> (&[T], &[T]) {
                let $this = self;
                $halves
            }

            fn elements_mut(&mut self) -> Option<&mut [T]> {
                let $this = self;
                $elements_mut
            }
        }

        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L: Params, T: Wire<K>> Wire<K, L> for $list {
            const WIRE_ID: u64 = mix(hash_name($name), &[T::WIRE_ID]);
            const WIRE_SIZE: Size = Length::of::<L>().size();
            const WIRE_PROBLEM: Option<Problem> =
                first_problem(&[Length::of::<L>().problem, T::WIRE_PROBLEM]);
            const WIRE_KIND: Kind =
                Kind::List { min_len: 0, max_len: Length::of::<L>().max, element: T::skip_wire };

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                write::<K, L, T>(self.halves(), encoder.writer())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(read::<K, L, T>(decoder.reader())?.into())
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                Length::of::<L>().describe("list", T::describe_wire(walk))
            }

            fn round_wire(&mut self) {
                match self.elements_mut() {
                    Some(elements) => elements.iter_mut().for_each(T::round_wire),
                    None => round_by_copy::<K, L, Self>(self),
                }
            }

            fn saturates_wire(&self) -> bool {
                self.iter().any(T::saturates_wire)
            }

            fn to_wire_cell(&self, cell: &mut Shared, scratch: &mut Scratch) -> EncodeResult {
                const { Length::of::<L>() }.allow(self.len())?;
                to_cell::<K, Plain, T>(self.iter(), cell, scratch)
            }

            fn from_wire_cell(cell: &Shared) -> DecodeResult<Self> {
                from_cell::<K, Plain, T>(cell).map(Self::from)
            }
        }
    )*};
}

lists! {
    "Vec": Vec<T>, |list| (list, &[]), Some(list);
    "VecDeque": VecDeque<T>, |list| list.as_slices(), Some(list.make_contiguous());
    "Box<[]>": Box<[T]>, |list| (list, &[]), Some(list);
    "Arc<[]>": Arc<[T]>, |list| (list, &[]), Arc::get_mut(list);
}
