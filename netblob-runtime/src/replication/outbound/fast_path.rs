//! The fast path of `records`: differences that another connection has encoded already. With many connections, that is
//! nearly all of them.

use netblob_core::BitWriter;
use netblob_core::internal::Code;
use prefetch_index::prefetch_index;

use super::compact::{Compact, LOOKAHEAD};
use crate::replication::encode::delta_cache::DeltaCache;
use crate::replication::format::record::{Baseline, Context, Head};
use crate::replication::ids::ReplicaId;

/// What starts a record, by the order of the code and the gap. A record after a longer gap takes the general path.
static POSITIONS: [[Code; 128]; 7] = {
    let mut codes = [[Code::ONE; _]; _];
    let mut at = 0;
    while at < 7 * 128 {
        codes[at / 128][at % 128] = Code::ONE.then(Code::golomb(at as u64 % 128, at as u32 / 128));
        at += 1;
    }
    codes
};

/// The most that precedes a body: 16 bits of position, and a head that names an age of 16 bits. It fits one [`Code`].
const PREFIX_BITS: usize = 16 + 3 + 31 + 3;

/// Records that go on with a section.
pub(super) struct Run<'a> {
    pub(super) waiting: &'a [ReplicaId],
    /// One past the number of the last replica written.
    pub(super) after: usize,
    /// The order of the code for the gaps.
    pub(super) order: u32,
    /// The bit that no record may pass.
    pub(super) end: usize,
}

impl Run<'_> {
    /// Writes records for as long as each is a cached difference that fits, and returns how many it wrote.
    #[inline(never)]
    pub(super) fn write(
        self,
        writer: &mut BitWriter<'_>,
        context: &mut Context,
        replicas: &mut [Compact],
        cache: &DeltaCache,
    ) -> usize {
        let Self { waiting, mut after, order, end } = self;
        let Some(positions) = POSITIONS.get(order as usize) else { return 0 };
        let (end, tick) = (end.saturating_sub(PREFIX_BITS), context.tick);
        // A local writer stays in registers.
        let mut w = std::mem::replace(writer, BitWriter::new(&mut []));
        let mut rest = waiting;
        while let [id, later @ ..] = rest {
            if let Some(ahead) = later.first_chunk::<LOOKAHEAD>() {
                prefetch_index(&*replicas, ahead[LOOKAHEAD - 1].index());
                cache.prefetch(replicas[ahead[LOOKAHEAD / 4].index()].root());
            }
            let stored = &mut replicas[id.index()];
            let (replica, acked) = (*stored, stored.acked(tick));
            let is_due = replica.is_steady() && !replica.was_sent_at(tick);
            let Some(position) = positions.get(id.index() - after).filter(|_| is_due) else { break };
            let Some(body) = cache.get(replica.root(), acked, replica.has_common_view(), tick) else { break };
            if w.bit_len() + body.bit_len() as usize > end {
                break;
            }
            let mut head = |baseline, has_members| {
                Head { baseline, has_exports: false, has_members, has_resolved: false }.code(context)
            };
            // The first arm is the second with a constant head.
            match (Baseline::at(acked, replica.is_settled()), body.has_members()) {
                (Baseline::Newest, false) => cache.write(*position, head(Baseline::Newest, false), body, &mut w),
                (baseline, has_members) => cache.write(*position, head(baseline, has_members), body, &mut w),
            }
            stored.on_sent(tick);
            (after, rest) = (id.index() + 1, later);
        }
        *writer = w;
        waiting.len() - rest.len()
    }
}
