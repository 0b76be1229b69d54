//! The one way in which a packet is read: by the server, by a client, and by the traffic tools.
//!
//! All of a packet is parsed before any of it counts. It is then taken in this order: acknowledgements, names, despawns,
//! records, blobs and snapshots, and last the despawns of objects that those blobs are attached to.

use std::time::Duration;

use netblob_core::BitReader;

use super::Endpoint;
use crate::blob::{Content, Delivered, Receiver, Sender};
use crate::connection::Incoming;
use crate::error::{DisconnectReason, PacketError, Violation};
use crate::packet::codes::{self, Parsed};
use crate::packet::section::Section;
use crate::packet::status::Status;
use crate::packet::trail::{Parser, Step};
use crate::registry::Registry;
use crate::replication::{Inbound, Notice};
use crate::steering::{ChainHead, Feedback};
use crate::tick::{Clock, Tick};

/// What a refused packet counts for against the inbound limit, for each of its bytes: it may have cost the most.
const REFUSED_WORK: usize = 16;

/// What each input counts for, as a few bits of a packet make a whole one.
const INPUT_WORK: usize = 64;

/// Takes what a packet brings.
pub(crate) trait Inbox {
    fn notice(&mut self, _: Notice) {}

    /// Reads a section of inputs, and counts them. They count for nothing until [`Inbox::on_accepted`].
    fn read_inputs(&mut self, r: &mut BitReader<'_>, parser: &mut Parser<'_>) -> Parsed<usize> {
        ChainHead::read(r, Tick::default(), parser)?.skip_inputs(r, parser)
    }

    fn on_accepted(&mut self) {}

    /// A blob of the type with this wire index. It has to be [released](Receiver::release), now or later.
    fn blob(&mut self, blob: Delivered, index: u32, clock: Clock, receiver: &mut Receiver);
}

impl Endpoint {
    /// Whether the peer has used up what it may make us read before the next tick.
    #[inline]
    pub(crate) fn is_over_inbound_limit(&self) -> bool {
        self.inbound_work > self.receiver.limits().inbound_per_tick()
    }

    /// Reads a packet. One from the server needs the `objects` that earlier ones have brought. Returns the packet's
    /// clock if it was a data packet and has been taken in.
    pub(crate) fn receive(
        &mut self,
        now: Duration,
        packet: &[u8],
        mut objects: Option<&mut Inbound>,
        registry: &Registry,
        inbox: &mut impl Inbox,
    ) -> Parsed<Option<Clock>> {
        self.trail.rewind();
        self.importer.discard();
        self.feedback.clear();
        let result = self.connection.open(now, packet, registry, &mut self.trail).and_then(|data| match data {
            Some(data) => self.receive_data(data, objects.as_deref_mut(), registry, inbox),
            None => Ok(None),
        });
        let mut work = self.receiver.finish_packet() + packet.len();
        if let Err(error) = &result {
            self.delivered.clear();
            if let Some(reason) = objects.and_then(|objects| objects.on_refused(error)) {
                self.connection.close(reason);
            }
            self.connection.refuse(error);
            work += packet.len().min(u16::MAX.into()) * REFUSED_WORK;
        }
        self.inbound_work = self.inbound_work.saturating_add(work);
        result
    }

    fn receive_data(
        &mut self,
        mut data: Incoming<'_>,
        mut objects: Option<&mut Inbound>,
        registry: &Registry,
        inbox: &mut impl Inbox,
    ) -> Parsed<Option<Clock>> {
        let sequence = data.sequence;
        let mut parser = Parser { registry, importer: &mut self.importer, trail: &mut self.trail };
        let mut clock = Some(Clock::default());
        if let Some((objects, terms)) = objects.as_deref_mut().zip(self.connection.terms()) {
            clock = objects.begin_packet(&mut data.r, sequence, terms, &mut parser)?;
        }
        let sections = match clock {
            Some(clock) => {
                let stages = Stages {
                    receiver: &mut self.receiver,
                    objects: objects.as_deref_mut(),
                    feedback: &mut self.feedback,
                    inbox,
                };
                read_sections(&mut data.r, clock.tick, stages, &mut parser)?
            }
            None => None,
        };
        let Some((clock, Sections { credit, inputs, status })) = clock.zip(sections) else {
            self.connection.count_ignored();
            return Ok(None);
        };

        self.inbound_work += inputs * INPUT_WORK;
        self.connection.accept(data)?;
        inbox.on_accepted();
        parser.importer.commit();
        if let Some(credit) = credit {
            self.sender.on_credit(sequence, credit);
        }
        if let Some(status) = status {
            self.status.on_received(sequence, status);
        }
        self.receiver.commit(sequence, self.connection.now(), &mut parser, &mut self.delivered)?;
        match deliver(&mut self.delivered, clock, &mut self.receiver, objects, &mut parser, inbox) {
            Err(DisconnectReason::Violation(violation)) => return Err(violation.into()),
            Err(reason) => self.connection.close(reason),
            Ok(()) => {}
        }
        Ok(Some(clock))
    }
}

