//! All that a client keeps for its scenes, beside the objects' versions.

use std::time::Duration;

use super::delay::Delay;
use super::event::{SceneEvent, SceneEvents};
use super::timeline::Timeline;
use crate::config::Config;
use crate::replication::Mirror;
use crate::tick::{Clock, Moment, ServerTime, nanos};

/// Waiting events may take this much, and one of the largest blobs beside it.
const EVENT_BYTES: usize = 32 << 20;

pub(crate) struct Playback {
    pub(crate) events: SceneEvents,
    pub(crate) delay: Delay,
    pub(super) timeline: Timeline,
    history_nanos: u64,
}

impl Playback {
    pub(crate) fn new(config: &Config) -> Option<Box<Self>> {
        Some(Box::new(Self {
            history_nanos: nanos(config.scene_history()?),
            events: SceneEvents::new(EVENT_BYTES + config.max_server_blob),
            delay: Delay::new(config.scene_delay.clone()),
            timeline: Timeline::default(),
        }))
    }

    /// Takes in a packet of this clock, which arrived at `server_time`.
    pub(crate) fn on_packet(&mut self, clock: Clock, server_time: Duration, mirror: &mut Mirror) {
        let before = self.timeline.newest();
        if clock.tick > before.tick {
            self.timeline.push(clock, self.history_nanos);
            self.delay.on_tick(before.time()..clock.time(), server_time);
        }
        for ticks in mirror.drain_motion() {
            let [start, end] = [ticks.start, ticks.end].map(|tick| Duration::from_nanos(self.timeline.nanos_of(tick)));
            self.delay.on_motion(start..end, server_time);
        }
        let now = nanos(server_time);
        mirror.forget_past(now, self.earliest_nanos().min(now.saturating_sub(self.history_nanos)));
    }

    /// From now on no scene is earlier than the newest tick, so the events that wait are all due.
    pub(crate) fn skip_to_newest(&mut self) {
        self.timeline.forget_past();
    }

    fn earliest_nanos(&self) -> u64 {
        self.timeline.newest().nanos.saturating_sub(self.history_nanos).max(self.timeline.oldest().nanos)
    }

    /// The nearest time that a scene can show, and its moment.
    pub(super) fn locate(&self, time: ServerTime) -> (u64, Moment) {
        let nanos = nanos(time.get()).clamp(self.earliest_nanos(), self.timeline.newest().nanos);
        (nanos, self.timeline.moment_of(nanos))
    }

    pub(crate) fn poll_event(&mut self, time: ServerTime) -> Option<SceneEvent> {
        self.events.poll(self.locate(time).1.tick)
    }
}
