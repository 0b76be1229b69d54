//! The fast path of `records`: short differences for replicas that have nothing else to see to, copied from the cache.
//! That is nearly all of them.

use netblob_core::internal::Code;
use netblob_core::{BitWriter, ObjectId};

use super::compact::{Due, LOOKAHEAD, SteadyReplicas};
use crate::packet::exports;
use crate::packet::payload::{Inline, Payload};
use crate::replication::encode::body::{Body, Encoder, Key, Source};
use crate::replication::format::record::{Baseline, Context, Head};
use crate::replication::format::view::View;
use crate::replication::ids::{PeerIndex, ReplicaId};
use crate::replication::published::Published;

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

/// What records are made of.
pub(super) struct Sources<'a> {
    pub(super) replicas: SteadyReplicas<'a>,
    pub(super) peer: PeerIndex,
    /// For a body that the cache lacks. Without it, the run ends there.
    pub(super) encoder: Option<&'a mut Encoder>,
    pub(super) world: &'a Published,
}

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
    /// Writes records for as long as each is a short difference that fits, and returns how many it wrote.
    #[inline(never)]
    pub(super) fn write(
        self,
        writer: &mut BitWriter<'_>,
        context: &mut Context,
        Sources { mut replicas, peer, mut encoder, world }: Sources<'_>,
    ) -> usize {
        let (Self { waiting, mut after, order, end }, cache) = (self, &world.cache);
        let Some(positions) = POSITIONS.get(order as usize) else { return 0 };
        let (end, tick) = (end.saturating_sub(PREFIX_BITS), context.tick);
        // A local writer stays in registers.
        let mut w = std::mem::replace(writer, BitWriter::new(&mut []));
        let mut rest = waiting;
        while let [id, later @ ..] = rest {
            if let Some(ahead) = later.first_chunk::<LOOKAHEAD>() {
                replicas.prefetch(ahead[LOOKAHEAD - 1]);
                cache.prefetch(replicas.root(ahead[LOOKAHEAD / 4]));
            }
            let Some(Due { root, acked, view, is_settled }) = replicas.due(*id, tick) else { break };
            let Some(position) = positions.get(id.index() - after) else { break };
            let key = Key { root, acked: Some(acked), view, unsettled: View::NONE };
            let found = cache.find(key).or_else(|| {
                // Where one body is missing, the next ones mostly are too.
                if let [soon, after_that, ..] = later {
                    world.store.prefetch(replicas.root(*soon), replicas.root(*after_that));
                }
                encode(key, encoder.as_deref_mut()?, world)
            });
            let Some(&Body { payload: Payload::Inline(ref body), only_target, absolute: false, has_members, .. }) =
                found
            else {
                break;
            };
            if w.bit_len() + body.bit_len() > end {
                break;
            }
            let mut head = |baseline, has_members, has_exports| {
                position.then(Head { baseline, has_exports, has_members, has_resolved: false }.code(context))
            };
            // The first arm is the second with a constant head.
            match (Baseline::at(acked, is_settled), has_members, only_target) {
                (Baseline::Newest, false, None) => write_record(head(Baseline::Newest, false, false), body, &mut w),
                (baseline, has_members, None) => write_record(head(baseline, has_members, false), body, &mut w),
                (baseline, has_members, Some(target)) => {
                    let exports = exports::only_reference(target);
                    let fits = exports.is_whole() && w.bit_len() + exports.bit_len() + body.bit_len() <= end;
                    if !fits || !replica_of(target, peer, world).is_some_and(|id| replicas.is_steady(id)) {
                        break;
                    }
                    head(baseline, has_members, true).write(&mut w);
                    write_record(exports, body, &mut w);
                }
            }
            replicas.on_sent(*id, tick);
            (after, rest) = (id.index() + 1, later);
        }
        *writer = w;
        waiting.len() - rest.len()
    }
}

/// Adds a body to the cache, unless this tick has no room for it.
#[inline(never)]
fn encode<'a>(key: Key, encoder: &mut Encoder, world: &'a Published) -> Option<&'a Body> {
    let encode = || encoder.encode(key, Source::Published, &world.store, &world.registry);
    world.cache.has_room().then(encode).and_then(|body| world.cache.keep(key, body).ok())
}

/// All connections ask for the same few objects, so those objects' watchers are in the processor's cache.
#[inline(never)]
fn replica_of(object: ObjectId, peer: PeerIndex, world: &Published) -> Option<ReplicaId> {
    world.watchers.find(world.store.lookup(object)?.root, peer)
}

/// Writes a record, in one go if it is short.
#[inline(always)]
fn write_record(prefix: Code, body: &Inline, w: &mut BitWriter<'_>) {
    let record = prefix.then(body.code());
    if record.is_whole() {
        return record.write(w);
    }
    prefix.write(w);
    body.write(w);
}
