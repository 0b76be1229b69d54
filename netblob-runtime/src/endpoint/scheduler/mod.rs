//! Decides what goes into each packet of one connection. Nothing else does.
//!
//! ```text
//! urgent blobs
//! input, or its report and the pawns: up to half of all, while anything else waits
//! then by weight:
//!   each channel
//!   all attachments, object by object in rotation
//!   the objects, by weight again:
//!     what the client owns        half
//!     despawns                    ahead of spawns, which wait for them
//!     spawns, updates, large updates, alike
//! ```
//!
//! Within a class of objects, the backlog in `replication::outbound` orders them by priority.

mod fair;
mod objects;

use std::collections::VecDeque;

use netblob_core::Channel;

pub(crate) use objects::{Clearance, Objects};

use crate::blob::{Next, QueueId, QueueKey, Sender};
use crate::config::Config;
use crate::packet::writer::{Allowance, Packet, TurnEnd};
use crate::replication::Class;
use fair::{Fair, Turn};

/// A turn is a lane's share of the allowance, but has room for this many bits, or half the allowance if that is less.
/// Shorter turns would go on headers.
const USUAL_TURN_BITS: usize = 2048;

/// How many large updates are sent at a time. The others wait untaken, and so stay fresh.
const LARGE_UPDATES_AT_ONCE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Objects,
    Attachments,
    Channel(Channel),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ObjectLane {
    Class(Class),
    LargeUpdates,
}

/// In the order in which they go when all start level.
const OBJECT_LANES: [ObjectLane; 6] = [
    ObjectLane::Class(Class::Despawns),
    ObjectLane::Class(Class::OwnedSpawns),
    ObjectLane::Class(Class::OwnedUpdates),
    ObjectLane::Class(Class::Updates),
    ObjectLane::Class(Class::Spawns),
    ObjectLane::LargeUpdates,
];

/// How a queue's turn ended.
enum QueueEnd {
    More,
    Empty,
    Blocked,
    PacketFull,
}

/// The packet being filled, and where its content comes from.
struct Filling<'a, 'b, O> {
    packet: &'a mut Packet<'b>,
    sender: &'a mut Sender,
    objects: &'a mut O,
}

pub(super) struct Scheduler {
    lanes: Fair<Lane>,
    object_lanes: Fair<ObjectLane>,
    /// The queues that have something to send.
    channels: Vec<(Channel, QueueId)>,
    attachments: VecDeque<QueueId>,
    large_updates: VecDeque<QueueId>,
    /// How many attachments' queues were left when the empty ones were last taken out.
    attachments_kept: usize,
    /// The bits by which input has gone ahead of the lanes. It goes first again once they have had as many.
    owed_to_lanes: usize,
    steps: u64,
}

impl Scheduler {
    pub(super) fn new() -> Self {
        Self {
            lanes: Fair::new(&[Lane::Objects, Lane::Attachments]),
            object_lanes: Fair::new(&OBJECT_LANES),
            channels: Vec::new(),
            attachments: VecDeque::new(),
            large_updates: VecDeque::new(),
            attachments_kept: 0,
            owed_to_lanes: 0,
            steps: 0,
        }
    }

    /// How many queues it has looked at.
    pub(super) fn steps(&self) -> u64 {
        self.steps
    }

    #[inline]
    pub(super) fn has_work(&self, sender: &Sender, objects: &impl Objects) -> bool {
        self.lanes.total_weight() > 0 || sender.has_ready() || sender.has_urgent() || objects.has_work()
    }

    /// Lets go of the queues whose blobs have all expired, which could otherwise pile up while nothing is sent.
    #[inline]
    pub(super) fn tick(&mut self, sender: &mut Sender, config: &Config) {
        self.take_ready(sender, config);
        if self.attachments.len() > 2 * self.attachments_kept + 64 {
            self.attachments.retain(|&id| {
                let is_empty = sender.is_empty(id);
                if is_empty {
                    sender.hand_back(id, false);
                }
                !is_empty
            });
            self.attachments_kept = self.attachments.len();
        }
    }

    pub(super) fn fill(
        &mut self,
        packet: &mut Packet<'_>,
        allowance: Allowance,
        sender: &mut Sender,
        objects: &mut impl Objects,
        config: &Config,
    ) {
        let with_input = objects.input_is_due() && (self.owed_to_lanes == 0 || !self.has_work(sender, objects));
        objects.write_spawn_answers(packet, with_input);
        let mut filling = Filling { packet, sender, objects };
        filling.packet.allow(allowance.urgent);
        if filling.sender.has_urgent() && !self.write_urgent(&mut filling) {
            return;
        }
        if with_input {
            let start = filling.packet.w.bit_len();
            filling.objects.write_input(filling.packet);
            self.owed_to_lanes = filling.packet.w.bit_len() - start;
        }
        filling.packet.allow(allowance.ordinary);
        if filling.packet.has_allowance() {
            self.serve_lanes(filling, config);
        }
    }

