//! The components that say who sees what, and how often.

use std::collections::{BTreeMap, BTreeSet};

use bevy_app::App;
use bevy_ecs::prelude::*;
use netblob::{Audience, ConnectionId, Error, Group, ObjectId, Owner, Relevancy, UpdateRate, Viewers};

use super::resource::NetServer;
use super::watch::{Setting, watch};

pub(super) fn install(app: &mut App) {
    watch::<OwnedBy>(app);
    watch::<NetRelevancy>(app);
    watch::<ShownTo>(app);
    watch::<Audiences>(app);
    watch::<NetPriority>(app);
    watch::<PriorityFor>(app);
    watch::<NetUpdateRate>(app);
    watch::<Groups>(app);
    watch::<Spectates>(app);
}

/// Gives an entity to a client's session, or to whoever owns another replicated entity.
///
/// The owner always sees the entity and its `owner_only` fields, and may attach blobs to it. This component stays when
/// the client leaves, so that a reader of [`ClientDisconnected`](crate::ClientDisconnected) can find what it owned.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnedBy(pub Entity);

impl Setting for OwnedBy {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        let owner = net.connection(self.0).map(Owner::from).or_else(|_| net.directory.root(self.0).map(Owner::from));
        net.server.set_owner(root, owner.unwrap_or_default())
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        net.server.set_owner(root, Owner::Nobody)
    }

    fn names(&self, test: impl Fn(&Entity) -> bool) -> bool {
        test(&self.0)
    }
}

/// Says which clients hold an entity. Without it, all do.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NetRelevancy(pub Relevancy);

impl Setting for NetRelevancy {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        net.server.set_relevancy(root, self.0)
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        Self::default().apply(root, net)
    }
}

/// Shows (`true`) or hides (`false`) an entity for single clients, whatever its relevancy and owner.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct ShownTo(pub BTreeMap<Entity, bool>);

impl ShownTo {
    fn set(&self, root: ObjectId, net: &mut NetServer, in_force: bool) -> Result<(), Error> {
        for (client, &shown) in &self.0 {
            if let Some(&id) = net.connections.get(client) {
                net.server.override_relevancy(root, id, in_force.then_some(shown))?;
            }
        }
        Ok(())
    }
}

impl Setting for ShownTo {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        self.set(root, net, true)
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        self.set(root, net, false)
    }

    fn names(&self, test: impl Fn(&Entity) -> bool) -> bool {
        self.0.keys().any(test)
    }
}

/// Says who gets the fields marked `audience = ..` in an entity's components. An audience that is not listed is empty.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Audiences(pub BTreeMap<Audience, Viewers<Entity>>);

impl Setting for Audiences {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        self.0.iter().try_for_each(|(&audience, members)| {
            let viewers = match members {
                Viewers::Everyone => Viewers::Everyone,
                Viewers::Group(group) => Viewers::Group(*group),
                Viewers::Only(clients) => Viewers::Only(net.connections_of(clients)),
                _ => Viewers::Nobody,
            };
            net.server.set_audience(root, audience, viewers)
        })
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        self.0.keys().try_for_each(|&audience| net.server.set_audience(root, audience, Viewers::Nobody))
    }

    fn names(&self, test: impl Fn(&Entity) -> bool) -> bool {
        self.0.values().any(|members| matches!(members, Viewers::Only(clients) if clients.iter().any(&test)))
    }
}

/// An entity's share of a budget that is short: at 3 it is sent three times as often as at 1, the default.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct NetPriority(pub f32);

impl Setting for NetPriority {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        net.server.set_priority(root, self.0)
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        Self(1.0).apply(root, net)
    }
}

/// Gives an entity another [`NetPriority`] for single clients.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct PriorityFor(pub BTreeMap<Entity, f32>);

impl PriorityFor {
    fn set(&self, root: ObjectId, net: &mut NetServer, in_force: bool) -> Result<(), Error> {
        for (client, &priority) in &self.0 {
            if let Some(&id) = net.connections.get(client) {
                net.server.set_priority_for(root, id, in_force.then_some(priority))?;
            }
        }
        Ok(())
    }
}

impl Setting for PriorityFor {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        self.set(root, net, true)
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        self.set(root, net, false)
    }

    fn names(&self, test: impl Fn(&Entity) -> bool) -> bool {
        self.0.keys().any(test)
    }
}

/// How often an entity's changes are sent. Without it, at every tick.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct NetUpdateRate(pub UpdateRate);

impl Setting for NetUpdateRate {
    type Subject = ObjectId;

    fn apply(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        net.server.set_update_rate(root, self.0)
    }

    fn retract(&self, root: ObjectId, net: &mut NetServer) -> Result<(), Error> {
        Self(UpdateRate::EVERY_TICK).apply(root, net)
    }
}

/// On a client's session: the groups that it is in, such as its team and its room.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Groups(pub BTreeSet<Group>);

impl Setting for Groups {
    type Subject = ConnectionId;

    fn apply(&self, id: ConnectionId, net: &mut NetServer) -> Result<(), Error> {
        self.0.iter().try_for_each(|&group| net.server.join_group(id, group))
    }

    fn retract(&self, id: ConnectionId, net: &mut NetServer) -> Result<(), Error> {
        self.0.iter().try_for_each(|&group| net.server.leave_group(id, group))
    }
}

/// On a client's session: it also sees what this other client sees, but gets none of its rights.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spectates(pub Entity);

impl Setting for Spectates {
    type Subject = ConnectionId;

    fn apply(&self, id: ConnectionId, net: &mut NetServer) -> Result<(), Error> {
        net.server.spectate(id, net.connection(self.0).ok())
    }

    fn retract(&self, id: ConnectionId, net: &mut NetServer) -> Result<(), Error> {
        net.server.spectate(id, None)
    }

    fn names(&self, test: impl Fn(&Entity) -> bool) -> bool {
        test(&self.0)
    }
}
