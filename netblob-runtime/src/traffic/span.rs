//! The unit that figures and dumps are made of: some bits, and what they were spent on.

use netblob_core::internal::Kind;

use crate::registry::Registry;
use crate::show::Extent;

/// Who pays for bits. Types are given by their wire index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Payer {
    Object(usize),
    Blob(usize),
    /// Parts do not say what type their object has. Its bits move there once it is whole.
    Snapshots,
    Packets,
}

impl Payer {
    pub(super) fn name(self, registry: &Registry) -> &'static str {
        match self {
            Self::Object(kind) => registry.objects[kind].name,
            Self::Blob(index) => registry.blobs[index].name,
            Self::Snapshots => "(split objects)",
            Self::Packets => "(packets)",
        }
    }

    /// The name and kind of one of a type's fields.
    pub(super) fn field(self, handle: usize, registry: &Registry) -> Option<(&str, Kind)> {
        match self {
            Self::Object(kind) => registry.objects[kind].plan.fields().get(handle).map(|f| (f.name.as_str(), f.kind)),
            Self::Blob(index) => registry.blobs[index].fields.get(handle).map(|f| (f.name(), f.kind)),
            Self::Snapshots | Self::Packets => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Field(usize),
    /// A blob that has no fields to tell apart: an enum, or one with a hand-written codec.
    Value,
    Header,
    Mask,
    Motion,
    Exports,
    Despawn,
    Superseded,
    Resent,
    Parts,
    Handshake,
    Ack,
    Clock,
    Signal,
    Input,
    Framing,
    Padding,
    Unread,
}

impl Purpose {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Field(_) | Self::Value => "value",
            Self::Header => "headers",
            Self::Mask => "masks and elapsed times",
            Self::Motion => "interpolation notes",
            Self::Exports => "references and names",
            Self::Despawn => "despawns",
            Self::Superseded => "superseded updates",
            Self::Resent => "resends",
            Self::Parts => "trailers, resent and unfinished parts",
            Self::Handshake => "hellos and farewells",
            Self::Ack => "acknowledgements",
            Self::Clock => "clocks",
            Self::Signal => "credit and first sync",
            Self::Input => "inputs and their reports",
            Self::Framing => "section ends",
            Self::Padding => "padding, ack requests",
            Self::Unread => "unread",
        }
    }
}

pub(super) struct Span {
    pub(super) payer: Payer,
    pub(super) purpose: Purpose,
    pub(super) bits: usize,
    /// The bits came in parts, and were counted as [`Purpose::Parts`] of this payer.
    pub(super) assembled: Option<Payer>,
    /// The numbers in a field.
    pub(super) extent: Option<Extent>,
    /// Its line in a dump, if one is wanted.
    pub(super) text: String,
}
