//! The server's methods for input and for predicted spawns, and their step of the tick.

use std::collections::BTreeSet;
use std::time::Duration;

use netblob_core::{Audience, ConnectionId, ObjectId, Replicated};

use super::{Server, find};
use crate::config::Config;
use crate::error::Error;
use crate::replication::{Object, PeerIndex, Replicator, Viewers};
use crate::steering::{Input, Pawns, Spans, SpawnKey, Taken};

/// What a server keeps if its protocol has inputs and its ticks have a length.
pub(super) struct Inputs {
    pub(super) pawns: Pawns,
    /// The roots that have predictors beside their owner.
    pub(super) predicted: BTreeSet<ObjectId>,
}

impl Inputs {
    pub(super) fn new(spans: Spans) -> Box<Self> {
        Box::new(Self { pawns: Pawns::new(spans), predicted: BTreeSet::new() })
    }
}

/// # Input
///
/// These need a [`tick_length`](Config::tick_length). They fail if the pawn is stale or a subobject, or if the type is not
/// among the protocol's `inputs`.
#[allow(clippy::missing_errors_doc)]
impl Server {
    /// What a pawn does in the coming tick. Call it once before each [`Server::tick`], after the packets have been read.
    /// A second call for the same tick fails, so that no press is applied twice.
    ///
    /// The first call makes the object a pawn. Its owner may then steer it, and gets its state ahead of other objects.
    /// It is published in every tick, whatever its [update rate](Server::set_update_rate) was.
    pub fn take_input<I: Replicated>(&mut self, pawn: impl Into<ObjectId>) -> Result<Input<I>, Error> {
        let (pawn, tick) = (pawn.into(), self.current_tick().next());
        let pawns = enlist::<I>(&mut self.inputs, &mut self.replicator, pawn)?;
        let taken = pawns.take(pawn, tick, &self.replicator.world().registry)?;
        Ok(self.hand_out(taken))
    }

    /// An input with a press that came after its tick, by at most 250 ms. It has its original tick, values, view and
    /// spawn keys. Act on its presses alone, as the pawn has already moved in that tick.
    ///
    /// A late press that is not taken in time is [counted as lost](crate::Stats::presses_lost).
    pub fn take_late_press<I: Replicated>(&mut self, pawn: impl Into<ObjectId>) -> Result<Option<Input<I>>, Error> {
        let (pawn, tick) = (pawn.into(), self.current_tick().next());
        let pawns = enlist::<I>(&mut self.inputs, &mut self.replicator, pawn)?;
        let taken = pawns.take_late_press(pawn, tick, &self.replicator.world().registry)?;
        Ok(taken.map(|taken| self.hand_out(taken)))
    }

    /// Gives a pawn its input for the coming tick, as a bot does. It replaces any that the owner has sent, and
    /// ends the wait for late presses.
    pub fn supply_input<I: Replicated>(&mut self, pawn: impl Into<ObjectId>, value: &I) -> Result<(), Error> {
        let (pawn, tick) = (pawn.into(), self.current_tick().next());
        let pawns = enlist::<I>(&mut self.inputs, &mut self.replicator, pawn)?;
        pawns.supply(pawn, tick, value, &self.replicator.world().registry)
    }

    /// Limits the view, and counts the input for its connection.
    fn hand_out<I>(&mut self, mut taken: Taken<I>) -> Input<I> {
        let coming = self.current_tick().next();
        if let Some(peer) = taken.driver.and_then(|id| find(&mut self.peers, id))
            && let Some((reporter, inputs)) = peer.reporter.as_mut().zip(self.inputs.as_ref())
        {
            let spans = inputs.pawns.spans;
            let round_trip = peer.endpoint.connection.round_trip();
            let by_link =
                spans.time_of(taken.input.tick) - believable_lag(round_trip, taken.early, spans, &self.config);
            let earliest = by_link.max(spans.time_of(coming - 1) - self.config.max_rewind);
            taken.input.view_was_limited = taken.input.view < earliest;
            taken.input.view = taken.input.view.max(earliest);
            reporter.on_taken(&taken);
        }
        taken.input
    }

    /// Spawns an object that a client has predicted, as [`Server::spawn`] and then [`Server::set_spawn_key`] do.
    pub fn spawn_predicted<T: Replicated>(&mut self, value: &T, key: SpawnKey) -> Result<Object<T>, Error> {
        self.check_key(key)?;
        let object = self.spawn(value)?;
        self.set_spawn_key(object, key)?;
        Ok(object)
    }