/// What the sections say that has no stage of its own.
struct Sections {
    credit: Option<u64>,
    inputs: usize,
    status: Option<Status>,
}

/// Where the sections wait until the whole packet has parsed.
struct Stages<'a, I> {
    receiver: &'a mut Receiver,
    objects: Option<&'a mut Inbound>,
    feedback: &'a mut Feedback,
    inbox: &'a mut I,
}

/// Parses and stages every section. Gives `None` if the packet is too old to be understood.
fn read_sections(
    r: &mut BitReader<'_>,
    tick: Tick,
    Stages { receiver, mut objects, feedback, inbox }: Stages<'_, impl Inbox>,
    parser: &mut Parser<'_>,
) -> Parsed<Option<Sections>> {
    let (mut credit, mut sent, mut inputs, mut status) = (None, tick, 0, None);
    loop {
        match (Section::read(r)?, objects.as_deref_mut()) {
            (Section::End, _) => {
                parser.trail.mark(r, || Step::End);
                return Ok(Some(Sections { credit, inputs, status }));
            }
            (Section::Blobs, _) => receiver.read_section(r, sent, parser)?,
            (Section::Credit, _) => {
                let low = *credit.insert(Sender::read_credit(r)?);
                parser.trail.mark(r, || Step::Credit(low));
            }
            (Section::Status, objects) => {
                let status = status.insert(Status::read(r, objects.is_some())?);
                parser.trail.mark(r, || Step::Status(status.clone()));
            }
            (Section::Unknown(number), _) => {
                codes::skip_counted(r)?;
                parser.trail.mark(r, || Step::UnknownSection(number));
            }
            (Section::Records, Some(objects)) => {
                if !objects.read_records(r, parser)? {
                    return Ok(None);
                }
            }
            (Section::Despawns, Some(objects)) => objects.read_despawns(r, parser)?,
            (Section::Synced, Some(objects)) => objects.read_synced(r, parser),
            (Section::Known, Some(objects)) => objects.read_claim(r, parser)?,
            (Section::Sent, Some(_)) => {
                sent = tick.next() - r.read_golomb(0)?;
                parser.trail.mark(r, || Step::Sent(sent));
            }
            (Section::InputReport, Some(_)) => {
                feedback.read_report(r, tick)?;
                parser.trail.mark(r, || Step::InputReport);
            }
            (Section::SpawnAnswers, Some(_)) => {
                feedback.read_answers(r, tick)?;
                parser.trail.mark(r, || Step::SpawnAnswers);
            }
            (Section::Inputs, None) => inputs += inbox.read_inputs(r, parser)?,
            (Section::Inputs, Some(_)) => return Err(PacketError::Malformed("the server's packet has inputs")),
            (_, None) => return Err(PacketError::Malformed("a client's packet has a section about objects")),
        }
    }
}

/// Hands an accepted packet's objects and blobs to the inbox.
#[inline]
fn deliver(
    blobs: &mut Vec<Delivered>,
    clock: Clock,
    receiver: &mut Receiver,
    objects: Option<&mut Inbound>,
    parser: &mut Parser<'_>,
    inbox: &mut impl Inbox,
) -> Result<(), DisconnectReason> {
    let Some(objects) = objects else {
        return blobs.drain(..).try_for_each(|blob| match blob.content {
            Content::Blob(index) => {
                inbox.blob(blob, index, clock, receiver);
                Ok(())
            }
            Content::Snapshot => Err(DisconnectReason::Violation(Violation::ForbiddenType("an object"))),
        });
    };
    let registry = parser.registry;
    let targets = blobs.iter().filter_map(|blob| Some(blob.target?.object));
    objects.commit_packet(targets, registry, &mut |notice| inbox.notice(notice))?;
    for blob in blobs.drain(..) {
        match blob.content {
            Content::Snapshot => {
                receiver.release(blob.delivery, &blob.payload);
                objects.apply_snapshot(&blob.payload, parser, &mut |notice| inbox.notice(notice))?;
            }
            _ if blob.target.is_some_and(|target| !objects.mirror().holds(target.object)) => receiver.discard(&blob),
            Content::Blob(index) => inbox.blob(blob, index, clock, receiver),
        }
    }
    objects.commit_held_back(registry, &mut |notice| inbox.notice(notice))?;
    objects.end_packet();
    Ok(())
}