    fn serve_lanes(&mut self, mut filling: Filling<'_, '_, impl Objects>, config: &Config) {
        let start = filling.packet.w.bit_len();
        self.take_ready(filling.sender, config);
        self.plan_objects(&mut filling, config);
        while let Some(turn) = self.lanes.next()
            && filling.packet.has_allowance()
            && self.take_turn(turn, &mut filling) != TurnEnd::PacketFull
        {
            self.take_ready(filling.sender, config);
            self.review_objects(filling.objects, config);
        }
        let Filling { packet, objects, .. } = filling;
        let are_served = self.lanes.total_weight() == 0;
        self.owed_to_lanes = if are_served { 0 } else { self.owed_to_lanes.saturating_sub(packet.w.bit_len() - start) };
        // A claim is the last word of a tick on its objects.
        if objects.claim_is_due() && !(objects.has_work() && packet.has_allowance() && packet.has_content()) {
            objects.write_claim(packet);
        }
    }

    /// False if the packet or the overdraft is full.
    fn write_urgent(&mut self, filling: &mut Filling<'_, '_, impl Objects>) -> bool {
        while let Some(id) = filling.sender.serve_urgent() {
            match self.serve_queue(id, filling, usize::MAX) {
                QueueEnd::Empty | QueueEnd::Blocked => filling.sender.end_urgency(),
                QueueEnd::More | QueueEnd::PacketFull => return false,
            }
        }
        true
    }

    #[inline]
    fn take_ready(&mut self, sender: &mut Sender, config: &Config) {
        while let Some((id, key)) = sender.poll_ready() {
            match key {
                QueueKey::Channel(channel) => {
                    self.channels.push((channel, id));
                    self.lanes.set(Lane::Channel(channel), Some(config.weight_of(channel).0.into()));
                }
                QueueKey::Attachments(_) => {
                    self.attachments.push_back(id);
                    self.lanes.set(Lane::Attachments, Some(config.attachment_weight.0.into()));
                }
                QueueKey::LargeUpdates(_) => {
                    self.large_updates.push_back(id);
                    self.lanes.set(Lane::Objects, Some(config.object_weight.0.into()));
                }
            }
        }
    }

    #[inline]
    fn plan_objects(&mut self, filling: &mut Filling<'_, '_, impl Objects>, config: &Config) {
        if filling.objects.has_work() {
            let weight = config.object_weight.0.into();
            self.lanes.set(Lane::Objects, Some(weight));
            let bits = filling.packet.allowance() / self.lanes.total_weight() as usize * weight as usize;
            filling.objects.plan(if self.large_updates.is_empty() { bits } else { bits / 2 });
        }
        self.review_objects(filling.objects, config);
    }

    /// Gives each class that waits its weight.
    #[inline]
    fn review_objects(&mut self, objects: &impl Objects, config: &Config) {
        if !objects.has_work() && self.large_updates.is_empty() && self.object_lanes.total_weight() == 0 {
            return self.lanes.set(Lane::Objects, None);
        }
        let waits = |class| u32::from(objects.is_waiting(class));
        let despawns = 4 * waits(Class::Despawns);
        let spawns = if despawns > 0 { 0 } else { 2 * waits(Class::Spawns) };
        let (updates, large) = (2 * waits(Class::Updates), 2 * u32::from(!self.large_updates.is_empty()));
        let (owned_spawns, owned_updates) = (waits(Class::OwnedSpawns), waits(Class::OwnedUpdates));
        let each_owned = (despawns + spawns + updates + large).max(2) / (owned_spawns + owned_updates).max(1);
        let weights = [despawns, owned_spawns * each_owned, owned_updates * each_owned, updates, spawns, large];
        self.object_lanes.set_all(weights);
        self.lanes.set(Lane::Objects, (self.object_lanes.total_weight() > 0).then(|| config.object_weight.0.into()));
    }

    fn take_turn(&mut self, turn: Turn<Lane>, filling: &mut Filling<'_, '_, impl Objects>) -> TurnEnd {
        let start = filling.packet.w.bit_len();
        let turn_end = end_of_turn(&turn, filling.packet, usize::MAX);
        let end = match turn.key {
            Lane::Objects => self.serve_objects(filling, turn_end),
            Lane::Attachments => self.serve_attachments(filling, turn_end),
            Lane::Channel(channel) => self.serve_channel(channel, filling, turn_end),
        };
        self.lanes.charge(turn, charge_for(end, filling.packet, start));
        if end == TurnEnd::Done && turn.key != Lane::Objects {
            self.lanes.set(turn.key, None);
        }
        end
    }

    fn serve_objects(&mut self, filling: &mut Filling<'_, '_, impl Objects>, outer_end: usize) -> TurnEnd {
        let Some(turn) = self.object_lanes.next() else { return TurnEnd::Done };
        let start = filling.packet.w.bit_len();
        let turn_end = end_of_turn(&turn, filling.packet, outer_end);
        let end = match turn.key {
            ObjectLane::Class(class) => filling.objects.write(class, filling.packet, turn_end, filling.sender),
            ObjectLane::LargeUpdates => self.serve_large_update(filling, turn_end),
        };
        self.object_lanes.charge(turn, charge_for(end, filling.packet, start));
        end
    }

