//! References that were withheld from a client and may now be shown. They are named by their place among a field's
//! references and names, so that one of ten thousand costs a few bytes.

use netblob_core::{BitReader, BitWriter, ObjectId};

use crate::packet::codes::{self, Parsed};

const HANDLE_ORDER: u32 = 2;
const GAP_ORDER: u32 = 4;

/// Those of one field.
pub(crate) struct Resolved {
    pub(crate) holder: ObjectId,
    pub(crate) handle: usize,
    /// Rising places, and what each refers to. Never empty.
    pub(crate) targets: Vec<(usize, ObjectId)>,
}

pub(crate) fn write(w: &mut BitWriter<'_>, fields: &[Resolved]) {
    for Resolved { holder, handle, targets } in fields {
        w.write_bool(true);
        codes::write_id(w, *holder);
        w.write_golomb(*handle as u64, HANDLE_ORDER);
        w.write_golomb(targets.len() as u64 - 1, 0);
        let mut next = 0;
        for &(place, target) in targets {
            w.write_golomb((place - next) as u64, GAP_ORDER);
            codes::write_id(w, target);
            next = place + 1;
        }
    }
    w.write_bool(false);
}

/// Reads the next field's, or the end of the list.
pub(crate) fn read(r: &mut BitReader<'_>) -> Parsed<Option<Resolved>> {
    codes::read_option(r, |r| {
        let (holder, handle) = (codes::read_id(r)?, codes::read_u32(r, HANDLE_ORDER)? as usize);
        let (mut targets, mut next) = (Vec::new(), 0usize);
        for _ in 0..=r.read_golomb(0)? {
            let place = next.saturating_add(codes::read_u32(r, GAP_ORDER)? as usize);
            targets.push((place, codes::read_id(r)?));
            next = place.saturating_add(1);
        }
        Ok(Resolved { holder, handle, targets })
    })
}
