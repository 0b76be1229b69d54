//! A client's clocks, and its objects at a time on them.

use std::time::Duration;

use netblob_core::{ObjectId, Replicated};

use super::Client;
use crate::scene::{Scene, SceneEvent};
use crate::tick::{ServerTime, Tick};

/// # Time
///
/// The times that these give are valid from [`ClientEvent::Connected`](crate::ClientEvent::Connected) on, and never go
/// back while `now` does not.
impl Client {
    /// The newest tick that any packet has spoken of.
    pub fn server_tick(&self) -> Tick {
        self.clock.newest().tick
    }

    /// The time on the server's clock of a tick that would arrive `now`, smoothed against jitter and stalls. The server
    /// itself is half a round trip further.
    pub fn server_time(&self, now: Duration) -> ServerTime {
        ServerTime::new(self.time_on_server(self.time.peek(now)))
    }

    pub(super) fn time_on_server(&self, steady_now: Duration) -> Duration {
        match self.local.as_ref().zip(self.config.tick_length) {
            Some((local, tick_length)) => local.at(steady_now) + tick_length,
            None => self.clock.time(steady_now),
        }
    }

    /// The time to [sample](Client::sample) at: [`Client::server_time`] less the
    /// [interpolation delay](crate::Config::interpolation_delay).
    pub fn render_time(&self, now: Duration) -> ServerTime {
        self.server_time(now) - self.config.interpolation_delay
    }

    /// The time of the [scene](Client::scene) to draw: [`Client::server_time`] less a delay that follows the link's
    /// jitter and loss and the usual interval between updates. Without scenes it is [`Client::render_time`].
    ///
    /// On a [local link](crate::matches::LocalLink) the delay is one tick, plus the least
    /// [`scene_delay`](crate::Config::scene_delay).
    pub fn scene_time(&self, now: Duration) -> ServerTime {
        if let Some(local) = self.local.as_ref().filter(|_| self.playback.is_some()) {
            return ServerTime::new(local.at(self.time.peek(now))) - *self.config.scene_delay.start();
        }
        let time = self.server_time(now);
        time - self.playback.as_ref().map_or(self.config.interpolation_delay, |it| it.delay.at(time.get()))
    }

    pub(super) fn scene_delay(&self) -> Option<Duration> {
        let playback = self.playback.as_ref()?;
        Some(match &self.local {
            Some(local) => local.last_tick_length() + *self.config.scene_delay.start(),
            None => playback.delay.at(self.clock.time(self.endpoint.connection.now())),
        })
    }

    /// An object as it was at a time on the server's clock, with its `interpolate` fields blended between updates.
    ///
    /// It stands still for as long as it did on the server, jumps where it was [teleported](crate::Server::teleport),
    /// and stops at its newest state. A type with no `interpolate` field always gives its newest state. Spawns and
    /// despawns are not delayed to match, as they are in a [scene](Client::scene).
    pub fn sample<T: Replicated>(&self, id: ObjectId, time: ServerTime) -> Option<T> {
        self.inbound.mirror().sample(id, time.get(), &self.registry)
    }

    /// Whether both ends have turned [scenes](crate::Config::scenes) on. It is known once the client is connected.
    pub fn has_scenes(&self) -> bool {
        self.endpoint.uses_scenes()
    }

    /// The objects that existed at a time, as they were then. If this client has not turned
    /// [scenes](crate::Config::scenes) on it has no history, so the time is [clamped](Scene::is_clamped) to the newest.
    pub fn scene(&self, time: ServerTime) -> Scene<'_> {
        Scene::new(time, self.clock.newest(), self.playback.as_deref(), self.inbound.mirror(), &self.registry)
    }

    /// The next spawn, blob or despawn that had happened by the [scene](Client::scene) of this time. One that arrives
    /// after its time is given at once.
    ///
    /// These are copies: [`Client::poll_event`] still gives its own as they arrive, and still has to be called.
    pub fn poll_scene_event(&mut self, time: ServerTime) -> Option<SceneEvent> {
        self.playback.as_mut()?.poll_event(time)
    }

    /// The tick whose state this client has of an object and all its subobjects. It advances only with their updates.
    pub fn confirmed_tick(&self, id: ObjectId) -> Option<Tick> {
        self.inbound.mirror().confirmed_tick(id)
    }

    /// The newest tick at which this client knows an object's state, whether or not it changed then. It never passes a
    /// change that has yet to arrive. For an object that this client steers or predicts it advances with every tick
    /// that arrives. For any other it takes [scenes](crate::Config::scenes) to pass [`Client::confirmed_tick`].
    pub fn known_tick(&self, id: ObjectId) -> Option<Tick> {
        let reported = self.steering.as_ref().zip(self.root(id)).and_then(|(it, root)| it.reported(root).current);
        self.inbound.mirror().known_tick(id).map(|known| known.max(reported.unwrap_or_default()))
    }
}
