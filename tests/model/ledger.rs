//! The blobs sent in one direction of one connection, and the checks on their arrival.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use netblob::{Blob, Channel, Delivery, Error, NetBlob, NetRef, ObjectId, SendOptions, Stats, Target, TargetKey};

use super::types::{self, Bulk, Decree, MAX_BLOB, Note, Poke};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    Channel(u8),
    Object(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Note(usize),
    Bulk(usize),
    Poke,
}

/// One blob, from which its whole content follows.
#[derive(Clone, Copy, Debug)]
pub struct Letter {
    serial: u32,
    pub shape: Shape,
    delivery: Delivery,
    queue: Queue,
    urgent: bool,
    has_name: bool,
    pub target: Option<Target>,
    pub about: Option<ObjectId>,
}

/// Either end's `send_with`.
pub trait Post {
    fn post<T: NetBlob>(&mut self, blob: &T, options: SendOptions) -> Result<(), Error>;
}

impl Letter {
    /// `on` is an object and its root.
    pub fn random(serial: u32, on: Option<(ObjectId, ObjectId)>, about: Option<ObjectId>, random: &mut Rng) -> Self {
        let shape = match random.u32(..200) {
            0 => Shape::Bulk(MAX_BLOB),
            1 => Shape::Note(random.usize(..MAX_BLOB - 100)),
            2..10 => Shape::Bulk(random.usize(4..3000)),
            10..40 => Shape::Note(random.usize(150..900)),
            40..80 => Shape::Poke,
            _ => Shape::Note(random.usize(..50)),
        };
        let (channel, key) = (random.u8(..3), random.u32(..8));
        Self {
            serial,
            shape,
            delivery: [Delivery::Reliable, Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable]
                [random.usize(..4)],
            queue: on.map_or(Queue::Channel(channel), |(_, root)| Queue::Object(root)),
            urgent: random.u32(..8) == 0,
            has_name: serial.is_multiple_of(3),
            target: on.map(|(id, _)| if key < 2 { Target::keyed(id, TargetKey::new(key)) } else { id.into() }),
            about: about.filter(|_| matches!(shape, Shape::Note(_))),
        }
    }

    /// Small and reliable, as the broadcasts are that queues share.
    pub fn small(serial: u32, channel: u8, random: &mut Rng) -> Self {
        let shape = if random.bool() { Shape::Poke } else { Shape::Note(random.usize(..30)) };
        let (delivery, queue) = (Delivery::Reliable, Queue::Channel(channel));
        Self { serial, shape, delivery, queue, urgent: false, has_name: false, target: None, about: None }
    }

    fn bytes(&self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        Rng::with_seed(self.serial.into()).fill(&mut bytes);
        bytes.iter_mut().zip(self.serial.to_le_bytes()).for_each(|(byte, serial)| *byte = serial);
        bytes
    }

    fn name(&self) -> Option<netblob::NetName> {
        self.has_name.then(|| types::name(self.serial % 7))
    }

    pub fn send(&self, end: &mut impl Post) -> Result<(), Error> {
        let mut options = SendOptions::new().delivery(self.delivery);
        options = match (self.target, self.queue) {
            (Some(target), _) => options.on(target),
            (None, Queue::Channel(channel)) => options.channel(Channel::new(channel)),
            (None, Queue::Object(_)) => options,
        };
        if self.urgent {
            options = options.urgent();
        }
        match self.shape {
            Shape::Poke => end.post(&Poke(self.serial), options),
            Shape::Bulk(len) => end.post(&Bulk(self.bytes(len).into()), options),
            Shape::Note(len) => {
                let about = self.about.map(NetRef::from);
                end.post(&Note { serial: self.serial, about, name: self.name(), body: self.bytes(len) }, options)
            }
        }
    }
}

struct Sent {
    letter: Letter,
    tick: u64,
    /// Whether the reference must come through, must be withheld, or may do either.
    shown: Option<bool>,
}

#[derive(Default)]
pub struct Ledger {
    in_transit: BTreeMap<u32, Sent>,
    /// The reliable and ordered blobs of each queue that may still arrive.
    queues: BTreeMap<Queue, VecDeque<u32>>,
    /// Attachments from a client may be refused, and so skipped.
    pub refusable: bool,
    skipped_reliable: u64,
    missing_others: u64,
    pub decrees: i64,
}

