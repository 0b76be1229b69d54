//! Stands between a type and its deserializer, and holds input from anyone to the limits of depth and memory.
//!
//! Each item of a sequence or a map counts as its size. serde does not show boxes, but a value that is larger than the
//! place which it is read for must be in one, and counts too.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::limits::{Limits, Nesting};

/// A collection may reserve room for as many items as it is told will come, which the budget has not yet counted.
const MAX_SIZE_HINT: usize = 16;

/// Any of the parties to deserializing, which hands the limits on to the next.
pub(super) struct Limited<'a, T> {
    inner: T,
    limits: &'a Limits,
    /// The size of the place that the value is read for, which has been counted.
    place: usize,
    /// Whether the parts that it gives are the items of a collection, rather than fields in that place.
    has_items: bool,
}

impl<'a, T> Limited<'a, T> {
    pub(super) fn new(inner: T, limits: &'a Limits, place: usize) -> Self {
        Self { inner, limits, place, has_items: false }
    }

    fn wrap<U>(&self, inner: U) -> Limited<'a, U> {
        Limited { inner, limits: self.limits, place: self.place, has_items: self.has_items }
    }

    /// Wraps the seed of one part.
    fn part<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Limited<'a, S> {
        Limited::new(seed, self.limits, size_of::<S::Value>())
    }

    /// Counts a part that was read, if it is an item. Empty ones still cost time.
    fn count<V, E: Error>(&self, part: Option<V>) -> Result<Option<V>, E> {
        if self.has_items && part.is_some() {
            self.limits.charge(size_of::<V>().max(1)).map_err(E::custom)?;
        }
        Ok(part)
    }

    /// Wraps the visitor of a value, and counts that if it is in a box.
    fn visitor<'de, V: Visitor<'de>, E: Error>(&self, visitor: V, has_items: bool) -> Result<Limited<'a, V>, E> {
        let size = size_of::<V::Value>();
        if size > self.place {
            self.limits.charge(size).map_err(E::custom)?;
        }
        Ok(Limited { inner: visitor, limits: self.limits, place: size, has_items })
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Limited<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let deserializer = self.wrap(deserializer);
        self.inner.deserialize(deserializer)
    }
}

type Name = &'static str;
type Names = &'static [&'static str];

macro_rules! forward {
    ($has_items:literal: $($method:ident($($argument:ident: $ty:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $ty,)* visitor: V) -> Result<V::Value, D::Error> {
            let visitor = self.visitor(visitor, $has_items)?;
            self.inner.$method($($argument,)* visitor)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Limited<'_, D> {
    type Error = D::Error;

    forward! { true: deserialize_seq() deserialize_map() deserialize_any() deserialize_ignored_any() }

    forward! { false:
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf() deserialize_identifier()
        deserialize_option() deserialize_unit() deserialize_unit_struct(name: Name)
        deserialize_newtype_struct(name: Name) deserialize_tuple(len: usize)
        deserialize_tuple_struct(name: Name, len: usize) deserialize_struct(name: Name, fields: Names)
        deserialize_enum(name: Name, variants: Names)
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! visit {
    ($($method:ident($($value:ident: $ty:ty)?))*) => {$(
        fn $method<E: Error>(self $(, $value: $ty)?) -> Result<V::Value, E> {
            self.inner.$method($($value)?)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Limited<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    visit! {
        visit_bool(value: bool) visit_char(value: char) visit_f32(value: f32) visit_f64(value: f64)
        visit_i8(value: i8) visit_i16(value: i16) visit_i32(value: i32) visit_i64(value: i64) visit_i128(value: i128)
        visit_u8(value: u8) visit_u16(value: u16) visit_u32(value: u32) visit_u64(value: u64) visit_u128(value: u128)
        visit_str(value: &str) visit_borrowed_str(value: &'de str) visit_string(value: String)
        visit_bytes(value: &[u8]) visit_borrowed_bytes(value: &'de [u8]) visit_byte_buf(value: Vec<u8>)
        visit_none() visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let _entered = self.limits.enter(Nesting::Level).map_err(D::Error::custom)?;
        let deserializer = self.wrap(deserializer);
        self.inner.visit_some(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let _entered = self.limits.enter(Nesting::Record).map_err(D::Error::custom)?;
        let deserializer = self.wrap(deserializer);
        self.inner.visit_newtype_struct(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<V::Value, A::Error> {
        let nesting = if self.has_items { Nesting::Level } else { Nesting::Record };
        let _entered = self.limits.enter(nesting).map_err(A::Error::custom)?;
        let parts = self.wrap(parts);
        self.inner.visit_seq(parts)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<V::Value, A::Error> {
        let _entered = self.limits.enter(Nesting::Level).map_err(A::Error::custom)?;
        let entries = self.wrap(entries);
        self.inner.visit_map(entries)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, variants: A) -> Result<V::Value, A::Error> {
        let variants = self.wrap(variants);
        self.inner.visit_enum(variants)
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Limited<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let element = self.inner.next_element_seed(self.part(seed))?;
        self.count(element)
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint().filter(|&len| len <= MAX_SIZE_HINT)
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Limited<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.inner.next_key_seed(self.part(seed))?;
        self.count(key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.limits.charge(size_of::<S::Value>()).map_err(A::Error::custom)?;
        self.inner.next_value_seed(self.part(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint().filter(|&len| len <= MAX_SIZE_HINT)
    }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Limited<'a, A> {
    type Error = A::Error;
    type Variant = Limited<'a, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let seed = self.part(seed);
        let (tag, variant) = self.inner.variant_seed(seed)?;
        Ok((tag, Limited::new(variant, self.limits, self.place)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Limited<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        let _entered = self.limits.enter(Nesting::Level).map_err(A::Error::custom)?;
        let seed = self.part(seed);
        self.inner.newtype_variant_seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        let _entered = self.limits.enter(Nesting::Level).map_err(A::Error::custom)?;
        let visitor = self.wrap(visitor);
        self.inner.tuple_variant(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, A::Error> {
        let _entered = self.limits.enter(Nesting::Level).map_err(A::Error::custom)?;
        let visitor = self.wrap(visitor);
        self.inner.struct_variant(fields, visitor)
    }
}
