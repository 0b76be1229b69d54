//! The steps of the server's tick.

use std::time::Duration;

use netblob_core::ConnectionId;

use super::{Server, ServerEvent};
use crate::replication::PeerIndex;
use crate::tick::{ServerTime, Tick};

impl Server {
    /// Makes everything since the last tick take effect together, and runs the timers.
    pub fn tick(&mut self, now: Duration) -> Tick {
        let now = self.time.advance(now);
        self.hand_out_batch();
        for index in (0..self.peers.len()).map(PeerIndex::new) {
            self.tick_connection(index, now);
        }
        self.schedule_predicted();
        self.replicator.refresh();
        self.keep_what_the_last_tick_showed();
        self.replicator.publish(now);
        self.send_despawns();
        for index in (0..self.peers.len()).map(PeerIndex::new) {
            if let Some(peer) = &mut self.peers[index] {
                let (outbound, world) = self.replicator.outbound(index);
                peer.end_tick(outbound, world, &self.config);
                self.replicator.end_tick_for(index, peer.is_in_play());
            }
        }
        self.replicator.end_tick();
        self.report_inputs();
        self.current_tick()
    }

    /// The last tick, or 0 before the first.
    pub fn current_tick(&self) -> Tick {
        self.replicator.world().clock.tick
    }

    /// The time of the last tick, on the clock that [`Client::server_time`](crate::Client::server_time) follows.
    pub fn current_time(&self) -> ServerTime {
        ServerTime::new(self.replicator.world().clock.time())
    }

    /// Runs a connection's timers, and removes it once it has ended and has had the chance to say so.
    #[inline]
    fn tick_connection(&mut self, index: PeerIndex, now: Duration) {
        let load =
            self.recorder.as_ref().and_then(|_| self.stats(self.peers[index].as_ref()?.id)).map(|stats| stats.load);
        let Some(peer) = &mut self.peers[index] else { return };
        let (outbound, world) = self.replicator.outbound(index);
        let Some(reason) = peer.tick(now, load, outbound, world, &self.config) else { return };
        let id = peer.id;
        self.events.push_back(ServerEvent::Disconnected { connection: id, reason });
        if let (Some(tap), Some(stats), Some(recorder)) = (peer.take_tap(), self.stats(id), &mut self.recorder) {
            recorder.end(id, stats, *tap);
        }
        self.peers[index] = None;
        self.replicator.disconnect(index);
        // An index whose generations are used up is retired, so that no ID ever comes back.
        self.vacant.extend(id.generation().checked_add(1).map(|next| ConnectionId::from_parts(id.index(), next)));
    }

    /// Takes the snapshots and last states of what the coming tick removes or hides.
    fn keep_what_the_last_tick_showed(&mut self) {
        self.replicator.removals(&mut self.removals);
        let (outbounds, world) = self.replicator.outbounds();
        for removal in self.removals.drain(..) {
            if let Some(peer) = &mut self.peers[removal.peer] {
                let mut snapshots = peer.snapshots(&mut outbounds[removal.peer.index()], world, &self.config);
                snapshots.before_removal(removal.replica, removal.member);
            }
        }
        outbounds.iter_mut().for_each(|outbound| outbound.begin_departures(world, &mut self.departures));
        for (index, departure) in &mut self.departures {
            if let Some(peer) = &mut self.peers[*index] {
                peer.snapshots(&mut outbounds[index.index()], world, &self.config).before_departure(departure);
            }
        }
    }

    fn send_despawns(&mut self) {
        let (outbounds, world) = self.replicator.outbounds();
        for (index, departure) in self.departures.drain(..) {
            if let Some(peer) = &mut self.peers[index] {
                peer.snapshots(&mut outbounds[index.index()], world, &self.config).depart(departure);
            }
        }
    }
}
