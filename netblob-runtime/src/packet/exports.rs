//! The references and names that travel beside a payload's bits, and each connection's table of names.

use std::collections::BTreeMap;

use netblob_core::internal::{Code, Export};
use netblob_core::{BitReader, BitWriter, NetName, NetRef, ObjectId};

use super::codes::{self, Parsed};
use super::journal::{Fate, Journal};
use crate::error::PacketError;

/// Entries are never replaced, so a late packet cannot read the wrong name. Further names are always spelled out.
const TABLE_SIZE: usize = 1024;

#[derive(Default)]
pub(crate) struct Exporter {
    /// Not a hash map, as a name that the game relays is a peer's choice.
    indices: BTreeMap<NetName, u16>,
    acknowledged: Vec<bool>,
    /// The indices that each packet defined.
    journal: Journal<u16>,
}

impl Exporter {
    /// Writes a list that is not empty. To undo it, [roll back](Self::rollback) with the writer.
    pub(crate) fn write(&mut self, w: &mut BitWriter<'_>, exports: &[Export]) {
        write_list(w, exports, |name| {
            let index = self.intern(name)?;
            let known = self.acknowledged[usize::from(index)];
            if !known {
                self.journal.push(index);
            }
            Some((index, known))
        });
    }

    fn intern(&mut self, name: &NetName) -> Option<u16> {
        if let Some(&index) = self.indices.get(name) {
            return Some(index);
        }
        let index = self.acknowledged.len();
        (index < TABLE_SIZE).then(|| {
            self.acknowledged.push(false);
            self.indices.insert(name.clone(), index as u16);
            index as u16
        })
    }

    #[inline]
    pub(crate) fn checkpoint(&self) -> usize {
        self.journal.checkpoint()
    }

    pub(crate) fn rollback(&mut self, checkpoint: usize) {
        self.journal.rollback(checkpoint);
    }

    pub(crate) fn on_packet_sent(&mut self, sequence: u64) {
        self.journal.seal(sequence);
    }

    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.journal.forget_before(oldest);
    }

    pub(crate) fn on_fate(&mut self, sequence: u64, fate: Fate) {
        if fate.delivered() {
            for index in self.journal.items(sequence) {
                self.acknowledged[usize::from(*index)] = true;
            }
        }
    }
}

/// Writes a list that is not empty. `lookup` gives a name's index, and whether the peer knows it.
pub(crate) fn write_list(
    w: &mut BitWriter<'_>,
    exports: &[Export],
    mut lookup: impl FnMut(&NetName) -> Option<(u16, bool)>,
) {
    let write_index = |w: &mut BitWriter<'_>, index: u16| w.write_golomb(index.into(), 4);
    w.write_golomb(exports.len() as u64 - 1, 0);
    for export in exports {
        w.write_bool(matches!(export, Export::Name(_)));
        match export {
            Export::Ref(to) => codes::write_option(w, to.id(), codes::write_id),
            Export::Name(name) => match lookup(name) {
                Some((index, true)) => codes::write_option(w, Some(index), write_index),
                entry => {
                    w.write_bool(false);
                    codes::write_option(w, entry.map(|(index, _)| index), write_index);
                    codes::write_text(w, name.as_str());
                }
            },
        }
    }
}

/// What [`write_list`] writes for a single reference.
#[inline]
pub(crate) fn only_reference(target: ObjectId) -> Code {
    Code::new(0b101, 3).then(codes::id_code(target))
}

#[derive(Default)]
pub(crate) struct Importer {
    table: Vec<Option<NetName>>,
    /// Definitions of the packet being read. They count once all of it is accepted.
    staged: Vec<(usize, NetName)>,
}

impl Importer {
    /// Reads a list of at most `max` exports.
    pub(crate) fn read(&mut self, r: &mut BitReader<'_>, max: usize) -> Parsed<Vec<Export>> {
        let mut exports = Vec::new();
        self.read_into(r, max, &mut exports).map(|()| exports)
    }

    /// The same, in place of what a buffer holds.
    pub(crate) fn read_into(&mut self, r: &mut BitReader<'_>, max: usize, out: &mut Vec<Export>) -> Parsed<()> {
        let last = r.read_golomb(0)?;
        if last >= max.min(r.remaining()) as u64 {
            return Err(PacketError::Malformed("too many references and names"));
        }
        out.clear();
        for _ in 0..=last {
            out.push(self.read_one(r)?);
        }
        Ok(())
    }

    fn read_one(&mut self, r: &mut BitReader<'_>) -> Parsed<Export> {
        if !r.read_bool()? {
            let id = codes::read_option(r, codes::read_id)?;
            return Ok(Export::Ref(id.map_or_else(NetRef::default, NetRef::from)));
        }
        let read_index = |r: &mut BitReader<'_>| {
            Ok(codes::read_at_most(r, 4, TABLE_SIZE as u64 - 1, "a name's index is past the table")? as usize)
        };
        if let Some(index) = codes::read_option(r, read_index)? {
            let name = self.table.get(index).cloned().flatten();
            return name.map(Export::Name).ok_or(PacketError::Malformed("a name was never defined"));
        }
        let index = codes::read_option(r, read_index)?;
        let name = NetName::new(codes::read_text(r, &mut [0; 255])?);
        let name = name.map_err(|_| PacketError::Malformed("a name is too long"))?;
        self.staged.extend(index.map(|index| (index, name.clone())));
        Ok(Export::Name(name))
    }

    pub(crate) fn discard(&mut self) {
        self.staged.clear();
    }

    pub(crate) fn commit(&mut self) {
        for (index, name) in self.staged.drain(..) {
            if self.table.len() <= index {
                self.table.resize(index + 1, None);
            }
            self.table[index] = Some(name);
        }
    }
}
