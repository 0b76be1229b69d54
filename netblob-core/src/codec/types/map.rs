//! Maps and sets: a length, then the entries. A set is a map to `()`.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
#[cfg(any(feature = "std", feature = "indexmap"))]
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;
use core::mem;
#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet};

#[cfg(feature = "indexmap")]
use indexmap::{IndexMap, IndexSet};

use super::reach::Container;
use crate::codec::length::{Length, memory};
use crate::codec::{
    DecodeResult, EncodeResult, Params, PassedOn, Plain, Size, Structure, Wire, encode_item, first_problem, shape_of,
};
use crate::error::{DecodeErrorKind, EncodeError};
use crate::object::{Encoded, Items, Kind};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure, Scratch};

/// A key and its value, each in an encoding of its own.
struct Entry<KA, KB, A, B>(A, B, PhantomData<(KA, KB)>);

#[diagnostic::do_not_recommend]
impl<KA, KB, A: Wire<KA>, B: Wire<KB>> Wire for Entry<KA, KB, A, B> {
    const WIRE_ID: u64 = mix(hash_name("tuple"), &[A::WIRE_ID, B::WIRE_ID]);
    const WIRE_STRUCTURE: Structure = Structure::Fields(&[A::WIRE_FIELD, B::WIRE_FIELD]);

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        self.0.put_wire(encoder)?;
        self.1.put_wire(encoder)
    }

    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        Ok(Self(A::take_wire(decoder)?, B::take_wire(decoder)?, PhantomData))
    }
}

/// The logic of every map, whose keys `A` are encoded by `KA` and values `B` by `KB`.
struct Entries<KA, KB, L, A, B>(PhantomData<(KA, KB, L, A, B)>);

impl<KA, KB, L: Params, A: Wire<KA>, B: Wire<KB>> Entries<KA, KB, L, A, B> {
    const LENGTH: Length = Length::of::<L>();
    const PROBLEM: Option<Problem> = first_problem(&[Self::LENGTH.problem, A::WIRE_PROBLEM, B::WIRE_PROBLEM]);
    const KIND: Kind = Kind::Map { max_len: Self::LENGTH.max, key: A::skip_wire, value: B::skip_wire };

    const STRUCTURE: Structure = Structure::List {
        length: Self::LENGTH,
        item: shape_of::<Plain, Plain, Entry<KA, KB, A, B>>,
        item_memory: memory::<(A, B)>(1),
        is_keyed: true,
    };

    fn describe(tag: &str, walk: &mut Walk) -> Summary {
        Self::LENGTH.describe(tag, <Entry<KA, KB, A, B> as Wire>::describe_wire(walk))
    }

    fn write<'a>(mut entries: impl ExactSizeIterator<Item = (&'a A, &'a B)>, writer: &mut BitWriter<'_>) -> EncodeResult
    where
        A: 'a,
        B: 'a,
    {
        Self::LENGTH.write(entries.len(), writer)?;
        writer.nested(memory::<(A, B)>(entries.len()), |writer| {
            entries.try_for_each(|(key, value)| {
                key.write_wire(writer)?;
                value.write_wire(writer)
            })
        })
    }

    /// Writes in the order of the encoded keys, so that equal hash maps give equal bits.
    #[cfg(feature = "std")]
    fn write_sorted<'a>(
        entries: impl ExactSizeIterator<Item = (&'a A, &'a B)>,
        writer: &mut BitWriter<'_>,
    ) -> EncodeResult
    where
        A: 'a,
        B: 'a,
    {
        Self::LENGTH.allow(entries.len())?;
        let mut scratch = Scratch::inline();
        let mut sorted = Vec::with_capacity(entries.len());
        for entry in entries {
            encode_item(entry.0, &mut scratch)?;
            sorted.push((Encoded::from_scratch(&scratch), entry));
        }
        sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Self::write(sorted.into_iter().map(|(_, entry)| entry), writer)
    }

    /// Hands each entry to `insert`, which says whether its key is new.
    fn read(reader: &mut BitReader<'_>, mut insert: impl FnMut(A, B) -> bool) -> DecodeResult<()> {
        let entry_bits = A::WIRE_SIZE.min.saturating_add(B::WIRE_SIZE.min);
        let len = Self::LENGTH.read(entry_bits, reader)?;
        reader.nested(memory::<(A, B)>(len), |reader| {
            for _ in 0..len {
                let imported = reader.imported().len();
                let key = A::read_wire(reader)?;
                // References to two hidden objects arrive equal, through no fault of the sender. In an object's state,
                // which edits by position have made, the last of equal keys counts.
                let may_collide = reader.imported().len() > imported || reader.is_trusted();
                if !insert(key, B::read_wire(reader)?) && !may_collide {
                    return Err(DecodeErrorKind::DuplicateKey.into());
                }
            }
            Ok(())
        })
    }

    /// The entry of `old` that has this key, which is left in `scratch`.
    fn find<'a>(
        old: &'a [[Encoded; 2]],
        key: &A,
        scratch: &mut Scratch,
    ) -> Result<Option<&'a [Encoded; 2]>, EncodeError> {
        encode_item(key, scratch)?;
        Ok(old.binary_search_by(|[key, _]| key.compare(scratch)).ok().map(|index| &old[index]))
    }

    /// Updates `DeltaCodec`'s items, two per entry, in the order of their keys. Equal keys and values keep their items.
    fn to_sorted_items<'a>(
        entries: impl ExactSizeIterator<Item = (&'a A, &'a B)> + Clone,
        items: &mut Items,
        scratch: &mut Scratch,
    ) -> EncodeResult
    where
        A: 'a,
        B: 'a,
    {
        Self::LENGTH.allow(entries.len())?;
        let (old, _) = items.as_slice().as_chunks();
        let mut unchanged = entries.len() == old.len();
        let mut rest = entries.clone();
        while unchanged && let Some((key, value)) = rest.next() {
            let found = Self::find(old, key, scratch)?;
            encode_item(value, scratch)?;
            unchanged = found.is_some_and(|[_, value]| value.compare(scratch).is_eq());
        }
        if unchanged {
            return Ok(());
        }
        let mut new = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            let found = Self::find(old, key, scratch)?;
            let key = found.map_or_else(|| Encoded::from_scratch(scratch), |[key, _]| key.clone());
            encode_item(value, scratch)?;
            let kept = found.map(|[_, value]| value).filter(|value| value.compare(scratch).is_eq());
            new.push([key, kept.cloned().unwrap_or_else(|| Encoded::from_scratch(scratch))]);
        }
        new.sort_unstable();
        *items = new.into_flattened().into_iter().collect();
        Ok(())
    }

    /// Replaces `DeltaCodec`'s items, two per entry, in the map's own order.
    #[cfg(feature = "indexmap")]
    fn to_items<'a>(
        entries: impl ExactSizeIterator<Item = (&'a A, &'a B)>,
        items: &mut Items,
        scratch: &mut Scratch,
    ) -> EncodeResult
    where
        A: 'a,
        B: 'a,
    {
        Self::LENGTH.allow(entries.len())?;
        let mut new = Vec::with_capacity(2 * entries.len());
        for (key, value) in entries {
            encode_item(key, scratch)?;
            new.push(Encoded::from_scratch(scratch));
            encode_item(value, scratch)?;
            new.push(Encoded::from_scratch(scratch));
        }
        *items = new.into_iter().collect();
        Ok(())
    }

    fn from_items(items: &[Encoded], mut insert: impl FnMut(A, B) -> bool) -> DecodeResult<()> {
        for [key, value] in items.as_chunks().0 {
            insert(A::read_wire(&mut key.reader())?, B::read_wire(&mut value.reader())?);
        }
        Ok(())
    }
}

