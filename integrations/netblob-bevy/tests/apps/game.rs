//! The types of the game under test, and ways to look into its apps.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use netblob::{Audience, NetBlob, NetRef, Replicated};
use netblob_bevy::*;

pub(crate) const TEAM: Audience = Audience::new(0);

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Id(pub(crate) u32);

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Health {
    #[net(range = 0..=100, notify)]
    pub(crate) points: u8,
}

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Place {
    #[net(step = 0.25, interpolate)]
    pub(crate) at: [f32; 3],
}

#[derive(Component, Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Secrets {
    #[net(owner_only)]
    pub(crate) gold: u32,
    #[net(audience = TEAM)]
    pub(crate) plan: u32,
    #[net(skip)]
    pub(crate) local: u32,
}

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Follows(pub(crate) NetRef);

#[derive(Component, Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Stunned;

/// Not among the game's registered types.
#[derive(Component, Replicated)]
pub(crate) struct Modded;

#[derive(NetBlob, Clone, Debug, PartialEq)]
#[net(from = both)]
pub(crate) struct Say(pub(crate) u32);

#[derive(NetBlob, Clone, Debug, PartialEq)]
#[net(from = both)]
pub(crate) struct Point(pub(crate) NetRef);

#[derive(NetBlob, Clone, Debug, PartialEq)]
pub(crate) struct Map(pub(crate) Vec<u8>);

pub(crate) fn health(points: u8) -> Health {
    Health { points }
}

pub(crate) fn place(x: f32) -> Place {
    Place { at: [x, 0.0, 0.0] }
}

#[derive(Resource)]
struct Seen<M: Message>(Vec<M>);

fn record<M: Message + Clone>(app: &mut App) {
    let keep = |mut new: MessageReader<M>, mut seen: ResMut<Seen<M>>| seen.0.extend(new.read().cloned());
    app.insert_resource(Seen::<M>(Vec::new())).add_systems(Last, keep);
}

pub(crate) fn app<M>(plugins: impl bevy_app::Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins(TimePlugin).replicate::<Id>().replicate::<Health>().add_plugins(plugins);
    app.replicate_interpolated::<Place>().replicate::<Secrets>().replicate::<Follows>().replicate::<Stunned>();
    app.add_blob::<Say>().add_blob::<Point>().add_blob::<Map>().add_plugins(record::<NetError>);
    app
}

pub(crate) fn server_app(plugin: ServerPlugin) -> App {
    let mut app = app(plugin.positions(|place: &Place| place.at));
    app.add_plugins((record::<ClientConnected>, record::<ClientDisconnected>));
    app.add_plugins((record::<FromClient<Say>>, record::<FromClient<Point>>));
    app
}

pub(crate) fn client_app() -> App {
    let mut app = app(ClientPlugin::default());
    app.add_plugins((record::<Connected>, record::<Synced>, record::<Disconnected>, record::<Resolved>));
    app.add_plugins((record::<Departed>, record::<FromServer<Say>>, record::<FromServer<Map>>));
    app
}

pub(crate) trait Inspect {
    /// The messages of a type since the last call.
    fn take<M: Message>(&mut self) -> Vec<M>;
    fn write<M: Message>(&mut self, message: M);
    /// The numbers of the entities that have an [`Id`], sorted.
    fn ids(&mut self) -> Vec<u32>;
    fn find(&mut self, id: u32) -> Entity;
    fn read<C: Component + Clone>(&mut self, id: u32) -> Option<C>;
    fn edit(&mut self, id: u32) -> EntityWorldMut<'_>;
    fn said(&mut self) -> Vec<u32>;
}

impl Inspect for App {
    fn take<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.world_mut().resource_mut::<Seen<M>>().0)
    }

    fn write<M: Message>(&mut self, message: M) {
        self.world_mut().write_message(message).unwrap();
    }

    fn ids(&mut self) -> Vec<u32> {
        let mut ids: Vec<_> = self.world_mut().query::<&Id>().iter(self.world()).map(|id| id.0).collect();
        ids.sort_unstable();
        ids
    }

    #[track_caller]
    fn find(&mut self, id: u32) -> Entity {
        let mut all = self.world_mut().query::<(Entity, &Id)>();
        all.iter(self.world()).find(|(_, other)| other.0 == id).expect("no entity has this ID").0
    }

    #[track_caller]
    fn read<C: Component + Clone>(&mut self, id: u32) -> Option<C> {
        self.edit(id).get::<C>().cloned()
    }

    #[track_caller]
    fn edit(&mut self, id: u32) -> EntityWorldMut<'_> {
        let entity = self.find(id);
        self.world_mut().entity_mut(entity)
    }

    fn said(&mut self) -> Vec<u32> {
        self.take::<FromServer<Say>>().iter().map(|message| message.blob.0).collect()
    }
}
