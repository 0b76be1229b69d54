//! The table that `#[derive(Replicated)]` makes of a struct's fields.

use core::ops::Range;

use crate::codec::ShapeRef;
use crate::ids::Audience;
use crate::object::Kind;

/// Who gets a field, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Condition {
    /// Everyone who sees the object.
    Always,
    /// Only the object's owner.
    OwnerOnly,
    /// Everyone but the owner.
    SkipOwner,
    /// Everyone, once, when the object appears.
    InitialOnly,
    /// Everyone when the object appears; later changes go only to the owner.
    InitialOrOwner,
    /// Only the members of this audience of the object.
    Audience(Audience),
}

/// When a field that arrives is reported to the client's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notify {
    /// Never.
    Never,
    /// When it differs from the game's own copy.
    OnChange,
    /// On every receipt.
    Always,
}

/// The command table of a replicated struct: how each field is sent, and to whom.
#[derive(Debug)]
pub struct Layout {
    pub(super) name: &'static str,
    pub(super) entries: &'static [Entry],
    pub(super) handles: usize,
}

/// One field of a struct, as it was declared.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// `Type.field`.
    pub(super) site: &'static str,
    pub(super) content: Content,
    pub(super) condition: Condition,
    pub(super) notify: Notify,
    pub(super) interpolate: bool,
    pub(super) once: bool,
    /// It is the exact form of the entry before it.
    pub(super) is_exact: bool,
    /// The index of the entry that is this one's rate.
    pub(super) rate: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Content {
    Field(Kind, ShapeRef),
    Flattened(&'static Layout),
}

impl Layout {
    #[doc(hidden)]
    pub const fn new(name: &'static str, entries: &'static [Entry]) -> Self {
        Self { name, entries, handles: count_handles(entries) }
    }

    /// The name of the struct.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The number of fields that are sent, those of flattened structs included. A quantized field with `predict`
    /// counts twice, as its exact form is sent apart.
    pub const fn field_count(&self) -> usize {
        self.handles
    }

    /// The handles of the field at `path`, which goes on into flattened structs.
    pub(crate) const fn find(&self, path: &[&str]) -> Option<Range<usize>> {
        let [name, inner @ ..] = path else {
            return Some(0..self.handles);
        };
        let mut index = 0;
        while index < self.entries.len() && !self.entries[index].is_named(self.name, name) {
            index += 1;
        }
        let (before, [entry, later @ ..]) = self.entries.split_at(index) else {
            return None;
        };
        let within = match (entry.content, inner) {
            (Content::Flattened(layout), _) => layout.find(inner),
            (Content::Field(..), []) if matches!(later, [Entry { is_exact: true, .. }, ..]) => Some(0..2),
            (Content::Field(..), []) => Some(0..1),
            (Content::Field(..), _) => None,
        };
        let (first, Some(within)) = (count_handles(before), within) else {
            return None;
        };
        Some(first + within.start..first + within.end)
    }
}

pub(super) const fn count_handles(mut entries: &[Entry]) -> usize {
    let mut count = 0;
    while let [entry, rest @ ..] = entries {
        count += match entry.content {
            Content::Field(..) => 1,
            Content::Flattened(layout) => layout.handles,
        };
        entries = rest;
    }
    count
}

impl Entry {
    const fn new(site: &'static str, content: Content) -> Self {
        let (condition, notify) = (Condition::Always, Notify::Never);
        Self { site, content, condition, notify, interpolate: false, once: false, is_exact: false, rate: None }
    }

    /// The field's name in `layout`, which is its struct's.
    pub(super) fn name(&self, layout: &Layout) -> &'static str {
        &self.site[layout.name.len() + 1..]
    }

    const fn is_named(&self, type_name: &str, name: &str) -> bool {
        let mut own = self.site.as_bytes().split_at(type_name.len() + 1).1;
        let ([b'r', b'#', wanted @ ..] | wanted) = name.as_bytes();
        let mut wanted = wanted;
        while let ([a, own_rest @ ..], [b, wanted_rest @ ..]) = (own, wanted)
            && *a == *b
        {
            (own, wanted) = (own_rest, wanted_rest);
        }
        own.is_empty() && wanted.is_empty()
    }

    /// A field with a handle of its own.
    pub(crate) const fn field(kind: Kind, shape: ShapeRef) -> Self {
        Self::new("", Content::Field(kind, shape))
    }

    /// The entry for the field `Type.field`.
    pub const fn at(self, site: &'static str) -> Self {
        Self { site, ..self }
    }

    /// A struct whose fields each have a handle.
    pub const fn flattened(site: &'static str, layout: &'static Layout) -> Self {
        Self::new(site, Content::Flattened(layout))
    }

    /// Sets who gets the field.
    pub const fn condition(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    /// Sets when the field is reported.
    pub const fn notify(self, notify: Notify) -> Self {
        Self { notify, ..self }
    }

    /// Has the field blended between ticks.
    pub const fn interpolate(self) -> Self {
        Self { interpolate: true, ..self }
    }

    /// Makes the field a press, if its type is used as input.
    pub const fn once(self) -> Self {
        Self { once: true, ..self }
    }

    /// Makes it the exact form of the entry before it, for those who predict the object.
    pub(crate) const fn exact(self) -> Self {
        Self { is_exact: true, condition: Condition::Audience(Audience::PREDICTORS), ..self }
    }

    /// Names the entry that is this one's change per second.
    pub const fn rate(self, entry: usize) -> Self {
        Self { rate: Some(entry), ..self }
    }
}
