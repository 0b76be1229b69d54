//! What the scheduler asks of a connection's objects.

use netblob_core::ObjectId;

use crate::blob::{Attachment, Gate, QueueId, Sender, Source};
use crate::packet::writer::{Packet, TurnEnd};
use crate::replication::Class;
use crate::tick::Clock;

/// Whether an attachment may be written now.
pub(crate) enum Clearance {
    Go,
    /// Not before its object has got further.
    Wait,
    /// Its object's state has to go with it, and this packet has no room for both.
    NextPacket,
}

/// The server's objects for one client. The defaults are those of a client, which sends none, and only its input.
pub(crate) trait Objects {
    /// Whether a client has new inputs, or the server its report on them and the state of their pawns.
    fn input_is_due(&self) -> bool;

    fn write_input(&mut self, _: &mut Packet<'_>);

    /// Starts a packet with what has to arrive no later than any spawn in it.
    fn write_spawn_answers(&mut self, _: &mut Packet<'_>, _with_input: bool) {}

    fn has_work(&self) -> bool {
        false
    }

    /// Writes the server's clock, and returns it.
    fn write_clock(&self, _: &mut Packet<'_>) -> Clock {
        Clock::default()
    }

    /// Sorts what has changed into classes, once in each tick. The objects can count on this many bits.
    fn plan(&mut self, _bits: usize) {}

    fn is_waiting(&self, _: Class) -> bool {
        false
    }

    /// Writes items of a class until the packet has about `turn_end` bits.
    fn write(&mut self, _: Class, _: &mut Packet<'_>, _turn_end: usize, _: &mut Sender) -> TurnEnd {
        TurnEnd::Done
    }

    /// Whether this tick has yet to say up to which tick the client knows its objects.
    fn claim_is_due(&self) -> bool {
        false
    }

    fn write_claim(&mut self, _: &mut Packet<'_>) {}

    /// Whether the blob that a queue has next waits for objects that it names.
    fn holds_back(&self, _: QueueId, _: &Source, _: &mut Sender) -> bool {
        false
    }

    /// Fills or removes a gate whose turn has come. False if it has to wait.
    fn open_gate(&mut self, _: Gate, _: &mut Sender) -> bool {
        false
    }

    /// Sees to it that the state which an attachment follows arrives no later than the attachment.
    fn precede(&mut self, _: Attachment, _: &mut Packet<'_>, _: &mut Sender) -> Clearance {
        Clearance::Go
    }

    /// No attachment that could be sent is left.
    fn on_attachments_sent(&mut self, _: &mut Sender) {}

    /// All of a root's large update has been sent once.
    fn on_large_update_sent(&mut self, _root: ObjectId) {}
}
