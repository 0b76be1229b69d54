//! The server's word that a client knows all its objects up to a tick, if some recent packets have reached it.

use netblob_core::{BitReader, BitWriter};

use super::record::Context;
use crate::connection::WINDOW;
use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};
use crate::tick::Tick;

#[derive(Default)]
pub(crate) struct Claim {
    pub(crate) tick: Tick,
    /// How many packets before the claim's own each of the needed ones was sent. They rise, from 1.
    pub(crate) needed: Vec<u64>,
}

impl Claim {
    pub(crate) fn write(&self, w: &mut BitWriter<'_>, now: Tick) {
        w.write_golomb(now - self.tick, 0);
        let mut previous = 0;
        for &distance in &self.needed {
            w.write_bool(true);
            w.write_golomb(distance - previous - 1, 0);
            previous = distance;
        }
        w.write_bool(false);
    }

    pub(crate) fn read(&mut self, r: &mut BitReader<'_>, context: &Context) -> Parsed<()> {
        self.tick = context.read_age(r, 0)?;
        self.needed.clear();
        let mut distance = 0;
        while r.read_bool()? {
            distance += u64::from(codes::read_u32(r, 0)?) + 1;
            if distance >= WINDOW {
                return Err(PacketError::Malformed("a known tick needs a packet that is long gone"));
            }
            self.needed.push(distance);
        }
        Ok(())
    }
}
