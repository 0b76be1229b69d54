//! Maps and sets: a length, then the entries. A set is a map to `()`.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
#[cfg(feature = "std")]
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;
#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet};

use super::length::{Length, memory};
use crate::codec::{DecodeResult, EncodeResult, Params, PassedOn, Plain, Size, Wire, encode_item, first_problem};
use crate::error::{DecodeErrorKind, EncodeError};
use crate::object::{Encoded, Kind, Shared};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure, Scratch};

/// The logic of every map, whose keys `A` are encoded by `KA` and values `B` by `KB`.
struct Entries<KA, KB, L, A, B>(PhantomData<(KA, KB, L, A, B)>);

impl<KA, KB, L: Params, A: Wire<KA>, B: Wire<KB>> Entries<KA, KB, L, A, B> {
    const LENGTH: Length = Length::of::<L>();
    const PROBLEM: Option<Problem> = first_problem(&[Self::LENGTH.problem, A::WIRE_PROBLEM, B::WIRE_PROBLEM]);
    const KIND: Kind = Kind::Map { max_len: Self::LENGTH.max, key: A::skip_wire, value: B::skip_wire };

    fn describe(walk: &mut Walk) -> Summary {
        Self::LENGTH.describe("map", walk.fields(&[A::describe_wire, B::describe_wire]))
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
                // References to two hidden objects arrive equal, through no fault of the sender.
                let may_collide = reader.imported().len() > imported;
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

    /// Updates a cell that has two items per entry. Equal keys and values keep their items.
    fn to_cell<'a>(
        entries: impl ExactSizeIterator<Item = (&'a A, &'a B)> + Clone,
        cell: &mut Shared,
        scratch: &mut Scratch,
    ) -> EncodeResult
    where
        A: 'a,
        B: 'a,
    {
        Self::LENGTH.allow(entries.len())?;
        let (old, _) = cell.items().as_chunks();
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
        *cell = new.into_flattened().into_iter().collect();
        Ok(())
    }

    fn from_cell(cell: &Shared, mut insert: impl FnMut(A, B) -> bool) -> DecodeResult<()> {
        for [key, value] in cell.items().as_chunks().0 {
            insert(A::read_wire(&mut key.reader())?, B::read_wire(&mut value.reader())?);
        }
        Ok(())
    }
}

macro_rules! keyed {
    (
        $name:ident[$($argument:ident),+] [$($generics:tt)*] for $keyed:ty as $entries:ty,
        $write:ident, |$this:ident| $iter:expr, $insert:expr, { $($hooks:item)* }
    ) => {
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L: Params, $($generics)*> Wire<K, L> for $keyed {
            const WIRE_ID: u64 = mix(hash_name(stringify!($name)), &[$($argument::WIRE_ID),+]);
            const WIRE_SIZE: Size = Length::of::<L>().size();
            const WIRE_PROBLEM: Option<Problem> = <$entries>::PROBLEM;
            const WIRE_KIND: Kind = <$entries>::KIND;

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
                <$entries>::describe(walk)
            }

            fn to_wire_cell(&self, cell: &mut Shared, scratch: &mut Scratch) -> EncodeResult {
                let $this = self;
                <$entries>::to_cell($iter, cell, scratch)
            }

            fn from_wire_cell(cell: &Shared) -> DecodeResult<Self> {
                let mut $this = Self::default();
                <$entries>::from_cell(cell, $insert)?;
                Ok($this)
            }

            $($hooks)*
        }
    };
}

macro_rules! map_and_set {
    ($map:ident, $set:ident, $write:ident, [$($key_bounds:tt)*] $(, $hasher:ident)?) => {
        keyed! {
            $map[A, B] [A: Wire + $($key_bounds)*, B: Wire<K> $(, $hasher: BuildHasher + Default)?]
            for $map<A, B $(, $hasher)?> as Entries<Plain, K, L, A, B>,
            $write, |map| map.iter(), |key, value| map.insert(key, value).is_none(), {
                fn round_wire(&mut self) {
                    self.values_mut().for_each(B::round_wire);
                }

                fn saturates_wire(&self) -> bool {
                    self.values().any(B::saturates_wire)
                }
            }
        }

        keyed! {
            $set[A] [A: Wire<K> + $($key_bounds)* $(, $hasher: BuildHasher + Default)?]
            for $set<A $(, $hasher)?> as Entries<K, Plain, L, A, ()>,
            $write, |set| set.iter().map(|key| (key, &())), |key, ()| set.insert(key), {}
        }
    };
}

map_and_set!(BTreeMap, BTreeSet, write, [Ord]);
#[cfg(feature = "std")]
map_and_set!(HashMap, HashSet, write_sorted, [Eq + Hash], S);
