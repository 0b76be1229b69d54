//! A layout with its nesting resolved, for code that does not know the object's type.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::Range;

use super::Walk;
use super::layout::{Condition, Content, Layout, Notify, count_handles};
use crate::codec::Shape;
use crate::object::{Kind, Shared, State, StateRef};

/// Every field of an object type, indexed by its handle.
#[derive(Clone, Debug)]
pub(crate) struct FieldList {
    pub(crate) fields: Vec<PlanField>,
    words: usize,
    shared: usize,
}

/// One field of an object type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanField {
    /// Its name, dotted if it is in a flattened struct.
    pub name: String,
    /// `Type.field`, for errors.
    pub site: &'static str,
    /// Who gets it.
    pub condition: Condition,
    /// When it is reported.
    pub notify: Notify,
    /// Whether it is blended between ticks.
    pub interpolate: bool,
    /// Whether it is a press, in an input.
    pub once: bool,
    /// Whether it is the exact form of the field before it.
    pub is_exact: bool,
    /// Whether it may hold references or names.
    pub has_exports: bool,
    /// The handle of the field that is its change per second.
    pub rate: Option<usize>,
    /// Where it is in a state.
    pub place: Place,
    /// What it is there.
    pub kind: Kind,
    pub(crate) shape: &'static Shape,
    /// The greatest size of its encoding, if there is one.
    pub max_bits: Option<u64>,
    /// The schema hash of its encoding.
    pub hash: u64,
}

/// Where a field is in a [`State`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// These words.
    Words(Range<usize>),
    /// This shared cell.
    Shared(usize),
}

impl Place {
    /// Whether two states differ in this field.
    #[inline]
    pub fn differs(&self, a: &State, b: &State) -> bool {
        match self {
            // Faster than a call to `memcmp` for the few words that a field has.
            Self::Words(range) => a.words[range.clone()].iter().zip(&b.words[range.clone()]).any(|(a, b)| a != b),
            Self::Shared(index) => a.shared[*index] != b.shared[*index],
        }
    }

    /// Copies this field from one state to another.
    #[inline]
    pub fn copy(&self, to: &mut State, from: StateRef<'_>) {
        match self {
            Self::Words(range) => to.words[range.clone()].copy_from_slice(&from.words[range.clone()]),
            Self::Shared(index) => to.shared[*index] = from.shared[*index].clone(),
        }
    }
}

impl FieldList {
    pub(crate) fn new(layout: &'static Layout) -> Self {
        let mut list = Self { fields: Vec::new(), words: 0, shared: 0 };
        list.add(layout, "");
        list
    }

    fn add(&mut self, layout: &Layout, prefix: &str) {
        let first = self.fields.len();
        for entry in layout.entries {
            let name = format!("{prefix}{}", entry.name(layout));
            let (kind, shape) = match entry.content {
                Content::Field(kind, shape) => (kind, shape()),
                Content::Flattened(nested) => {
                    self.add(nested, &format!("{name}."));
                    continue;
                }
            };
            let summary = (shape.describe)(&mut Walk::default());
            let place = self.allocate(kind);
            self.fields.push(PlanField {
                name,
                site: entry.site,
                condition: entry.condition,
                notify: entry.notify,
                interpolate: entry.interpolate,
                once: entry.once,
                is_exact: entry.is_exact,
                has_exports: summary.has_exports,
                rate: entry.rate.map(|index| first + count_handles(&layout.entries[..index])),
                place,
                kind,
                shape,
                max_bits: summary.max_bits,
                hash: summary.hash,
            });
        }
    }

    fn allocate(&mut self, kind: Kind) -> Place {
        if kind.words() == 0 {
            self.shared += 1;
            return Place::Shared(self.shared - 1);
        }
        self.words += kind.words();
        Place::Words(self.words - kind.words()..self.words)
    }

    pub(crate) fn blank(&self) -> State {
        State { words: vec![0; self.words], shared: vec![Shared::default(); self.shared] }
    }
}
