//! All that code which does not know an object's type needs to hold it and to send it.

use super::table::Table;
use crate::state::{Flat, Layout, PlanField, State};

/// The fields of an object type, and how each is coded.
#[derive(Clone, Debug)]
pub struct Plan {
    flat: Flat,
    pub(super) table: Table,
}

impl Plan {
    /// The plan of the type with this `layout`.
    pub fn new(layout: &'static Layout) -> Self {
        let flat = Flat::new(layout);
        Self { table: Table::new(&flat.fields), flat }
    }

    /// The fields, by handle.
    #[inline]
    pub fn fields(&self) -> &[PlanField] {
        &self.flat.fields
    }

    /// A state of the right lengths, with zero words and empty cells.
    pub fn blank(&self) -> State {
        self.flat.blank()
    }
}
