//! A client's side of the game, and the checks on what it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use netblob::matches::Epoch;
use netblob::{
    Client, ClientEvent, ConnectionId, DisconnectReason, Error, NetBlob, NetRef, NetTypeId, ObjectId, Replicated,
    SendOptions, Stats,
};

use super::Summary;
use super::comings::KICK_REASON;
use super::ledger::{Ledger, Letter, Post, Shape};
use super::record::{Moment, Record};
use super::steering::{Driver, Referee};
use super::timeline::Timeline;
use super::types::{Decree, Part, Spark, Unit, Walker};

pub struct Player {
    pub id: ConnectionId,
    pub up: Ledger,
    pub down: Ledger,
    pub is_kicked: bool,
    pub is_host: bool,
    pub frozen_until: Duration,
    pub driver: Driver,
    timeline: Timeline,
    /// The tick of each resync that it has not heard of.
    pub resyncs: BTreeMap<Epoch, u64>,
    pub answered: Epoch,
    epoch: Epoch,
    random: Rng,
    serial: u32,
    /// What the events say is here, and each one's root.
    held: BTreeMap<ObjectId, ObjectId>,
    /// The game's own copies, kept up by `apply` and `reset` alone.
    units: BTreeMap<ObjectId, Unit>,
    owned: BTreeSet<ObjectId>,
    confirmed: BTreeMap<ObjectId, u64>,
    /// Roots that were not in their last state at their despawn. They must have come again with the same packet.
    outdated: BTreeSet<ObjectId>,
    synced: bool,
}

impl Post for Client {
    fn post<T: NetBlob>(&mut self, blob: &T, options: SendOptions) -> Result<(), Error> {
        self.send_with(blob, options)
    }
}

impl Player {
    pub fn new(id: ConnectionId, seed: u64) -> Self {
        let (mut up, down, held, units, owned, confirmed, outdated): (Ledger, _, _, _, _, _, _) = Default::default();
        up.refusable = true;
        let random = Rng::with_seed(seed);
        let (resyncs, answered, epoch) = Default::default();
        Self {
            id,
            up,
            down,
            is_kicked: false,
            is_host: false,
            frozen_until: Duration::ZERO,
            driver: Driver::new(!seed),
            timeline: Timeline::default(),
            resyncs,
            answered,
            epoch,
            random,
            serial: 0,
            held,
            units,
            owned,
            confirmed,
            outdated,
            synced: false,
        }
    }

    /// Loading takes a few ticks.
    pub fn load(&mut self, client: &mut Client) {
        if self.answered < self.epoch && self.random.u32(..8) == 0 {
            self.answered = self.epoch;
        }
        client.ready(self.answered);
    }

    pub fn send(&mut self, client: &mut Client, chance: f64) {
        if self.random.f64() >= chance || client.disconnect_reason().is_some() {
            return;
        }
        assert!(matches!(client.send(&Decree), Err(Error::WrongSender(_))), "7: a client sent the server's type");
        self.serial += 1;
        let on = self.random.choice(&self.held).map(|(&id, &root)| (id, root)).filter(|_| self.random.bool());
        let letter = Letter::random(self.serial, on, self.random.choice(self.held.keys()).copied(), &mut self.random);
        let allowed = letter.shape == Shape::Poke || on.is_none_or(|(_, root)| self.owned.contains(&root));
        assert_eq!(letter.send(client).is_ok(), allowed, "7: {letter:?}");
        if allowed {
            self.up.sent(letter, client.server_tick().get(), None);
        }
    }

    /// What a game does between reading its packets and its client's tick.
    pub fn frame(
        &mut self,
        client: &mut Client,
        now: Duration,
        record: &Record,
        referee: &mut Referee,
        summary: &mut Summary,
    ) {
        if client.is_connected() {
            self.timeline.frame(self.id, client, now, record, summary);
            self.driver.frame(self.id, client, now, referee);
        }
    }

    /// Runs after every packet.
    pub fn inspect(&mut self, client: &mut Client, record: &Record, summary: &mut Summary) {
        let mut touched = BTreeSet::new();
        while let Some(event) = client.poll_event() {
            summary.blobs_delivered += u64::from(matches!(event, ClientEvent::Blob { .. }));
            touched.extend(self.handle(event, client, record));
        }
        assert!(self.outdated.is_empty(), "2: {:?} left in another state than the last", self.outdated);
        for (&root, _) in self.held.iter().filter(|(id, root)| id == root) {
            let tick = client.confirmed_tick(root).expect("2: an object left without an event").get();
            let before = self.confirmed.insert(root, tick).unwrap_or(0);
            assert!(tick >= before, "2: {root} went back from tick {before} to {tick}");
            if tick > before || touched.contains(&root) {
                self.check(root, tick, client, record, summary);
            }
        }
    }