    /// Tells the client that steers a key's pawn which object the key has spawned, and makes that client the object's
    /// only [predictor](Audience::PREDICTORS). Nobody else learns of the key. Call it in the tick of the spawn.
    ///
    /// With a key that has been used, or whose pawn no client steers, the object stays an ordinary one. A key that is
    /// over 250 ms old fails, as its client may have been told that it was refused.
    pub fn set_spawn_key(&mut self, object: impl Into<ObjectId>, key: SpawnKey) -> Result<(), Error> {
        let (object, driver) = (object.into(), self.check_key(key)?);
        if self.replicator.root_of(object)? != object {
            return Err(Error::Subobject(object));
        }
        let Some(driver) = driver else { return Ok(()) };
        let reporter = find(&mut self.peers, driver).and_then(|peer| peer.reporter.as_mut());
        match reporter.is_some_and(|reporter| reporter.add_answer(key, object)) {
            true => self.set_audience(object, Audience::PREDICTORS, Viewers::Only(vec![driver])),
            false => Ok(()),
        }
    }

    /// Gives the connection that steers the key's pawn, unless it has lost that right since its input was taken.
    fn check_key(&self, key: SpawnKey) -> Result<Option<ConnectionId>, Error> {
        let pawns = &self.inputs.as_ref().ok_or(Error::NoTickLength)?.pawns;
        let coming = self.current_tick().next();
        match (coming - pawns.spans.late..=coming).contains(&key.tick) {
            true => {
                Ok(pawns.driver_at(key.pawn, key.tick).filter(|&id| driver_of(&self.replicator, key.pawn) == Some(id)))
            }
            false => Err(Error::StaleSpawnKey(key.tick)),
        }
    }

    /// Notes that a root's predictors have changed.
    pub(super) fn on_predictors(&mut self, root: ObjectId, has_any: bool) {
        if let Some(inputs) = &mut self.inputs {
            _ = if has_any { inputs.predicted.insert(root) } else { inputs.predicted.remove(&root) };
        }
    }

    /// Due before a tick is published. A prediction is held against the state of each tick, so none may be left out.
    pub(super) fn schedule_predicted(&mut self) {
        if let Some(inputs) = &mut self.inputs {
            inputs.predicted.retain(|&root| self.replicator.publish_every_tick(root).is_ok());
        }
    }

    /// Due when a tick is complete.
    pub(super) fn report_inputs(&mut self) {
        let tick = self.current_tick();
        let Self { inputs: Some(inputs), peers, replicator, recipients, .. } = self else { return };
        peers.iter_mut().flatten().flat_map(|peer| &mut peer.reporter).for_each(|reporter| reporter.begin_report(tick));
        inputs.pawns.end_tick(
            tick,
            |pawn| replicator.root_of(pawn).ok().map(|_| driver_of(replicator, pawn)),
            |driver, note| {
                find(peers, driver).into_iter().flat_map(|it| &mut it.reporter).for_each(|it| it.add_pawn(note))
            },
        );
        for &root in &inputs.predicted {
            recipients.clear();
            replicator.predictors_to_notify(root, inputs.pawns.spans.kept, recipients);
            for &index in &*recipients {
                let peer = peers[index].as_mut().filter(|peer| inputs.pawns.driver(root) != Some(peer.id));
                peer.into_iter().flat_map(|peer| &mut peer.reporter).for_each(|reporter| reporter.add_predicted(root));
            }
        }
        for peer in peers.iter_mut().flatten() {
            let (outbound, world) = replicator.outbound(PeerIndex::of(peer.id));
            peer.reporter.iter_mut().for_each(|reporter| reporter.end_report(outbound, world));
        }
    }
}

fn enlist<'a, I: Replicated>(
    inputs: &'a mut Option<Box<Inputs>>,
    replicator: &mut Replicator,
    pawn: ObjectId,
) -> Result<&'a mut Pawns, Error> {
    let kind = replicator.world().registry.input_index::<I>()?;
    let pawns = &mut inputs.as_mut().ok_or(Error::NoTickLength)?.pawns;
    replicator.publish_every_tick(pawn)?;
    pawns.enlist(pawn, kind, driver_of(replicator, pawn));
    Ok(pawns)
}

/// A root is steered by its owner, while that may see it.
fn driver_of(replicator: &Replicator, root: ObjectId) -> Option<ConnectionId> {
    replicator.owner(root).filter(|&owner| replicator.is_viewer(owner) && replicator.sees(PeerIndex::of(owner), root))
}

/// How far before its tick an honest input's view can be: the scene's way to the client and its delay there, the
/// input's way back, and the ticks that it waited here.
fn believable_lag(round_trip: Duration, early: u64, spans: Spans, config: &Config) -> Duration {
    let scene_delay = config.interpolation_delay.saturating_mul(2).max(*config.scene_delay.start());
    round_trip.saturating_add(scene_delay).saturating_add(spans.length_of(early + 3))
}