macro_rules! keyed {
    (
        $name:ident[$($argument:ident),+] [$($generics:tt)*] for $keyed:ty as $entries:ty,
        $tag:literal, $write:ident, $to_items:ident, |$this:ident| $iter:expr, $insert:expr, { $($hooks:item)* }
    ) => {
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L: Params, $($generics)*> Wire<K, L> for $keyed {
            const WIRE_ID: u64 = mix(hash_name(stringify!($name)), &[$($argument::WIRE_ID),+]);
            const WIRE_SIZE: Size = Length::of::<L>().size();
            const WIRE_PROBLEM: Option<Problem> = <$entries>::PROBLEM;
            const WIRE_KIND: Kind = <$entries>::KIND;
            const WIRE_STRUCTURE: Structure = <$entries>::STRUCTURE;

            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                let $this = self;
                <$entries>::$write($iter, encoder.writer())
            }

            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                let mut $this = Self::default();
                <$entries>::read(decoder.reader(), $insert)?;
                Ok($this)
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                <$entries>::describe($tag, walk)
            }

            fn to_wire_items(&self, items: &mut Items, scratch: &mut Scratch) -> EncodeResult {
                let $this = self;
                <$entries>::$to_items($iter, items, scratch)
            }

            fn from_wire_items(items: &[Encoded]) -> DecodeResult<Self> {
                let mut $this = Self::default();
                <$entries>::from_items(items, $insert)?;
                Ok($this)
            }

            $($hooks)*
        }
    };
}

macro_rules! map_and_set {
    ($map:ident, $set:ident, $tag:literal, $write:ident, $to_items:ident, [$($key_bounds:tt)*] $(, $hasher:ident)?) => {
        keyed! {
            $map[A, B] [A: Wire + $($key_bounds)*, B: Wire<K::Inner> $(, $hasher: BuildHasher + Default)?]
            for $map<A, B $(, $hasher)?> as Entries<Plain, K::Inner, L, A, B>,
            $tag, $write, $to_items, |map| map.iter(), |key, value| map.insert(key, value).is_none(), {
                fn swap_wire(&mut self, other: &mut Self) {
                    // The maps change places, so the values that are to stay change places twice.
                    for (key, own) in self.iter_mut() {
                        if let Some(other) = other.get_mut(key) {
                            own.swap_wire(other);
                            mem::swap(own, other);
                        }
                    }
                    mem::swap(self, other);
                }

                fn round_wire(&mut self) {
                    self.values_mut().for_each(B::round_wire);
                }

                fn saturates_wire(&self) -> bool {
                    self.values().any(B::saturates_wire)
                }
            }
        }

        keyed! {
            $set[A] [A: Wire<K::Inner> + $($key_bounds)* $(, $hasher: BuildHasher + Default)?]
            for $set<A $(, $hasher)?> as Entries<K::Inner, Plain, L, A, ()>,
            $tag, $write, $to_items, |set| set.iter().map(|key| (key, &())), |key, ()| set.insert(key), {}
        }

        impl<A, B $(, $hasher)?> Container for $map<A, B $(, $hasher)?> {
            type Item = B;
        }

        impl<A $(, $hasher)?> Container for $set<A $(, $hasher)?> {
            type Item = A;
        }
    };
}

map_and_set!(BTreeMap, BTreeSet, "map", write, to_sorted_items, [Ord]);
#[cfg(feature = "std")]
map_and_set!(HashMap, HashSet, "map", write_sorted, to_sorted_items, [Eq + Hash], S);
#[cfg(feature = "indexmap")]
map_and_set!(IndexMap, IndexSet, "ordered map", write, to_items, [Eq + Hash], S);
