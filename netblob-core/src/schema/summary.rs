//! What is learnt by walking a type once: its schema hash, its greatest size, its exports.

use alloc::vec::Vec;

use super::{hash_name, mix};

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
    /// What each derived type passed to [`derived`](Self::derived), in the order in which they were entered.
    names: Vec<&'static str>,
}

impl Walk {
    /// Summarizes the derived type `T` by `describe`, unless the walk is already inside it.
    ///
    /// `names` has a line for each [`FieldOrder`](super::FieldOrder): its site, then its names, parted by spaces.
    pub fn derived<T>(&mut self, names: &'static str, describe: Describe) -> Summary {
        // The compiler's name only recognizes the type; it is never hashed.
        self.enter(core::any::type_name::<T>(), names, describe)
    }

    fn enter(&mut self, key: &'static str, names: &'static str, describe: Describe) -> Summary {
        if let Some(levels) = self.open.iter().rev().position(|&outer| outer == key) {
            return Summary { max_bits: None, ..Summary::leaf("recursion", &[levels as u64], 0) };
        }
        self.names.push(names);
        self.open.push(key);
        let summary = describe(self);
        self.open.pop();
        summary
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.iter().copied()
    }

    /// Fields, one after another.
    pub fn fields(&mut self, fields: &[Describe]) -> Summary {
        let empty = Summary::leaf("fields", &[], 0);
        fields.iter().fold(empty, |summary, field| summary.then(field(self), 1))
    }

    /// A tag, then the fields of one variant. Each variant comes with its discriminant.
    pub fn variants(&mut self, variants: &[(Option<i128>, &[Describe])]) -> Summary {
        let tag_bits = u64::from(crate::stream::bits_for(variants.len().saturating_sub(1) as u64));
        let mut summary = Summary::leaf("variants", &[], 0);
        let mut discriminant = 0;
        for &(explicit, fields) in variants {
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