    /// Returns the root that the event concerns.
    fn handle(&mut self, event: ClientEvent, client: &mut Client, record: &Record) -> Option<ObjectId> {
        match event {
            // The driver checks these.
            ClientEvent::Spawned { kind, .. }
            | ClientEvent::Changed { kind, .. }
            | ClientEvent::Ownership { kind, .. }
            | ClientEvent::Despawned { kind, .. }
                if is_predicted(kind) =>
            {
                assert_eq!(self.answered, self.epoch, "6: a client that was not ready heard of a walker or a spark");
                None
            }
            ClientEvent::Spawned { id, root, kind, .. } => {
                assert_eq!(self.answered, self.epoch, "6: {id} came before the client was ready");
                assert!(root.is_none_or(|root| self.held.contains_key(&root)), "2: {id} came before its root");
                assert!(self.held.insert(id, root.unwrap_or(id)).is_none(), "2: {id} was spawned twice");
                self.outdated.remove(&id);
                self.units.extend(client.get(id).filter(|_| kind == Unit::OBJECT_ID).map(|unit| (id, unit)));
                Some(root.unwrap_or(id))
            }
            ClientEvent::Changed { id, tick, .. } => {
                let write = if tick.get().is_multiple_of(16) { Client::reset } else { Client::apply };
                self.units.entry(id).and_modify(|unit| _ = write(client, id, unit).expect("it is held"));
                Some(*self.held.get(&id).expect("2: a change to an object that is not here"))
            }
            ClientEvent::Ownership { id, owned, .. } => {
                assert!(if owned { self.owned.insert(id) } else { self.owned.remove(&id) }, "2: no change of owner");
                Some(id)
            }
            ClientEvent::Despawned { id, tick, .. } => {
                assert!(client.kind(id).is_some(), "{id} cannot be read at its despawn");
                self.down.check_despawn(id, tick.get());
                if self.units.contains_key(&id)
                    && record.remembers(tick.get())
                    && !record.was_far_behind(self.id, tick.get())
                    && !self.has_last_state(id, tick.get(), client, record)
                {
                    self.outdated.insert(id);
                }
                self.units.remove(&id);
                self.owned.remove(&id);
                Some(self.held.remove(&id).expect("2: a despawn of an object that is not here"))
            }
            ClientEvent::Resolved { id, target, .. } => {
                assert!(self.held.contains_key(&id) && self.held.contains_key(&target), "5: resolved too early");
                None
            }
            ClientEvent::Blob { blob, .. } => {
                let target = blob.envelope().target;
                assert!(target.is_none_or(|on| self.held.contains_key(&on.object)), "4: {target:?} is not here");
                self.down.receive(&blob);
                None
            }
            ClientEvent::Resync { epoch, .. } => {
                assert!(self.held.is_empty(), "2: {:?} outlasted a resync", self.held);
                self.down.check_resync(self.resyncs[&epoch]);
                self.resyncs.retain(|&later, _| later > epoch);
                (self.epoch, self.synced) = (epoch, false);
                None
            }
            ClientEvent::Disconnected { reason: DisconnectReason::Kicked { reason, .. }, .. } if self.is_kicked => {
                assert_eq!(reason, KICK_REASON, "3: the reason for a kick was changed");
                None
            }
            // The link has let nothing through for as long as a kick lasts.
            ClientEvent::Disconnected { reason: DisconnectReason::ClosedByPeer, .. } if self.is_kicked => None,
            ClientEvent::Synced { epoch, .. } => {
                assert_eq!((epoch, epoch), (self.epoch, self.answered), "2: synced in another epoch");
                assert!(!std::mem::replace(&mut self.synced, true), "synced twice");
                None
            }
            ClientEvent::Disconnected { reason, .. } => panic!("9: an honest client was disconnected: {reason}"),
            _ => None,
        }
    }

    /// A root leaves in its state of the last tick that showed it, or of the tick that despawned it. The record lacks
    /// the state in which one was hidden within a tick.
    fn has_last_state(&self, root: ObjectId, tick: u64, client: &Client, record: &Record) -> bool {
        let got: Unit = client.get(root).expect("it can be read at its despawn");
        let is_last_state = |moment: &Moment| {
            let Unit { position, health, log, bag, plan, .. } = &*moment.unit;
            (position, health, log) == (&got.position, &got.health, &got.log)
                && (got.bag.is_empty() || (moment.shows_owners_fields(self.id) && got.bag == *bag))
                && (got.plan.is_empty() || (moment.team.contains(&self.id) && got.plan == *plan))
        };
        let mut moments = [tick - 1, tick].into_iter().filter_map(|tick| record.at(root, tick));
        moments.any(|moment| is_last_state(moment) || moment.hidden_early.contains(&self.id))
    }

