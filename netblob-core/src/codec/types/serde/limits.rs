//! The depth and the memory of one serde value. postcard limits neither.

use core::cell::Cell;

/// How many structs, tuples and newtypes count as one level. They cannot make a value recursive by themselves, but
/// they too take stack.
const RECORDS_PER_LEVEL: u32 = 3;

/// What a value is entered through.
#[derive(Clone, Copy)]
pub(super) enum Nesting {
    /// An option, an enum, a sequence or a map. serde does not show boxes, but a recursive one is behind one of these.
    Level,
    /// A struct, a tuple or a newtype.
    Record,
}

#[derive(Clone, Copy)]
pub(super) enum Exceeded {
    Depth,
    Memory,
}

/// What is left of the limits. It also remembers which was exceeded, as serde's errors cannot carry that.
pub(super) struct Limits {
    levels: Cell<u32>,
    records: Cell<u32>,
    budget: usize,
    charged: Cell<usize>,
    exceeded: Cell<Option<Exceeded>>,
}

impl Limits {
    pub(super) fn new(levels: u32, budget: usize) -> Self {
        let records = Cell::new((levels + 1) * RECORDS_PER_LEVEL);
        Self { levels: Cell::new(levels), records, budget, charged: Cell::new(0), exceeded: Cell::new(None) }
    }

    pub(super) fn exceeded(&self) -> Option<Exceeded> {
        self.exceeded.get()
    }

    pub(super) fn charged(&self) -> usize {
        self.charged.get()
    }

    pub(super) fn charge(&self, memory: usize) -> Result<(), &'static str> {
        self.charged.set(self.charged.get().saturating_add(memory));
        if self.charged.get() > self.budget { Err(self.exceed(Exceeded::Memory)) } else { Ok(()) }
    }

    /// Goes one deeper, until the result is dropped.
    pub(super) fn enter(&self, nesting: Nesting) -> Result<Entered<'_>, &'static str> {
        let left = match nesting {
            Nesting::Level => &self.levels,
            Nesting::Record => &self.records,
        };
        left.set(left.get().checked_sub(1).ok_or_else(|| self.exceed(Exceeded::Depth))?);
        Ok(Entered(left))
    }

    fn exceed(&self, limit: Exceeded) -> &'static str {
        self.exceeded.set(Some(limit));
        "the value exceeds a limit"
    }
}

pub(super) struct Entered<'a>(&'a Cell<u32>);

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() + 1);
    }
}
