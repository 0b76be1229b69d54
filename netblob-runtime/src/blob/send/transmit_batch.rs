//! Sends, and sends again, the blobs of a shared batch, a range at a time.

use super::Sender;
use super::carried::{Batched, Carried};
use super::queue::QueueId;
use crate::packet::writer::Packet;

impl Sender {
    /// Writes as many blobs of the line's next batch as the window, the credit and the turn allow.
    pub(super) fn write_from_batch(&mut self, id: QueueId, packet: &mut Packet<'_>, turn_end: usize) -> Option<()> {
        let line = &mut self.queues[id].line;
        let (position, number, after) = (line.cursor(), self.window.next_number(), line.predecessor());
        let (entry, share) = line.share_mut(position)?;
        let wanted = share.batch().affordable(share.unsent(self.window.room()), self.credit.left_for(0));
        let mut batched = Batched::new(position, wanted, number, after);
        let count = self.frames.write_batched(packet, entry.tick, share.batch(), &mut batched, turn_end)?;
        self.window.on_started(count);
        self.credit.spend(share.batch().cost(batched.blobs()) as u64);
        if !share.is_in_flight() {
            entry.head.number = Some(number);
        }
        let is_all_sent = share.on_sent(count);
        line.advance(is_all_sent.into());
        line.on_numbered(batched.following().after);
        self.sent.push((id, Carried::Batched(batched)));
        Some(())
    }

    /// Writes as many of the `lost` blobs as the turn allows.
    pub(super) fn resend_from_batch(
        &mut self,
        id: QueueId,
        lost: Batched,
        packet: &mut Packet<'_>,
        turn_end: usize,
    ) -> Option<()> {
        let (line, mut batched) = (&mut self.queues[id].line, lost);
        let (entry, share) = line.share_mut(batched.position())?;
        let count = self.frames.write_batched(packet, entry.tick, share.batch(), &mut batched, turn_end)?;
        line.on_resent(Some(batched.blobs()));
        self.sent.push((id, Carried::Batched(batched)));
        self.resent += count as u64;
        Some(())
    }
}
