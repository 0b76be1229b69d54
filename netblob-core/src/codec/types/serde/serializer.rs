//! Passes a value on to a serializer, and stops before it is too deep for the stack.

use core::fmt::Display;

use serde::ser::{self, Error, Serialize, Serializer};

use super::limits::{Entered, Limits, Nesting};

/// A value or a serializer, which hands the limits on to all that is nested in it.
pub(super) struct Bounded<'a, T> {
    inner: T,
    limits: &'a Limits,
}

impl<'a, T> Bounded<'a, T> {
    pub(super) fn new(inner: T, limits: &'a Limits) -> Self {
        Self { inner, limits }
    }
}

/// The serializer of the parts of a struct, a variant or a collection.
pub(super) struct Compound<'a, C> {
    inner: C,
    limits: &'a Limits,
    _entered: Entered<'a>,
}

impl<T: Serialize + ?Sized> Serialize for Bounded<'_, &T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(Bounded::new(serializer, self.limits))
    }
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $ty:ty),*);)*) => {$(
        fn $method(self, $($argument: $ty),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($argument),*)
        }
    )*};
}

macro_rules! forward_with_value {
    ($($nesting:ident $method:ident($($argument:ident: $ty:ty),*);)*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($argument: $ty,)* value: &T) -> Result<S::Ok, S::Error> {
            let _entered = self.limits.enter(Nesting::$nesting).map_err(S::Error::custom)?;
            self.inner.$method($($argument,)* &Bounded::new(value, self.limits))
        }
    )*};
}

macro_rules! forward_compound {
    ($($nesting:ident $method:ident($($argument:ident: $ty:ty),*) -> $compound:ident;)*) => {$(
        type $compound = Compound<'a, S::$compound>;

        fn $method(self, $($argument: $ty),*) -> Result<Self::$compound, S::Error> {
            let _entered = self.limits.enter(Nesting::$nesting).map_err(S::Error::custom)?;
            Ok(Compound { inner: self.inner.$method($($argument),*)?, limits: self.limits, _entered })
        }
    )*};
}

type Name = &'static str;

impl<'a, S: Serializer> Serializer for Bounded<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    forward! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_f32(value: f32);
        serialize_f64(value: f64);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    forward_with_value! {
        Level serialize_some();
        Record serialize_newtype_struct(name: Name);
        Level serialize_newtype_variant(name: Name, index: u32, variant: Name);
    }

    forward_compound! {
        Level serialize_seq(len: Option<usize>) -> SerializeSeq;
        Level serialize_map(len: Option<usize>) -> SerializeMap;
        Record serialize_tuple(len: usize) -> SerializeTuple;
        Record serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        Record serialize_struct(name: Name, len: usize) -> SerializeStruct;
        Level serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant;
        Level serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant;
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.collect_str(value)
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! compounds {
    ($($compound:ident: $($method:ident($($key:ident)?)),+;)*) => {$(
        impl<C: ser::$compound> ser::$compound for Compound<'_, C> {
            type Ok = C::Ok;
            type Error = C::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), C::Error> {
                self.inner.$method($($key,)? &Bounded::new(value, self.limits))
            })+

            fn end(self) -> Result<C::Ok, C::Error> {
                self.inner.end()
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element();
    SerializeMap: serialize_key(), serialize_value();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeStruct: serialize_field(key);
    SerializeTupleVariant: serialize_field();
    SerializeStructVariant: serialize_field(key);
}
