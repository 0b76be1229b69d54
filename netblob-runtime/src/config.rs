//! Settings and limits.

use std::ops::RangeInclusive;
use std::time::Duration;

use netblob_core::Channel;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// The most ticks of history that a server may keep, and so ask of its clients.
pub(crate) const MAX_HISTORY: u16 = 1024;

const MOST_REWOUND_TICKS: u16 = 1000;

/// How much further back than its longest delay a client keeps its objects, for a clock that is a little behind.
const SPARE_HISTORY: Duration = Duration::from_millis(250);

const LONGEST_SCENE_DELAY: Duration = Duration::from_secs(60);

/// How fast one connection may send, headers included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(pub(crate) Option<u32>);

impl Budget {
    /// No limit and no congestion control: for tests, and for links that cannot be congested.
    pub const UNLIMITED: Self = Self(None);

    /// At most this rate, and less if the link carries less. Rates under 1,000 count as 1,000.
    pub const fn bytes_per_second(rate: u32) -> Self {
        Self(Some(if rate < 1000 { 1000 } else { rate }))
    }

    /// The rate in bytes a second, or `None` for [`Budget::UNLIMITED`].
    pub const fn rate(self) -> Option<u32> {
        self.0
    }
}

impl Default for Budget {
    /// 512 KiB a second.
    fn default() -> Self {
        Self::bytes_per_second(512 * KIB as u32)
    }
}

/// A share of the budget: while it is short, a weight of 3 gets three times the bytes of a weight of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weight(pub(crate) u8);

impl Weight {
    /// A weight. Zero counts as 1, so that nothing starves.
    pub const fn new(weight: u8) -> Self {
        Self(if weight == 0 { 1 } else { weight })
    }
}

/// The settings of a [`Server`](crate::Server) or a [`Client`](crate::Client). Give both the same one.
///
/// Only the two blob limits have to agree, and the handshake checks them.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) timeout: Duration,
    pub(crate) hold_connections: bool,
    pub(crate) hold_limit: Duration,
    pub(crate) budget: Budget,
    pub(crate) max_packets_per_tick: usize,
    pub(crate) max_server_blob: usize,
    pub(crate) max_client_blob: usize,
    pub(crate) split_reliable: usize,
    pub(crate) split_unreliable: Option<usize>,
    pub(crate) queue_bytes: Option<usize>,
    pub(crate) unreliable_ring: usize,
    pub(crate) channel_weights: Vec<(Channel, Weight)>,
    pub(crate) channel_expiries: Vec<(Channel, Duration)>,
    pub(crate) attachment_weight: Weight,
    pub(crate) object_weight: Weight,
    pub(crate) history: u16,
    pub(crate) max_objects: usize,
    pub(crate) max_events: usize,
    pub(crate) view_radius: f32,
    pub(crate) view_hysteresis: f32,
    pub(crate) interpolation_delay: Duration,
    pub(crate) tick_length: Option<Duration>,
    pub(crate) scenes: bool,
    pub(crate) scene_delay: RangeInclusive<Duration>,
    pub(crate) max_rewind: Duration,
    pub(crate) audit: bool,
    pub(crate) record_traffic: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            hold_connections: false,
            hold_limit: Duration::from_secs(60),
            budget: Budget::default(),
            max_packets_per_tick: 1024,
            max_server_blob: 4 * MIB,
            max_client_blob: 64 * KIB,
            split_reliable: 192,
            split_unreliable: None,
            queue_bytes: None,
            unreliable_ring: 256,
            channel_weights: Vec::new(),
            channel_expiries: Vec::new(),
            attachment_weight: Weight(2),
            object_weight: Weight(4),
            history: 64,
            max_objects: 1 << 20,
            max_events: 1 << 20,
            view_radius: 100.0,
            view_hysteresis: 20.0,
            interpolation_delay: Duration::from_millis(100),
            tick_length: None,
            scenes: false,
            scene_delay: Duration::ZERO..=Duration::from_secs(1),
            max_rewind: Duration::from_millis(500),
            audit: false,
            record_traffic: false,
        }
    }
}

impl Config {
    /// How long a peer may stay silent, or acknowledge nothing. Default: 10 s.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Makes every new connection start [held](crate::Server::is_held), so that it sees nothing of the world until the
    /// game [admits](crate::Server::admit) it. Default: off.
    #[must_use]
    pub fn hold_connections(mut self, on: bool) -> Self {
        self.hold_connections = on;
        self
    }

