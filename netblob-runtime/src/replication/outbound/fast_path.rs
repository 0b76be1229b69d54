//! The fast path of `writer`: records that another connection has encoded already. With many connections, that is
//! nearly all of them.

use netblob_core::BitWriter;
use netblob_core::internal::Code;
use prefetch_index::prefetch_index;

use super::table::{Brief, LOOKAHEAD};
use crate::replication::encode::delta_cache::Shelves;
use crate::replication::format::record::{Baseline, Context, Head};

/// What starts a record, by the order of the code and the gap. A record after a longer gap is not plain.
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
const LEAD_BITS: usize = 16 + 3 + 31 + 3;

/// A stretch of ascending records in one packet.
pub(in crate::replication) struct Stretch<'a> {
    pub(in crate::replication) waiting: &'a [u32],
    /// One past the last replica written.
    pub(in crate::replication) after: u32,
    /// The order of the code for the gaps.
    pub(in crate::replication) order: u32,
    /// The bit that no record may pass.
    pub(in crate::replication) end: usize,
}

impl Stretch<'_> {
    /// Writes records for as long as each is a difference on a shelf that fits, and returns how many it wrote.
    #[inline(never)]
    pub(in crate::replication) fn write(
        self,
        writer: &mut BitWriter<'_>,
        context: &mut Context,
        replicas: &mut [Brief],
        shelves: &Shelves,
    ) -> usize {
        let Self { waiting, mut after, order, end } = self;
        let Some(positions) = POSITIONS.get(order as usize) else { return 0 };
        let (end, tick) = (end.saturating_sub(LEAD_BITS), context.tick);
        // A local writer stays in registers.
        let mut w = std::mem::replace(writer, BitWriter::new(&mut []));
        let mut rest = waiting;
        while let [local, later @ ..] = rest {
            if let Some(ahead) = later.first_chunk::<LOOKAHEAD>() {
                prefetch_index(&*replicas, ahead[LOOKAHEAD - 1] as usize);
                shelves.prefetch(replicas[ahead[LOOKAHEAD / 4] as usize].root());
            }
            let slot = &mut replicas[*local as usize];
            let (replica, acked) = (*slot, slot.acked(tick));
            let Some(position) = positions.get((local - after) as usize).filter(|_| replica.is_plain()) else { break };
            let Some(body) = shelves.get(replica.root(), acked, replica.has_common_view(), tick) else { break };
            if w.bit_len() + body.bit_len() as usize > end {
                break;
            }
            let mut head = |baseline, has_members| Head { baseline, has_exports: false, has_members }.code(context);
            // The first arm is the second with a constant head.
            match (Baseline::at(acked, replica.is_settled()), body.has_members()) {
                (Baseline::Newest, false) => shelves.write(*position, head(Baseline::Newest, false), body, &mut w),
                (baseline, has_members) => shelves.write(*position, head(baseline, has_members), body, &mut w),
            }
            slot.on_sent(tick);
            (after, rest) = (local + 1, later);
        }
        *writer = w;
        waiting.len() - rest.len()
    }
}
