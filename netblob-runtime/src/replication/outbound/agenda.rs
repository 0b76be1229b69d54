//! Which replicas a connection is to be sent, and in what order.

/// Replicas are marked as they change. Once a tick, the marked ones become the list that packets work off.
#[derive(Default)]
pub(in crate::replication) struct Agenda {
    /// One bit for each replica.
    marks: Vec<u64>,
    /// False only if there is no mark, so that an idle connection need not look.
    any_mark: bool,
    /// The tick that the list is for.
    pub(in crate::replication) tick: u64,
    list: Vec<u32>,
    next: usize,
    /// The order of the code for the gaps, if the numbers ascend. Otherwise they are in order of priority.
    pub(in crate::replication) gaps: Option<u32>,
    /// A running mean of a record's bits.
    usual_bits: usize,
    ranks: Vec<u64>,
}

impl Agenda {
    pub(in crate::replication) fn make_room(&mut self, replicas: usize) {
        self.marks.resize(replicas.div_ceil(64), 0);
    }

    #[inline]
    pub(in crate::replication) fn mark(&mut self, local: u32) {
        self.marks[local as usize / 64] |= 1 << (local % 64);
        self.any_mark = true;
    }

    pub(in crate::replication) fn unmark(&mut self, local: u32) {
        self.marks[local as usize / 64] &= !(1 << (local % 64));
    }

    #[inline]
    pub(in crate::replication) fn may_have_marks(&self) -> bool {
        self.any_mark
    }

    /// The rest of the list.
    #[inline]
    pub(in crate::replication) fn waiting(&self) -> &[u32] {
        &self.list[self.next..]
    }

    #[inline]
    pub(in crate::replication) fn advance(&mut self, count: usize) {
        self.next += count;
    }

    /// Notes the bits that some records took, to judge by whether later ones will fit.
    pub(in crate::replication) fn measure(&mut self, records: usize, bits: usize) {
        self.usual_bits = (self.usual_bits * 3 + bits / records) / 4;
    }

    /// Lists what is marked or still waiting: by number if all of it will fit the `allowance`, which is cheaper, and
    /// else by `priority`.
    pub(in crate::replication) fn plan(&mut self, allowance: usize, priority: impl FnMut(u32) -> f32) {
        let behind = !self.waiting().is_empty();
        (self.next..self.list.len()).for_each(|at| self.mark(self.list[at]));
        self.list.clear();
        for (word, first) in self.marks.iter_mut().zip((0..).step_by(64)) {
            let mut rest = std::mem::take(word);
            self.list.extend((0..rest.count_ones()).map(move |_| {
                let local = first + rest.trailing_zeros();
                rest &= rest.wrapping_sub(1);
                local
            }));
        }
        (self.next, self.any_mark) = (0, false);
        if behind || self.list.len() * self.usual_bits.max(32) > allowance {
            return self.rank(priority);
        }
        let span = self.list.last().map_or(0, |&last| last as usize + 1);
        self.gaps = Some((span / self.list.len().max(1)).max(1).ilog2());
    }

    fn rank(&mut self, mut priority: impl FnMut(u32) -> f32) {
        self.gaps = None;
        // Priorities are not negative, so their bits sort as they do. Plain numbers sort several times as fast.
        self.ranks.clear();
        self.ranks
            .extend(self.list.drain(..).map(|local| u64::from(!priority(local).to_bits()) << 32 | u64::from(local)));
        self.ranks.sort_unstable();
        self.list.extend(self.ranks.iter().map(|&rank| rank as u32));
    }
}
