//! The world as one client saw it, for lag compensation.

use std::fmt;

use netblob_core::{ConnectionId, NetTypeId, ObjectId, Replicated};

use super::Server;
use crate::replication::{PeerIndex, Rewinder};
use crate::tick::{Clock, Moment, ServerTime, Tick, nanos};

/// The objects that one client had at a past time, blended as its own [scene](crate::scene::Scene) was, and with all their
/// fields. It comes from [`Server::scene`].
///
/// What that client predicts is not rewound: the pawns that it steers, and the objects that have it among their
/// [predictors](netblob_core::Audience::PREDICTORS), are as they were last synced. Once despawned, they are
/// rewound like any other.
#[derive(Clone, Copy)]
pub struct ServerScene<'a> {
    server: &'a Server,
    /// `None` if the connection has ended.
    client: Option<ConnectionId>,
    time: ServerTime,
    is_clamped: bool,
    moment: Moment,
}

impl Server {
    /// What a client saw at a time, which is usually an input's [`view`](crate::input::Input::view).
    ///
    /// The time is [clamped](ServerScene::is_clamped) to the last tick, and to [`Config::max_rewind`](crate::Config::max_rewind)
    /// before it. A server without input keeps no past. The scene of a connection that has ended is empty.
    pub fn scene(&self, client: ConnectionId, time: ServerTime) -> ServerScene<'_> {
        let newest = self.replicator.world().clock;
        let oldest = self.inputs.as_ref().map_or(newest, |inputs| {
            let tick = newest.tick - self.replicator.rewind_ticks();
            Clock { tick, nanos: nanos(inputs.pawns.spans.time_of(tick).get()) }
        });
        let last = ServerTime::new(newest.time());
        let shown = time.clamp(ServerTime::new(oldest.time()).max(last - self.config.max_rewind), last);
        ServerScene {
            server: self,
            client: self.peer(client).ok().map(|peer| peer.id),
            time: shown,
            is_clamped: shown != time,
            moment: Moment::between(oldest, newest, nanos(shown.get())),
        }
    }
}

impl<'a> ServerScene<'a> {
    /// The time that it shows.
    pub fn time(&self) -> ServerTime {
        self.time
    }

    /// The last tick at or before its time.
    pub fn tick(&self) -> Tick {
        self.moment.tick
    }

    /// Whether the time that was asked for is out of reach, so that it shows the nearest one.
    pub fn is_clamped(&self) -> bool {
        self.is_clamped
    }

    /// Its objects and subobjects, in no particular order. Some may have been despawned since.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        let scene = *self;
        let candidates = move |client| scene.server.replicator.recently_held(PeerIndex::of(client));
        self.client.into_iter().flat_map(candidates).filter(move |&id| scene.kind(id).is_some())
    }

    /// Every `T` in it, in no particular order.
    pub fn all<T: Replicated>(&self) -> impl Iterator<Item = (ObjectId, T)> + use<'a, T> {
        let (scene, mut rewinder) = (*self, Rewinder::default());
        let candidates = move |client| scene.server.replicator.recently_held(PeerIndex::of(client));
        self.client.into_iter().flat_map(candidates).filter_map(move |id| Some((id, scene.read(id, &mut rewinder)?)))
    }

    /// An object, if it is in the scene and is a `T`.
    pub fn get<T: Replicated>(&self, id: ObjectId) -> Option<T> {
        self.read(id, &mut Rewinder::default())
    }

    /// An object's type, to compare with a type's `OBJECT_ID`.
    pub fn kind(&self, id: ObjectId) -> Option<NetTypeId> {
        let (replicator, peer) = (&self.server.replicator, PeerIndex::of(self.client?));
        if self.is_predicted(id) { replicator.kind(id).ok() } else { replicator.kind_at(peer, id, self.tick()) }
    }

    fn read<T: Replicated>(&self, id: ObjectId, rewinder: &mut Rewinder) -> Option<T> {
        let (replicator, peer) = (&self.server.replicator, PeerIndex::of(self.client?));
        if self.is_predicted(id) { replicator.read(id).ok() } else { rewinder.read(replicator, peer, id, self.moment) }
    }

    fn is_predicted(&self, id: ObjectId) -> bool {
        let replicator = &self.server.replicator;
        let (Some(client), Some(inputs), Ok(root)) = (self.client, &self.server.inputs, replicator.root_of(id)) else {
            return false;
        };
        inputs.pawns.driver(root) == Some(client)
            || (inputs.predicted.contains(&root) && replicator.is_predictor(PeerIndex::of(client), root))
    }
}

impl fmt::Debug for ServerScene<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerScene").field("client", &self.client).field("time", &self.time).finish_non_exhaustive()
    }
}