    /// How long a connection may stay held, at login or in a [resync](crate::Server::resync). One with a longer
    /// [timeout](crate::Server::set_timeout) may stay for that. Default: 60 s.
    #[must_use]
    pub fn hold_limit(mut self, limit: Duration) -> Self {
        self.hold_limit = limit;
        self
    }

    /// Each connection's sending rate. Default: 512 KiB a second.
    #[must_use]
    pub fn budget(mut self, budget: Budget) -> Self {
        self.budget = budget;
        self
    }

    /// How many packets the server reads from one client between two ticks. Default: 1,024.
    #[must_use]
    pub fn max_packets_per_tick(mut self, packets: usize) -> Self {
        self.max_packets_per_tick = packets.max(1);
        self
    }

    /// The largest blob that the server may send, in bytes, up to 1 GiB. Default: 4 MiB.
    #[must_use]
    pub fn max_server_blob(mut self, bytes: usize) -> Self {
        self.max_server_blob = bytes.min(1024 * MIB);
        self
    }

    /// The largest blob that a client may send, in bytes, up to 1 GiB. Default: 64 KiB.
    #[must_use]
    pub fn max_client_blob(mut self, bytes: usize) -> Self {
        self.max_client_blob = bytes.min(1024 * MIB);
        self
    }

    /// Reliable blobs of more bytes than this travel in parts. Default: 192.
    ///
    /// A whole blob is resent whole, so it waits for a packet buffer of this size plus 128 bytes.
    #[must_use]
    pub fn split_reliable_above(mut self, bytes: usize) -> Self {
        self.split_reliable = bytes;
        self
    }

    /// Ordered and unreliable blobs of more bytes than this travel in parts, as do those that a packet cannot hold.
    /// Default: 256 on the server and 850 on a client.
    #[must_use]
    pub fn split_unreliable_above(mut self, bytes: usize) -> Self {
        self.split_unreliable = Some(bytes);
        self
    }

    /// How many bytes of reliable and ordered blobs one connection holds until they are acknowledged. Each blob counts
    /// 128 bytes more than its size. Default: twice the largest blob plus 1 MiB.
    #[must_use]
    pub fn queue_bytes(mut self, bytes: usize) -> Self {
        self.queue_bytes = Some(bytes);
        self
    }

    /// How many unreliable blobs wait in one queue before the oldest is dropped. Default: 256.
    #[must_use]
    pub fn unreliable_ring(mut self, blobs: usize) -> Self {
        self.unreliable_ring = blobs.max(1);
        self
    }

    /// A channel's share of the budget. Default: 1.
    #[must_use]
    pub fn channel_weight(mut self, channel: Channel, weight: Weight) -> Self {
        self.channel_weights.retain(|(other, _)| *other != channel);
        self.channel_weights.push((channel, weight));
        self
    }

    /// Drops and counts a channel's unreliable blobs that have waited this long for their turn, as is done with
    /// unreliable attachments after 500 ms. Default: they wait until newer ones push them out.
    #[must_use]
    pub fn channel_expiry(mut self, channel: Channel, after: Duration) -> Self {
        self.channel_expiries.retain(|(other, _)| *other != channel);
        self.channel_expiries.push((channel, after));
        self
    }

    /// The share of the budget that attachments get, all together. Default: 2.
    #[must_use]
    pub fn attachment_weight(mut self, weight: Weight) -> Self {
        self.attachment_weight = weight;
        self
    }

    /// The share of the budget that object updates get, all together. Default: 4.
    #[must_use]
    pub fn object_weight(mut self, weight: Weight) -> Self {
        self.object_weight = weight;
        self
    }

    /// For how many ticks a replaced value can serve as a baseline, from 1 to 1,024. Default: 64.
    ///
    /// It should cover a round trip. A server with input keeps as many more as [`Config::max_rewind`] needs. Clients take
    /// the server's setting.
    #[must_use]
    pub fn history_ticks(mut self, ticks: u16) -> Self {
        self.history = ticks.clamp(1, MAX_HISTORY);
        self
    }

    /// The most objects, subobjects included, that the server holds. Default: 1,048,576.
    ///
    /// A client takes twice as many plus 1,024, which allows for despawns that are on their way.
    #[must_use]
    pub fn max_objects(mut self, objects: usize) -> Self {
        self.max_objects = objects.min(1 << 30);
        self
    }

