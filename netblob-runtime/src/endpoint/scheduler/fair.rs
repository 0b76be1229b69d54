//! Shares bits among flows by weight: start-time fair queueing.
//!
//! Each flow has a place on a virtual clock, which its bits move on by less the heavier it is. The earliest goes next.
//! A flow that was idle joins at the clock's present, so it is served at once but has saved up nothing.

/// Keeps the division by a weight exact enough.
const SCALE: u64 = 1 << 10;

struct Flow<K> {
    key: K,
    /// `None` while it has nothing to send.
    weight: Option<u32>,
    start: u64,
}

/// The flow that goes next.
#[derive(Clone, Copy)]
pub(super) struct Turn<K> {
    pub(super) key: K,
    index: usize,
    weight: u32,
    total_weight: u32,
}

impl<K> Turn<K> {
    /// Its share of some bits, or `None` if no other flow waits.
    pub(super) fn share_of(&self, bits: usize) -> Option<usize> {
        (self.weight < self.total_weight).then(|| bits / self.total_weight as usize * self.weight as usize)
    }
}

pub(super) struct Fair<K> {
    /// Of two with the same start, the first goes first.
    flows: Vec<Flow<K>>,
    now: u64,
    total_weight: u32,
}

impl<K: Copy + PartialEq> Fair<K> {
    pub(super) fn new(keys: &[K]) -> Self {
        Self { flows: keys.iter().map(|&key| Flow { key, weight: None, start: 0 }).collect(), now: 0, total_weight: 0 }
    }

    #[inline]
    pub(super) fn total_weight(&self) -> u32 {
        self.total_weight
    }

    /// Says whether a flow has something to send, and if so its weight.
    #[inline]
    pub(super) fn set(&mut self, key: K, weight: Option<u32>) {
        let index = self.flows.iter().position(|flow| flow.key == key).unwrap_or_else(|| {
            self.flows.push(Flow { key, weight: None, start: 0 });
            self.flows.len() - 1
        });
        self.set_at(index, weight);
    }

    /// Gives the flows that it was made with their weights, which are 0 for those that have nothing to send.
    #[inline]
    pub(super) fn set_all<const N: usize>(&mut self, weights: [u32; N]) {
        for (index, weight) in weights.into_iter().enumerate() {
            self.set_at(index, Some(weight).filter(|&weight| weight > 0));
        }
    }

    #[inline(always)]
    fn set_at(&mut self, index: usize, weight: Option<u32>) {
        if self.flows[index].weight != weight {
            self.reweigh(index, weight);
        }
    }

    fn reweigh(&mut self, index: usize, weight: Option<u32>) {
        let flow = &mut self.flows[index];
        self.total_weight = self.total_weight - flow.weight.unwrap_or(0) + weight.unwrap_or(0);
        flow.weight = weight;
        flow.start = flow.start.max(self.now);
        // With nobody waiting, nobody is owed anything.
        if self.total_weight == 0 {
            self.flows.iter_mut().for_each(|flow| flow.start = 0);
            self.now = 0;
        }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<Turn<K>> {
        let waiting = self.flows.iter().enumerate().filter(|(_, flow)| flow.weight.is_some());
        let (index, flow) = waiting.min_by_key(|(_, flow)| flow.start)?;
        self.now = flow.start;
        Some(Turn { key: flow.key, index, weight: flow.weight?, total_weight: self.total_weight })
    }

    #[inline]
    pub(super) fn charge(&mut self, turn: Turn<K>, bits: usize) {
        self.flows[turn.index].start += bits as u64 * SCALE / u64::from(turn.weight);
    }
}
