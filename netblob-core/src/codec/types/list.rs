//! Sequences: a length, then the elements.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::collections::{BinaryHeap, LinkedList, VecDeque};
use alloc::rc::Rc;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;

use super::pointer::swap_shared;
use super::reach::Container;
use crate::codec::length::{Length, memory};
use crate::codec::{
    DecodeResult, EncodeResult, Params, PassedOn, Plain, Size, Structure, Wire, encode_item, first_problem,
    round_by_copy, shape_of,
};
use crate::object::{Encoded, Items, Kind};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure, Scratch};

/// Updates `DeltaCodec`'s items, one per element. Equal elements keep their items.
pub(super) fn to_items<'a, K, L, T: Wire<K, L> + 'a>(
    len: usize,
    elements: impl Iterator<Item = &'a T>,
    items: &mut Items,
    scratch: &mut Scratch,
) -> EncodeResult {
    let old = items.as_slice();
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
        *items = new.into_iter().collect();
    }
    Ok(())
}

pub(super) fn from_items<K, L, T: Wire<K, L>>(items: &[Encoded]) -> DecodeResult<Vec<T>> {
    items.iter().map(|item| T::read_wire(&mut item.reader())).collect()
}

/// The ways into a sequence.
trait Sequence<T>: Sized {
    /// The most elements that the type itself can hold.
    const CAPACITY: Option<usize> = None;

    /// It is never given more than its capacity.
    fn from_vec(elements: Vec<T>) -> Self;

    /// The elements in the order in which they are sent, in as few slices as they lie in.
    fn slices<'a>(&'a self) -> impl Iterator<Item = &'a [T]>
    where
        T: 'a;

    /// `None` if the elements are shared, or their values decide their order.
    fn elements_mut<'a>(&'a mut self) -> Option<impl Iterator<Item = &'a mut T>>
    where
        T: 'a;
}

fn write<K, L: Params, T: Wire<K>, S: Sequence<T>>(list: &S, len: usize, writer: &mut BitWriter<'_>) -> EncodeResult {
    const { length::<L, T, S>() }.write(len, writer)?;
    writer.nested(memory::<T>(len), |writer| list.slices().try_for_each(|slice| T::put_wire_slice(slice, writer)))
}

fn read<K, L: Params, T: Wire<K>, S: Sequence<T>>(reader: &mut BitReader<'_>) -> DecodeResult<Vec<T>> {
    let len = const { length::<L, T, S>() }.read(T::WIRE_SIZE.min, reader)?;
    reader.nested(memory::<T>(len), |reader| T::take_wire_vec(len, reader))
}

