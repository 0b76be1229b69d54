//! Encoding and decoding a player, one at a time and in batches.

mod by_hand;
mod contenders;
mod quantized;

use std::hint::black_box;
use std::time::Duration;

use anyhow::ensure;

use self::contenders::{Bitcode, Contender, Naia, Netblob, Postcard, Quantizing, Raw, Wincode};
use crate::player::Player;
use crate::report::{Table, figure};
use crate::timing::{Round, cpu_time, interleave};

const VALUES: usize = 16_000;
const BATCH: usize = 1_000;
const ROUNDS: usize = 101;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ours,
    /// A published crate that does the same job.
    Peer,
    /// Shown for scale: it does another job, or is no library.
    Reference,
}

/// One contender's two jobs, after its output has been checked.
struct Entry<'a> {
    name: &'static str,
    role: Role,
    /// Mean bytes per value, single and in a batch.
    bytes: [f64; 2],
    jobs: [Box<dyn FnMut() -> Duration + 'a>; 2],
}

pub fn run() -> anyhow::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let players: Vec<_> = (0..VALUES).map(|_| Player::random(&mut rng)).collect();
    let batches: Vec<_> = players.chunks(BATCH).map(<[_]>::to_vec).collect();
    let mut entries = [
        enter::<Netblob>("netblob", Role::Ours, &batches)?,
        enter::<Quantizing<Wincode>>("wincode", Role::Peer, &batches)?,
        enter::<Quantizing<Bitcode>>("bitcode", Role::Peer, &batches)?,
        enter::<Quantizing<Postcard>>("postcard", Role::Peer, &batches)?,
        enter::<Quantizing<by_hand::Bitvec>>("bitvec", Role::Peer, &batches)?,
        enter::<Quantizing<Naia>>("naia-serde", Role::Peer, &batches)?,
        enter::<Quantizing<by_hand::Fused>>("hand-written, fields fused", Role::Reference, &batches)?,
        enter::<Raw<Wincode>>("wincode on raw floats", Role::Reference, &batches)?,
        enter::<Raw<Bitcode>>("bitcode on raw floats", Role::Reference, &batches)?,
        enter::<Raw<Postcard>>("postcard on raw floats", Role::Reference, &batches)?,
    ];
    let jobs = entries.iter_mut().flat_map(|entry| &mut entry.jobs);
    let times = interleave(ROUNDS, &mut jobs.map(|job| job as Round<'_>).collect::<Vec<_>>());
    let nanos: Vec<_> = times.iter().map(|time| time.as_secs_f64() * 1e9 / VALUES as f64).collect();
    report(&entries, nanos.as_chunks().0);
    Ok(())
}

fn report(entries: &[Entry<'_>], nanos: &[[f64; 2]]) {
    let mut table = Table::new(&["Encode + decode, per value", "Single, ns", "Batch, ns", "Bytes", "Bytes in a batch"]);
    for (entry, nanos) in entries.iter().zip(nanos) {
        table.row(entry.name, nanos.iter().chain(&entry.bytes).map(|figure| format!("{figure:.1}")));
    }
    table.print();
    let fastest = |role, job: usize| {
        let rows = entries.iter().zip(nanos).filter(|(entry, _)| entry.role == role);
        rows.map(|(_, nanos)| nanos[job]).fold(f64::INFINITY, f64::min)
    };
    figure("codec.single_speedup", fastest(Role::Peer, 0) / fastest(Role::Ours, 0), 2);
    figure("codec.batch_speedup", fastest(Role::Peer, 1) / fastest(Role::Ours, 1), 2);
    figure("codec.bytes", entries[0].bytes[0], 2);
}

/// Each job encodes every value into a reused buffer, then decodes every value's bytes, as the two ends of a
/// connection would. Decoding straight after encoding would teach the branch predictor each value.
fn enter<'a, C: Contender + 'a>(
    name: &'static str,
    role: Role,
    batches: &'a [Vec<Player>],
) -> anyhow::Result<Entry<'a>> {
    let players = || batches.iter().flatten();
    let (mut single, mut batch) = (C::default(), C::default());
    let singles: Vec<_> = players().map(|player| single.encode(player).to_vec()).collect();
    let packed: Vec<_> = batches.iter().map(|players| batch.encode_batch(players).to_vec()).collect();

    let decoded: Vec<_> = singles.iter().map(|bytes| single.decode(bytes)).collect();
    let unpacked: Vec<_> = packed.iter().flat_map(|bytes| batch.decode_batch(bytes)).collect();
    for copies in [decoded, unpacked] {
        let right = copies.len() == VALUES && players().zip(&copies).all(|(player, copy)| copy.matches(player));
        ensure!(right, "{name} did not give back what it was sent");
    }

    let bytes = [&singles, &packed].map(|all| all.iter().map(Vec::len).sum::<usize>() as f64 / VALUES as f64);
    let single_job = move || {
        cpu_time(|| {
            for player in batches.iter().flatten() {
                black_box(single.encode(player));
            }
            for bytes in &singles {
                black_box(&single.decode(bytes));
            }
        })
    };
    let batch_job = move || {
        cpu_time(|| {
            for players in batches {
                black_box(batch.encode_batch(players));
            }
            for bytes in &packed {
                black_box(&batch.decode_batch(bytes));
            }
        })
    };
    Ok(Entry { name, role, bytes, jobs: [Box::new(single_job), Box::new(batch_job)] })
}
