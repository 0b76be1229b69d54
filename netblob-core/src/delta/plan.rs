//! All that code which does not know an object's type needs to hold it and to send it.

use super::coders::Coders;
use crate::object::State;
use crate::schema::{FieldList, Layout, PlanField};

/// The fields of an object type, and how each is coded.
#[derive(Clone, Debug)]
pub struct Plan {
    list: FieldList,
    pub(super) coders: Coders,
}

impl Plan {
    /// The plan of the type with this `layout`.
    pub fn new(layout: &'static Layout) -> Self {
        let list = FieldList::new(layout);
        Self { coders: Coders::new(&list.fields), list }
    }

    /// The fields, by handle.
    #[inline]
    pub fn fields(&self) -> &[PlanField] {
        &self.list.fields
    }

    /// A state of the right lengths, with zero words and empty cells.
    pub fn blank(&self) -> State {
        self.list.blank()
    }
}
