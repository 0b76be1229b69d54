//! What is learnt by walking a type once: its schema hash, its greatest size, its exports.

use alloc::vec::Vec;

use super::{FieldOrder, hash_name, mix};

/// The outline of an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub(crate) hash: u64,
    /// `None` if there is no bound that a `u64` holds.
    pub(crate) max_bits: Option<u64>,
    pub(crate) has_exports: bool,
}

/// Summarizes one type.
pub type Describe = fn(&mut Walk) -> Summary;

impl Summary {
    /// An encoding without parts, told apart by `tag` and `parameters`.
    pub(crate) fn leaf(tag: &str, parameters: &[u64], max_bits: u64) -> Self {
        Self { hash: mix(hash_name(tag), parameters), max_bits: Some(max_bits), has_exports: false }
    }

    /// This, followed by `count` times `next`.
    pub(crate) fn then(self, next: Self, count: u64) -> Self {
        let max_bits = || self.max_bits?.checked_add(next.max_bits?.checked_mul(count)?);
        Self {
            hash: mix(self.hash, &[next.hash]),
            max_bits: max_bits(),
            has_exports: self.has_exports || next.has_exports,
        }
    }
}

/// One pass over a type and all that is nested in it.
#[derive(Debug, Default)]
pub struct Walk {
    /// The derived types that are being summarized, outermost first.
    open: Vec<&'static str>,
    /// The names of the derived types that were entered, if they are wanted.
    field_orders: Option<Vec<FieldOrder>>,
}

impl Walk {
    /// A walk that also collects [`field_orders`](Self::field_orders).
    pub(super) fn with_field_orders() -> Self {
        Self { field_orders: Some(Vec::new()), ..Self::default() }
    }

    pub(crate) fn field_orders(&mut self) -> Option<&mut Vec<FieldOrder>> {
        self.field_orders.as_mut()
    }

    /// Summarizes a derived type by `describe`, unless the walk is already inside it. `type_name` is the compiler's,
    /// which only recognizes the type and is never hashed.
    pub(crate) fn derived(&mut self, type_name: &'static str, describe: Describe) -> Summary {
        if let Some(levels) = self.open.iter().rev().position(|&outer| outer == type_name) {
            return Summary { max_bits: None, ..Summary::leaf("recursion", &[levels as u64], 0) };
        }
        self.open.push(type_name);
        let summary = describe(self);
        self.open.pop();
        summary
    }

    /// Fields, one after another.
    pub(crate) fn fields(&mut self, fields: impl Iterator<Item = Describe>) -> Summary {
        let empty = Summary::leaf("fields", &[], 0);
        fields.fold(empty, |summary, field| summary.then(field(self), 1))
    }

    /// A tag, then the fields of one variant. Each variant comes with its discriminant.
    pub(crate) fn variants(
        &mut self,
        variants: impl ExactSizeIterator<Item = (Option<i128>, impl Iterator<Item = Describe>)>,
    ) -> Summary {
        let tag_bits = u64::from(crate::stream::bits_for(variants.len().saturating_sub(1) as u64));
        let mut summary = Summary::leaf("variants", &[], 0);
        let mut discriminant = 0;
        for (explicit, fields) in variants {
            discriminant = explicit.map_or(discriminant, |value| value as u64);
            let variant = self.fields(fields);
            summary = Summary {
                hash: mix(summary.hash, &[discriminant, variant.hash]),
                max_bits: summary.max_bits.zip(variant.max_bits).map(|(a, b)| a.max(b)),
                has_exports: summary.has_exports || variant.has_exports,
            };
            discriminant = discriminant.wrapping_add(1);
        }
        Summary { max_bits: summary.max_bits.and_then(|bits| bits.checked_add(tag_bits)), ..summary }
    }
}
