//! bevy_replicon's half of the `replication` workload.

use anyhow::{Context, Result, ensure};
use bevy::{ecs::component::Mutable, prelude::*, state::app::StatesPlugin};
use bevy_replicon::{
    prelude::*,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use netblob::NetBlob;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{CLIENTS, Contender};
use crate::{game::Game, player::Player, session::Cost, timing::cpu_time};

/// How a player is laid out in components. Both layouts hold values already packed as tightly as netblob's.
pub trait Layout: 'static {
    /// The component that changes when a player moves.
    type Moving: Component<Mutability = Mutable> + Serialize + DeserializeOwned + PartialEq;

    fn moving(player: &Player) -> Self::Moving;
    /// The other fields, if `Moving` leaves any out.
    fn rest(player: &Player) -> Option<Whole>;
}

/// One component for a whole player: the fewest to check for each client.
#[derive(Component, Serialize, Deserialize, PartialEq)]
pub struct Whole([u8; 22]);

/// The position in a component of its own: the fewest bytes for a move.
#[derive(Component, Serialize, Deserialize, PartialEq)]
pub struct Position([u8; 8]);

#[derive(NetBlob)]
struct PositionBits(#[net(range = -4096.0..=4096.0, step = 0.01)] [f32; 3]);

fn pack<const N: usize>(value: &impl NetBlob) -> [u8; N] {
    let mut bytes = [0; N];
    netblob::encode_into(value, &mut bytes).expect("the array holds the type's greatest size");
    bytes
}

impl Layout for Whole {
    type Moving = Self;

    fn moving(player: &Player) -> Self {
        Self(pack(player))
    }

    fn rest(_: &Player) -> Option<Whole> {
        None
    }
}

impl Layout for Position {
    type Moving = Self;

    fn moving(player: &Player) -> Self {
        Self(pack(&PositionBits(player.position)))
    }

    fn rest(player: &Player) -> Option<Whole> {
        Some(Whole::moving(&Player { position: [0.0; 3], ..*player }))
    }
}

pub struct Replicon<L> {
    game: Game,
    server: App,
    clients: Vec<App>,
    entities: Vec<Entity>,
    layout: std::marker::PhantomData<L>,
}

impl<L: Layout> Replicon<L> {
    pub fn new(game: Game) -> Self {
        let split = L::rest(&game.players[0]).is_some();
        let mut server = app(split);
        let mut clients: Vec<_> = (0..CLIENTS).map(|_| app(split)).collect();
        clients.iter_mut().for_each(|client| server.connect_client(client));
        let spawn = |player| {
            let mut entity = server.world_mut().spawn((Replicated, L::moving(player)));
            if let Some(rest) = L::rest(player) {
                entity.insert(rest);
            }
            entity.id()
        };
        let entities = game.players.iter().map(spawn).collect();
        let mut peer = Self { game, server, clients, entities, layout: Default::default() };
        for _ in 0..3 {
            peer.tick(false);
        }
        peer
    }

    /// Delivers the server's messages, and returns the clients' acks to be read on the next tick.
    fn run_clients(&mut self) -> Vec<(Entity, usize, bevy_replicon::bytes::Bytes)> {
        let mut acks = Vec::new();
        for client in &mut self.clients {
            self.server.exchange_with_client(client);
            client.update();
            let entity = **client.world().resource::<TestClientEntity>();
            let mut messages = client.world_mut().resource_mut::<ClientMessages>();
            acks.extend(messages.drain_sent().map(|(channel, ack)| (entity, channel, ack)));
        }
        acks
    }
}

fn app(split: bool) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))));
    app.replicate::<Whole>();
    if split {
        app.replicate::<Position>();
    }
    app.finish();
    app
}

impl<L: Layout> Contender for Replicon<L> {
    fn tick(&mut self, active: bool) -> Cost {
        self.game.step(active);
        let time = cpu_time(|| {
            for &index in &self.game.moved {
                let mut moving = self
                    .server
                    .world_mut()
                    .get_mut::<L::Moving>(self.entities[index])
                    .expect("players are never despawned");
                *moving = L::moving(&self.game.players[index]);
            }
            self.server.update();
        });
        let sent = self.server.world().resource::<ServerMessages>().iter_sent();
        let bytes = sent.map(|(_, _, message)| message.len()).sum();
        for (client, channel, ack) in self.run_clients() {
            self.server.world_mut().resource_mut::<ServerMessages>().insert_received(client, channel, ack);
        }
        Cost { time, bytes, ..Cost::default() }
    }

    fn check(&mut self) -> Result<()> {
        for client in &self.clients {
            let world = client.world();
            let local = world.resource::<bevy_replicon::shared::server_entity_map::ServerEntityMap>().to_client();
            for (player, entity) in self.game.players.iter().zip(&self.entities) {
                let entity = *local.get(entity).context("a bevy_replicon client lacks a player")?;
                let moving = world.get::<L::Moving>(entity) == Some(&L::moving(player));
                let rest = L::rest(player).is_none_or(|rest| world.get(entity) == Some(&rest));
                ensure!(moving && rest, "a bevy_replicon client holds a wrong player");
            }
        }
        Ok(())
    }
}
