//! What a server or a client keeps while it records its traffic.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::time::Duration;

use netblob_core::internal;
use netblob_core::{ConnectionId, NetBlob, Replicated};

use super::figures::{self, ConnectionTraffic, Traffic};
use super::hints::{self, Saturations};
use super::ledger::Ledger;
use super::listener::Listener;
use super::span::Payer;
use crate::config::{Config, Side};
use crate::load::Load;
use crate::registry::Registry;
use crate::stats::Stats;

/// How many ended connections keep figures of their own.
const MAX_ENDED: usize = 256;

/// [`Tap::read`], which only [`Config::record_traffic`] names. So a program that never calls that is linked without a second
/// reader of packets, which is a tenth of a page's download.
static READ: OnceLock<ReadPacket> = OnceLock::new();

type ReadPacket = fn(&mut Tap, Duration, &[u8], &Registry);

impl Config {
    /// Counts every bit sent by type, field and connection, for [`Server::traffic`](crate::Server::traffic) and
    /// [`Client::traffic`](crate::Client::traffic). The packets stay the same. Each is read as its receiver would read it,
    /// at that cost in time and memory, so it is for development. Default: off.
    #[must_use]
    pub fn record_traffic(mut self, on: bool) -> Self {
        READ.get_or_init(|| Tap::read);
        self.record_traffic = on;
        self
    }
}

/// Reads and counts the packets that one connection sends.
pub(crate) struct Tap {
    listener: Listener,
    ledger: Ledger,
}

impl Tap {
    /// A tap, if the settings ask for one.
    pub(crate) fn new(sender: Side, config: &Config, registry: &Registry) -> Option<Box<Self>> {
        config
            .record_traffic
            .then(|| Box::new(Self { listener: Listener::new(sender, config, registry), ledger: Ledger::default() }))
    }

    #[cold]
    pub(crate) fn record(&mut self, now: Duration, packet: &[u8], registry: &Registry) {
        if let Some(read) = READ.get() {
            read(self, now, packet, registry);
        }
    }

    fn read(&mut self, now: Duration, packet: &[u8], registry: &Registry) {
        self.ledger.add(now, &self.listener.hear(packet, false, registry));
    }

    #[cold]
    pub(crate) fn sample_load(&mut self, now: Duration, load: Load) {
        self.ledger.load.add(now, load);
    }
}

/// What belongs to no open connection.
#[derive(Default)]
pub(crate) struct Recorder {
    saturations: Saturations,
    ended: VecDeque<(ConnectionId, Stats, Ledger)>,
    /// The connections that ended before those.
    forgotten: Ledger,
}

impl Recorder {
    /// A recorder, if the settings ask for one.
    pub(crate) fn new(config: &Config) -> Option<Box<Self>> {
        config.record_traffic.then(Box::default)
    }

    /// Looks for saturated floats, which the packets no longer show.
    #[cold]
    pub(crate) fn check_object<T: Replicated>(&mut self, value: &T, registry: &Registry) {
        let Ok(kind) = registry.object_index::<T>() else { return };
        internal::saturated(value, &mut |handle| {
            *self.saturations.entry((Payer::Object(kind), Some(handle))).or_default() += 1;
        });
    }

    #[cold]
    pub(crate) fn check_blob<T: NetBlob>(&mut self, blob: &T, registry: &Registry) {
        if let (true, Ok(index)) = (internal::blob_saturates(blob), registry.blob_index::<T>()) {
            *self.saturations.entry((Payer::Blob(index), None)).or_default() += 1;
        }
    }

    pub(crate) fn end(&mut self, id: ConnectionId, stats: Stats, tap: Tap) {
        self.ended.push_back((id, stats, tap.ledger));
        if self.ended.len() > MAX_ENDED
            && let Some((.., oldest)) = self.ended.pop_front()
        {
            self.forgotten.merge(&oldest);
        }
    }

    pub(crate) fn traffic<'a>(
        &'a self,
        open: impl Iterator<Item = (Option<ConnectionId>, Stats, &'a Tap)>,
        registry: &Registry,
    ) -> Traffic {
        let ended = self.ended.iter().map(|(id, stats, ledger)| (Some(*id), stats.clone(), ledger));
        let connections: Vec<_> = ended.chain(open.map(|(id, stats, tap)| (id, stats, &tap.ledger))).collect();
        let mut whole = self.forgotten.clone();
        connections.iter().for_each(|(.., ledger)| whole.merge(ledger));
        let connection = |(id, stats, ledger): (_, _, &Ledger)| ConnectionTraffic {
            id,
            duration: ledger.duration(),
            stats,
            accounts: figures::accounts(ledger, &whole, registry),
            load: ledger.load.samples().to_vec(),
        };
        Traffic {
            duration: whole.duration(),
            interval: whole.interval(),
            accounts: figures::accounts(&whole, &whole, registry),
            connections: connections.into_iter().map(connection).collect(),
            hints: hints::find(&whole, &self.saturations, registry),
        }
    }
}