    fn serve_channel(
        &mut self,
        channel: Channel,
        filling: &mut Filling<'_, '_, impl Objects>,
        turn_end: usize,
    ) -> TurnEnd {
        let Some(at) = self.channels.iter().position(|&(other, _)| other == channel) else { return TurnEnd::Done };
        let id = self.channels[at].1;
        match self.serve_queue(id, filling, turn_end) {
            QueueEnd::More => TurnEnd::More,
            QueueEnd::PacketFull => TurnEnd::PacketFull,
            end => {
                self.channels.swap_remove(at);
                filling.sender.hand_back(id, matches!(end, QueueEnd::Blocked));
                TurnEnd::Done
            }
        }
    }

    fn serve_attachments(&mut self, filling: &mut Filling<'_, '_, impl Objects>, turn_end: usize) -> TurnEnd {
        while let Some(&id) = self.attachments.front() {
            if !filling.packet.turn_goes_on(turn_end) {
                return TurnEnd::More;
            }
            let others_wait = self.attachments.len() > 1;
            let own_end =
                if others_wait { turn_end.min(filling.packet.w.bit_len() + USUAL_TURN_BITS) } else { turn_end };
            match self.serve_queue(id, filling, own_end) {
                QueueEnd::More => self.attachments.rotate_left(1),
                QueueEnd::PacketFull => return TurnEnd::PacketFull,
                end => {
                    self.attachments.pop_front();
                    filling.sender.hand_back(id, matches!(end, QueueEnd::Blocked));
                }
            }
        }
        filling.objects.on_attachments_sent(filling.sender);
        TurnEnd::Done
    }

    fn serve_large_update(&mut self, filling: &mut Filling<'_, '_, impl Objects>, turn_end: usize) -> TurnEnd {
        let Some(id) = self.large_updates.pop_front() else { return TurnEnd::Done };
        let start = filling.packet.w.bit_len();
        let end = self.serve_queue(id, filling, turn_end);
        if let (QueueEnd::Empty, QueueKey::LargeUpdates(root)) = (&end, filling.sender.key(id)) {
            filling.objects.on_large_update_sent(root);
            // A blocked queue is offered again only after bits were written, so filling a packet always ends.
            if filling.packet.w.bit_len() > start {
                filling.sender.retry_blocked();
            }
        }
        match end {
            QueueEnd::Empty | QueueEnd::Blocked => filling.sender.hand_back(id, matches!(end, QueueEnd::Blocked)),
            _ => self.large_updates.insert(self.large_updates.len().min(LARGE_UPDATES_AT_ONCE - 1), id),
        }
        if let QueueEnd::PacketFull = end { TurnEnd::PacketFull } else { TurnEnd::More }
    }

    #[inline]
    fn serve_queue(&mut self, id: QueueId, filling: &mut Filling<'_, '_, impl Objects>, turn_end: usize) -> QueueEnd {
        let Filling { packet, sender, objects } = filling;
        self.steps += 1;
        loop {
            match sender.peek(id, packet.size()) {
                Next::Nothing => return QueueEnd::Empty,
                Next::Blocked => return QueueEnd::Blocked,
                _ if !packet.turn_goes_on(turn_end) => return QueueEnd::More,
                Next::Gate(gate) if objects.open_gate(gate, sender) => {}
                Next::Gate(_) => return QueueEnd::Blocked,
                Next::Blob(source, _) if objects.holds_back(id, &source, sender) => return QueueEnd::Blocked,
                Next::Blob(source, attachment) => {
                    match attachment.map_or(Clearance::Go, |attachment| objects.precede(attachment, packet, sender)) {
                        Clearance::Wait => return QueueEnd::Blocked,
                        Clearance::Go if sender.write(id, source, packet, turn_end) => {}
                        Clearance::Go | Clearance::NextPacket => return QueueEnd::PacketFull,
                    }
                }
            }
        }
    }
}

/// The bit at which a turn ends. One that nobody waits for lasts as long as the turn that it is part of.
#[inline]
fn end_of_turn<K>(turn: &Turn<K>, packet: &Packet<'_>, outer_end: usize) -> usize {
    let start = packet.w.bit_len();
    let available = packet.allowance().min(outer_end - start);
    let Some(share) = turn.share_of(available) else { return outer_end };
    let bits = share.max(USUAL_TURN_BITS.min(available / 2)).max(1);
    start.saturating_add(bits).min(outer_end)
}

/// The bits that a turn took. An item that not even an empty packet holds costs all of it, so that it blocks no others.
#[inline]
fn charge_for(end: TurnEnd, packet: &Packet<'_>, start: usize) -> usize {
    if end == TurnEnd::PacketFull && !packet.has_content() { 8 * packet.size() } else { packet.w.bit_len() - start }
}
