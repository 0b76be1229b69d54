//! Development checks for two mistakes that are otherwise silent.

use std::collections::BTreeSet;
use std::fmt;

use netblob_core::internal::{self, Scratch, State};
use netblob_core::{ObjectId, Replicated};

use crate::registry::Registry;

/// What [`Config::audit`](crate::Config::audit) found. Each field of a type is reported once for each problem.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The object on which it was first seen.
    pub object: ObjectId,
    /// The name of the object's type.
    pub type_name: &'static str,
    /// The field's name, with dots if it is in a flattened struct.
    pub field: String,
    /// What is wrong.
    pub kind: FindingKind,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FindingKind {
    /// The field changed but was not marked, so clients do not get the change.
    MissedMark,
    /// A float is NaN or outside its range, so clients get another value.
    Saturated,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match self.kind {
            FindingKind::MissedMark => "changed without being marked",
            FindingKind::Saturated => "is outside its range",
        };
        write!(f, "`{}.{}` of {} {problem}", self.type_name, self.field, self.object)
    }
}

#[derive(Default)]
pub(crate) struct Audit {
    reported: BTreeSet<(usize, usize, FindingKind)>,
    scratch: Scratch,
}

impl Audit {
    /// Compares the game's value with the `state` that was just synced from it.
    pub(crate) fn check<T: Replicated>(
        &mut self,
        object: ObjectId,
        value: &T,
        (kind, state): (usize, &State),
        registry: &Registry,
        mut report: impl FnMut(Finding),
    ) {
        let (type_name, fields) = (registry.objects[kind].name, registry.objects[kind].plan.fields());
        let mut found = |handle: usize, problem| {
            if self.reported.insert((kind, handle, problem)) {
                report(Finding { object, type_name, field: fields[handle].name.clone(), kind: problem });
            }
        };
        internal::saturated(value, &mut |handle| found(handle, FindingKind::Saturated));
        let mut whole = state.clone();
        // A value that cannot be encoded fails the call that marks it. Until then the fields before it are still checked.
        _ = internal::capture(value, None, &mut whole, &mut self.scratch);
        for (handle, field) in fields.iter().enumerate() {
            if field.place.differs(state, &whole) {
                found(handle, FindingKind::MissedMark);
            }
        }
    }
}
