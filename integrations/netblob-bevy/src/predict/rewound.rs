//! The world as a player saw it, for judging hits.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use netblob::input::Input;
use netblob::{ObjectId, Replicated};

use crate::rule::{NetObject, Registered};
use crate::server::NetServer;

/// A system parameter on the server: each entity's `C` as it was on the screen of the player who gave an input.
///
/// It has the entities that the player saw then and that still exist. Those that the player predicts are as of the last
/// tick, and so is everything for a pawn that no client owns. On a guest it is empty. For a
/// [converted](crate::rule::Rule::converted) component, name its object too: `Rewound<Transform, NetTransform>`.
#[derive(SystemParam)]
pub struct Rewound<'w, C: Component, O: NetObject = C> {
    net: Option<Res<'w, NetServer>>,
    rule: Res<'w, Registered<C, O>>,
}

impl<C: Component, O: NetObject> Rewound<'_, C, O> {
    /// One entity's component, if the player saw it.
    pub fn get<I>(&self, input: &Input<I>, entity: Entity) -> Option<C> {
        let net = self.net.as_deref()?;
        read(net, input, net.directory.component::<O>(entity).ok()?).map(self.rule.0.form.build)
    }

    /// Every entity that the player saw, in no particular order.
    pub fn iter<I>(&self, input: &Input<I>) -> impl Iterator<Item = (Entity, C)> {
        let (net, build) = (self.net.as_deref(), self.rule.0.form.build);
        let seen = net.map(|net| net.directory.mapping(|| read_all::<O, I>(net, input)).0).unwrap_or_default();
        seen.into_iter().filter_map(move |(id, value)| Some((net?.entity(id.into())?, build(value))))
    }
}

fn read<O: Replicated, I>(net: &NetServer, input: &Input<I>, id: ObjectId) -> Option<O> {
    let server = &net.server;
    let read = || match server.owner(input.pawn) {
        Some(player) => server.scene(player, input.view).get(id),
        None => server.get(server.object(id)?).ok(),
    };
    net.directory.mapping(read).0
}

fn read_all<O: Replicated, I>(net: &NetServer, input: &Input<I>) -> Vec<(ObjectId, O)> {
    let server = &net.server;
    match server.owner(input.pawn) {
        Some(player) => server.scene(player, input.view).all().collect(),
        None if server.kind(input.pawn).is_some() => server.all().map(|(object, value)| (object.id(), value)).collect(),
        None => Vec::new(),
    }
}