    /// How many events a client keeps for a game that does not poll them, before it disconnects. Default: 1,048,576.
    #[must_use]
    pub fn max_events(mut self, events: usize) -> Self {
        self.max_events = events;
        self
    }

    /// A [`Relevancy::Nearby`](crate::Relevancy::Nearby) object is always seen within `radius` of a viewpoint, and
    /// never beyond `radius + hysteresis`. Between the two it tends to stay as it was. Default: 100 and 20.
    ///
    /// A wider band saves time too, as distances are checked only after a move of an eighth of it. Negative numbers
    /// and NaN count as zero.
    #[must_use]
    pub fn view_distance(mut self, radius: f32, hysteresis: f32) -> Self {
        self.view_radius = radius.max(0.0);
        self.view_hysteresis = hysteresis.max(0.0);
        self
    }

    /// How far [`Client::render_time`](crate::Client::render_time) stays behind the newest state. Default: 100 ms.
    #[must_use]
    pub fn interpolation_delay(mut self, delay: Duration) -> Self {
        self.interpolation_delay = delay;
        self
    }

    /// Makes a tick's [`ServerTime`](crate::ServerTime) its number times this length, from 1 µs to a minute, whatever
    /// `now` is. So a loop that catches up need not invent times, and ticks that the server drops slow the clients'
    /// clocks. Clients take the server's setting. Default: a tick's time is its `now`.
    #[must_use]
    pub fn tick_length(mut self, length: Duration) -> Self {
        self.tick_length = Some(length.clamp(Duration::from_micros(1), Duration::from_secs(60)));
        self
    }

    /// Turns on [scenes](crate::Client::scene), for the connections whose other end does so too. The server then sends
    /// a packet in every tick, and says when fields changed and blobs were sent. Default: off.
    #[must_use]
    pub fn scenes(mut self, on: bool) -> Self {
        self.scenes = on;
        self
    }

    /// The limits of the delay of [`Client::scene_time`](crate::Client::scene_time), up to a minute. Scenes can be had
    /// for the longest delay and 250 ms more. Default: 0 to 1 s.
    #[must_use]
    pub fn scene_delay(mut self, limits: RangeInclusive<Duration>) -> Self {
        let longest = LONGEST_SCENE_DELAY.min(*limits.end());
        self.scene_delay = longest.min(*limits.start())..=longest;
        self
    }

    /// How far before its last tick [`Server::scene`](crate::Server::scene) goes back, and so how long after reaching
    /// cover a player can still be hit. It is at most 1,000 ticks. Default: 500 ms.
    #[must_use]
    pub fn max_rewind(mut self, limit: Duration) -> Self {
        self.max_rewind = limit;
        self
    }

    /// Makes the server report missed marks and saturated floats as [`Finding`](crate::Finding)s. Every field is then
    /// compared on every sync, so it is for development. Default: off.
    #[must_use]
    pub fn audit(mut self, on: bool) -> Self {
        self.audit = on;
        self
    }

    /// Lengthens the history to cover a rewind of these ticks, and returns as many of them as it can.
    pub(crate) fn make_room_for_rewinds(&mut self, ticks: u64) -> u64 {
        let ticks = ticks.min(MOST_REWOUND_TICKS.into());
        self.history = self.history.max(ticks as u16 + 1);
        ticks
    }

    /// How far behind the newest tick a scene can be, if scenes are on.
    pub(crate) fn scene_history(&self) -> Option<Duration> {
        self.scenes.then(|| *self.scene_delay.end() + SPARE_HISTORY)
    }

    /// How far behind its newest state an object can be sampled, at least.
    pub(crate) fn sample_history(&self) -> Duration {
        self.interpolation_delay.saturating_add(SPARE_HISTORY)
    }

    pub(crate) fn weight_of(&self, channel: Channel) -> Weight {
        self.channel_weights.iter().find(|(other, _)| *other == channel).map_or(Weight(1), |&(_, weight)| weight)
    }

    pub(crate) fn expiry_of(&self, channel: Channel) -> Option<Duration> {
        self.channel_expiries.iter().find(|(other, _)| *other == channel).map(|&(_, after)| after)
    }

    pub(crate) fn max_blob_from(&self, side: Side) -> usize {
        match side {
            Side::Server => self.max_server_blob,
            Side::Client => self.max_client_blob,
        }
    }
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Server,
    Client,
}

impl Side {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Server => Self::Client,
            Self::Client => Self::Server,
        }
    }
}
