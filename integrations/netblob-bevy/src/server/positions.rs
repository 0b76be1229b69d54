//! Where entities are, and where clients look from.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::entities::Marked;
use super::resource::{NetServer, Outbound, Step};
use crate::error::{Cause, NetError};

/// On a client's session: the entities that it looks from, such as its avatar. They need not be replicated.
///
/// They are placed by [`ServerPlugin::positions`](crate::ServerPlugin::positions), and skipped if they have no place.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Viewpoints(pub Vec<Entity>);

#[derive(Resource)]
struct Reader<C: Component>(fn(&C) -> [f32; 3]);

pub(crate) fn install<C: Component>(app: &mut App, read: fn(&C) -> [f32; 3]) {
    app.insert_resource(Reader(read))
        .add_observer(place_last::<C>)
        .add_systems(Outbound, (place::<C>, look::<C>).in_set(Step::Settings));
}

/// Without positions no client would see a nearby entity, and nothing would say why.
pub(crate) fn install_none(app: &mut App) {
    app.add_observer(|add: On<Add<Viewpoints>>, mut errors: MessageWriter<NetError>| {
        errors.write(NetError::new::<Viewpoints>(add.entity, Cause::NoPositions));
    });
}

type Moved<C> = (Or<(Changed<C>, Added<super::Replicate>)>, Marked);

fn place<C: Component>(
    mut net: ResMut<NetServer>,
    read: Res<Reader<C>>,
    moved: Query<(Entity, &C), Moved<C>>,
    mut errors: MessageWriter<NetError>,
) {
    for (entity, place) in &moved {
        if let Ok(root) = net.directory.root(entity)
            && let Err(error) = net.server.set_position(root, read.0(place))
        {
            errors.write(NetError::new::<C>(entity, error));
        }
    }
}

/// Where an entity ends decides who gets its last blobs. An invalid place is passed over, as the entity is gone.
fn place_last<C: Component>(
    despawn: On<Despawn<C>>,
    mut net: ResMut<NetServer>,
    read: Res<Reader<C>>,
    places: Query<&C, Allow<Disabled>>,
) {
    if let (Ok(root), Ok(place)) = (net.directory.root(despawn.entity), places.get(despawn.entity)) {
        _ = net.server.set_position(root, read.0(place));
    }
}

fn look<C: Component>(
    mut net: ResMut<NetServer>,
    read: Res<Reader<C>>,
    viewpoints: Query<&Viewpoints>,
    places: Query<&C>,
    mut points: Local<Vec<[f32; 3]>>,
    mut errors: MessageWriter<NetError>,
) {
    let NetServer { server, connections, .. } = &mut *net;
    for (&client, &id) in connections.iter() {
        let eyes = viewpoints.get(client).into_iter().flat_map(|viewpoints| &viewpoints.0);
        points.clear();
        points.extend(eyes.filter_map(|&eye| places.get(eye).ok()).map(read.0));
        if let Err(error) = server.set_viewpoints(id, &points) {
            errors.write(NetError::new::<Viewpoints>(client, error));
        }
    }
}