macro_rules! list {
    (
        $name:literal [$($generics:tt)*] $list:ty $(, capacity = $capacity:expr)?;
        |$this:ident| $slices:expr, $elements_mut:expr, $from_vec:expr
    ) => {
        impl<$($generics)*> Sequence<T> for $list {
            $(const CAPACITY: Option<usize> = Some($capacity);)?

            #[inline]
            fn from_vec(elements: Vec<T>) -> Self {
                $from_vec(elements)
            }

            #[inline]
            fn slices<'a>(&'a self) -> impl Iterator<Item = &'a [T]>
            where
                T: 'a,
            {
                let $this = self;
                $slices.into_iter()
            }

            fn elements_mut<'a>(&'a mut self) -> Option<impl Iterator<Item = &'a mut T>>
            where
                T: 'a,
            {
                let $this = self;
                $elements_mut
            }
        }

        impl<$($generics)*> Container for $list {
            type Item = T;
        }

        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L: Params, $($generics)*> Wire<K, L> for $list
        where
            T: Wire<K::Inner>,
        {
            const WIRE_ID: u64 = mix(hash_name($name), &[T::WIRE_ID $(, $capacity as u64)?]);
            const WIRE_SIZE: Size = length::<L, T, Self>().size();
            const WIRE_PROBLEM: Option<Problem> = first_problem(&[length::<L, T, Self>().problem, T::WIRE_PROBLEM]);
            const WIRE_KIND: Kind =
                Kind::List { min_len: 0, max_len: length::<L, T, Self>().max, element: T::skip_wire };
            const WIRE_STRUCTURE: Structure = Structure::List {
                length: length::<L, T, Self>(),
                item: shape_of::<K::Inner, Plain, T>,
                item_memory: memory::<T>(1),
                is_keyed: false,
            };

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                write::<K::Inner, L, T, Self>(self, self.len(), encoder.writer())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(Sequence::from_vec(read::<K::Inner, L, T, Self>(decoder.reader())?))
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                length::<L, T, Self>().describe("list", T::describe_wire(walk))
            }

            fn swap_wire(&mut self, other: &mut Self) {
                // With another length, nothing says which elements are the same ones.
                if self.len() != other.len() {
                    return mem::swap(self, other);
                }
                if let (Some(own), Some(other)) = (self.elements_mut(), other.elements_mut()) {
                    return own.zip(other).for_each(|(own, other)| own.swap_wire(other));
                }
                swap_shared::<K, L, Self>(self, other);
            }

            fn round_wire(&mut self) {
                if let Some(elements) = self.elements_mut() {
                    return elements.for_each(T::round_wire);
                }
                round_by_copy::<K, L, Self>(self);
            }

            fn saturates_wire(&self) -> bool {
                self.iter().any(T::saturates_wire)
            }

            fn to_wire_items(&self, items: &mut Items, scratch: &mut Scratch) -> EncodeResult {
                length::<L, T, Self>().allow(self.len())?;
                to_items::<K::Inner, Plain, T>(self.len(), self.slices().flatten(), items, scratch)
            }

            fn from_wire_items(items: &[Encoded]) -> DecodeResult<Self> {
                from_items::<K::Inner, Plain, T>(items).map(Sequence::from_vec)
            }
        }
    };
}

const fn length<L: Params, T, S: Sequence<T>>() -> Length {
    Length::within::<L>(S::CAPACITY)
}

/// So that equal heaps give equal bits.
fn in_rising_order<T: Ord>(heap: &BinaryHeap<T>) -> impl Iterator<Item = &[T]> {
    let mut elements: Vec<_> = heap.iter().collect();
    elements.sort();
    elements.into_iter().map(core::slice::from_ref)
}

list!("Vec" [T] Vec<T>; |list| [&list[..]], Some(list.iter_mut()), Self::from);
list!("Box<[]>" [T] Box<[T]>; |list| [&list[..]], Some(list.iter_mut()), Self::from);
list!("Rc<[]>" [T] Rc<[T]>; |list| [&list[..]], Rc::get_mut(list).map(<[T]>::iter_mut), Self::from);
list!("Arc<[]>" [T] Arc<[T]>; |list| [&list[..]], Arc::get_mut(list).map(<[T]>::iter_mut), Self::from);
list!("Cow<[]>" [T: Clone] Cow<'_, [T]>; |list| [&list[..]], Some(list.to_mut().iter_mut()), Self::from);
list!("VecDeque" [T] VecDeque<T>; |list| <[_; 2]>::from(list.as_slices()), Some(list.iter_mut()), Self::from);
list!("LinkedList" [T] LinkedList<T>; |list| list.iter().map(core::slice::from_ref), Some(list.iter_mut()), Self::from_iter);
list!("BinaryHeap" [T: Ord] BinaryHeap<T>; |_heap| in_rising_order(_heap), None::<core::iter::Empty<_>>, Self::from);
#[cfg(feature = "smallvec")]
list!("SmallVec" [T, const N: usize] smallvec::SmallVec<[T; N]>; |list| [&list[..]], Some(list.iter_mut()), Self::from_iter);
#[cfg(feature = "arrayvec")]
list!(
    "ArrayVec" [T, const N: usize] arrayvec::ArrayVec<T, N>, capacity = N;
    |list| [&list[..]], Some(list.iter_mut()), Self::from_iter
);
