//! A receiver that never answers. It holds what the real one would, so that names and differences can be read.

use std::time::Duration;

use netblob_core::ObjectId;

use super::explain::Explanation;
use super::span::{Purpose, Span};
use crate::blob::{Delivered, Receiver};
use crate::config::{Config, Side};
use crate::connection::describe_control;
use crate::endpoint::{Endpoint, Inbox};
use crate::registry::Registry;
use crate::replication::{Inbound, Kept, News, Notice};
use crate::tick::Clock;

pub(super) struct Listener {
    endpoint: Endpoint,
    /// If the sender is the server.
    objects: Option<Inbound>,
}

/// Takes everything at once, as a game that polls would, and notes the objects that have gone.
#[derive(Default)]
struct Despawned(Vec<ObjectId>);

impl Inbox for Despawned {
    fn notice(&mut self, notice: Notice) {
        if let News::Despawned { .. } = notice.news {
            self.0.push(notice.id);
        }
    }

    fn blob(&mut self, blob: Delivered, _: u32, _: Clock, receiver: &mut Receiver) {
        receiver.release(blob.delivery, &blob.payload);
    }
}

impl Listener {
    pub(super) fn new(sender: Side, config: &Config, registry: &Registry) -> Self {
        Self {
            endpoint: Endpoint::listener(sender.other(), config, registry),
            objects: (sender == Side::Server).then(|| Inbound::new(config.max_objects, Kept::default())),
        }
    }

    /// Reads the sender's next packet. Those spans that were not assembled add up to all of its bits.
    pub(super) fn hear(&mut self, packet: &[u8], verbose: bool, registry: &Registry) -> Vec<Span> {
        let mut despawned = Despawned::default();
        let read = self.endpoint.receive(Duration::ZERO, packet, self.objects.as_mut(), registry, &mut despawned);
        if let Some(objects) = &mut self.objects {
            despawned.0.into_iter().for_each(|id| objects.mirror_mut().despawn_polled(id));
        }
        let mut out = Explanation::new(registry, verbose);
        out.follow(self.endpoint.trail().drain());
        let rest = packet.len() * 8 - out.explained();
        match (read, describe_control(packet)) {
            (Ok(Some(_)), _) => {
                out.overhead(Purpose::Padding, rest, || "request for an acknowledgement, and padding".into())
            }
            (Ok(None), Some(text)) => out.overhead(Purpose::Handshake, rest, || text),
            (Ok(None), None) => out.overhead(Purpose::Unread, rest, || self.excuse()),
            (Err(error), _) => out.overhead(Purpose::Unread, rest, || format!("refused: {error}")),
        }
        out.into_spans()
    }

    /// Why a receiver would ignore the packet.
    fn excuse(&self) -> String {
        match (self.endpoint.connection.closed(), self.endpoint.connection.terms()) {
            (Some(reason), _) => format!("ignored, as the connection has ended: {reason}"),
            (None, None) => "ignored, as no matching hello came before it".into(),
            (None, Some(_)) => "ignored, as it is a duplicate or out of date".into(),
        }
    }
}