impl Ledger {
    pub fn sent(&mut self, letter: Letter, tick: u64, shown: Option<bool>) {
        if letter.delivery != Delivery::Unreliable {
            self.queues.entry(letter.queue).or_default().push_back(letter.serial);
        }
        self.in_transit.insert(letter.serial, Sent { letter, tick, shown });
        // The record of a very long game has to stay small too.
        if letter.serial.is_multiple_of(1024) {
            self.forget(|sent| sent.tick + 20_000 < tick);
        }
    }

    fn forget(&mut self, old: impl Fn(&Sent) -> bool) {
        for (_, sent) in self.in_transit.extract_if(.., |_, sent| old(sent)).collect::<Vec<_>>() {
            self.write_off(&sent.letter);
        }
        self.queues.values_mut().for_each(|queue| queue.retain(|serial| self.in_transit.contains_key(serial)));
        self.queues.retain(|_, queue| !queue.is_empty());
    }

    fn write_off(&mut self, letter: &Letter) {
        let reliable = letter.delivery == Delivery::Reliable;
        assert!(!reliable || (self.refusable && letter.target.is_some()), "3: {letter:?} was skipped");
        *if reliable { &mut self.skipped_reliable } else { &mut self.missing_others } += 1;
    }

    pub fn receive(&mut self, blob: &Blob) {
        if blob.get::<Decree>().expect("3: not whole").is_some() {
            self.decrees -= 1;
            return assert!(self.decrees >= 0, "3: an empty blob arrived twice");
        }
        let note = blob.get::<Note>().expect("3: not whole");
        let bulk = blob.get::<Bulk>().expect("3: not whole");
        let serial = match (&note, &bulk) {
            (Some(note), _) => note.serial,
            (_, Some(bulk)) => u32::from_le_bytes(*bulk.0.as_bytes().first_chunk().expect("3: not whole")),
            _ => blob.get::<Poke>().expect("3: not whole").expect("3: an unknown type").0,
        };
        let Sent { letter, shown, .. } =
            self.in_transit.remove(&serial).expect("3: a blob came twice, or out of order");
        let envelope = blob.envelope();
        assert_eq!((envelope.delivery, envelope.target), (letter.delivery, letter.target), "3: another envelope");
        match (letter.shape, note, bulk) {
            (Shape::Note(len), Some(note), _) => {
                assert!(note.body == letter.bytes(len) && note.name == letter.name(), "3: {letter:?} was changed");
                let about = note.about.and_then(|about| about.id());
                assert!(about.is_none() || about == letter.about, "5: a reference names another object");
                assert!(
                    shown.is_none_or(|shown| shown == about.is_some()),
                    "6: {letter:?} has the reference {about:?}"
                );
            }
            (Shape::Bulk(len), _, Some(bulk)) => {
                assert!(bulk.0.as_bytes() == letter.bytes(len), "3: {letter:?} was changed")
            }
            (shape, ..) => assert_eq!(shape, Shape::Poke, "3: another type"),
        }
        while letter.delivery != Delivery::Unreliable
            && let Some(earlier) = self.queues.get_mut(&letter.queue).and_then(|queue| queue.pop_front())
            && earlier != serial
        {
            let overtaken = self.in_transit.remove(&earlier).expect("queued blobs are in transit");
            self.write_off(&overtaken.letter);
        }
    }

    /// The reliable blobs up to a tick that have not arrived.
    fn overdue(&self, tick: u64) -> impl Iterator<Item = Letter> {
        let sent = self.in_transit.values().filter(move |sent| sent.tick <= tick);
        sent.map(|sent| sent.letter).filter(|letter| letter.delivery == Delivery::Reliable)
    }

    pub fn check_despawn(&self, id: ObjectId, tick: u64) {
        let late = self.overdue(tick).find(|letter| letter.target.is_some_and(|on| on.object == id));
        assert!(late.is_none(), "4: {id} left at tick {tick}, ahead of {late:?}");
    }

    pub fn check_resync(&self, tick: u64) {
        let late = self.overdue(tick).next();
        assert!(late.is_none(), "3: the resync of tick {tick} came ahead of {late:?}");
    }

    pub fn check_end(&mut self, sender: &Stats, receiver: &Stats) {
        self.forget(|_| true);
        assert_eq!((self.decrees, sender.blobs_pending), (0, 0), "3: reliable blobs never arrived");
        assert!(self.skipped_reliable <= receiver.blobs_refused, "8: attachments were refused without being counted");
        let dropped = sender.blobs_dropped_unsent + receiver.blobs_dropped_received + receiver.blobs_refused;
        assert!(self.missing_others <= dropped || sender.packets_lost > 0, "8: blobs were lost without being counted");
    }
}