    pub fn check_all(&mut self, client: &Client, record: &Record, summary: &mut Summary) {
        assert_eq!(
            client.objects().filter(|&id| !client.kind(id).is_some_and(is_predicted)).collect::<BTreeSet<_>>(),
            self.held.keys().copied().collect(),
            "2: events were missed"
        );
        self.confirmed.retain(|root, &mut tick| self.held.contains_key(root) || record.remembers(tick));
        for (&root, _) in self.held.iter().filter(|(id, root)| id == root) {
            self.check(root, self.confirmed[&root], client, record, summary);
            self.check(root, client.known_tick(root).expect("it is held").get(), client, record, summary);
        }
    }

    fn check(&self, root: ObjectId, tick: u64, client: &Client, record: &Record, summary: &mut Summary) {
        if record.remembers(tick) {
            let moment = record.at(root, tick).expect("2: an object from before its spawn");
            assert!(moment.viewers.contains(&self.id), "6: {root} was hidden at tick {tick}");
            if !moment.hidden_early.contains(&self.id) {
                self.compare(root, moment, client, record, false);
                summary.states_checked += 1;
            }
        }
    }

    /// While the game runs, a reference may still be withheld. At the `end`, one to an object that is held may not.
    fn compare(&self, root: ObjectId, moment: &Moment, client: &Client, record: &Record, end: bool) {
        let number = if end { 1 } else { 2 };
        let (owns, on_team) = (moment.owner == Some(self.id), moment.team.contains(&self.id));
        let allow_withheld = |wanted: &mut NetRef, got: &NetRef| match got.id() {
            Some(id) => assert!(record.may_know(self.id, id), "6: a reference to the hidden {id}"),
            None if end && client.resolve(*wanted).is_some() => {}
            None => *wanted = NetRef::default(),
        };
        let got: Unit = client.get(root).expect("it is held");
        let (mut wanted, has_owners_fields) = (moment.unit_for(self.id), moment.shows_owners_fields(self.id));
        allow_withheld(&mut wanted.maker, &got.maker);
        wanted.friends.iter_mut().zip(&got.friends).for_each(|(wanted, got)| allow_withheld(wanted, got));
        assert_eq!(got, wanted, "{number}: {root} at {:?}", client.confirmed_tick(root));
        assert_eq!(self.units[&root], got, "{number}: `apply` left the game's copy of {root} behind");
        assert_eq!((client.owns(root), self.owned.contains(&root)), (owns, owns), "{number}: the owner of {root}");

        for (id, _) in self.held.iter().filter(|&(&id, &of)| of == root && id != root) {
            assert!(moment.parts.contains_key(id), "{number}: {root} has {id}, which it did not have then");
        }
        for (&id, (part, optional)) in &moment.parts {
            let Some(got) = client.get::<Part>(id) else {
                assert!(optional, "{number}: {root} lacks {id}");
                continue;
            };
            let mut wanted = Part {
                ammo: if has_owners_fields { part.ammo } else { 0 },
                aim: part.aim.filter(|_| on_team),
                ..*part
            };
            wanted.aim.iter_mut().zip(&got.aim).for_each(|(wanted, got)| allow_withheld(wanted, got));
            assert_eq!(got, wanted, "{number}: {id} of {root}");
        }
    }

    pub fn check_end(&mut self, client: &Client, server: &Stats, record: &Record, summary: &mut Summary) {
        self.check_all(client, record, summary);
        let now = |root: &ObjectId| record.at(*root, record.tick).expect("it is living");
        let wanted: BTreeSet<_> = record.living.iter().filter(|root| now(root).viewers.contains(&self.id)).collect();
        assert_eq!(self.held.values().collect::<BTreeSet<_>>(), wanted, "1: the client holds other objects");
        for root in wanted {
            assert!(now(root).is_synced, "1: {root} is seen but never due");
            self.compare(*root, now(root), client, record, true);
        }
        assert!(self.synced && self.resyncs.is_empty(), "1: the first sync never ended");
        self.down.check_end(server, &client.stats());
        self.up.check_end(&client.stats(), server);
    }
}

fn is_predicted(kind: NetTypeId) -> bool {
    kind == Walker::OBJECT_ID || kind == Spark::OBJECT_ID
}
