//! Registering a game's types.

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use netblob::predict::History;
use netblob::{NetBlob, ProtocolBuilder};

use crate::client::{self, FromServer, Notified, ToServer};
use crate::mailbox::Mailbox;
use crate::predict::{self, NetInput, Pawn};
use crate::rule::{AnyComponent, NetObject, Registered, ReplicatedTypes, Rule};
use crate::server::{self, FromClient, ToClients};
use crate::setup::Registry;

/// Registers the game's types. The server and its clients need the same ones, in any order and any number of times.
///
/// # Panics
/// If one is registered after `App::finish`. That call panics if two types have the same ID.
pub trait NetApp {
    /// Replicates `C` on every entity that has [`Replicate`](crate::Replicate), and adds the message [`Notified<C>`].
    /// A resource needs no marker.
    fn replicate<C: AnyComponent + NetObject>(&mut self) -> &mut Self;

    /// Like [`replicate`](Self::replicate), and on a client keeps an [`Interpolated<C>`](crate::Interpolated) beside
    /// each `C`.
    fn replicate_interpolated<C: AnyComponent + NetObject>(&mut self) -> &mut Self;

    /// Replicates a component as a [`Rule`] says, and adds the message [`Notified<O>`].
    fn add_rule<C: Component, O: NetObject>(&mut self, rule: Rule<C, O>) -> &mut Self;

    /// Makes guests follow the server's `State<S>`, which both ends have to add. They keep the last value when they leave.
    #[cfg(feature = "state")]
    fn replicate_state<S: bevy_state::state::FreelyMutableState + NetObject>(&mut self) -> &mut Self;

    /// Adds [`ToClients<B>`], [`FromServer<B>`], [`ToServer<B>`] and [`FromClient<B>`]. Each is a message and an event.
    fn add_blob<B: NetBlob + Send + Sync + 'static>(&mut self) -> &mut Self;

    /// Lets clients steer a [`Pawn<I>`](crate::predict::Pawn).
    ///
    /// With any input, the server ticks at the end of each fixed step and scenes are on. Set `Time<Fixed>` before
    /// `App::finish`, and leave it so.
    fn add_input<I: NetInput>(&mut self) -> &mut Self;

    /// Makes a resource that is not replicated roll back in a replay, or such a component of predicted entities.
    fn add_rollback<T: Component<Mutability = Mutable> + Clone>(&mut self) -> &mut Self;
}

fn registered<C: Component, O: NetObject>(app: &App) -> Rule<C, O> {
    app.world().resource::<Registered<C, O>>().0.clone()
}

impl NetApp for App {
    #[track_caller]
    fn replicate<C: AnyComponent + NetObject>(&mut self) -> &mut Self {
        self.add_rule(Rule::<C>::plain())
    }

    #[track_caller]
    fn replicate_interpolated<C: AnyComponent + NetObject>(&mut self) -> &mut Self {
        self.add_rule(Rule::<C>::plain().interpolated())
    }

    #[track_caller]
    fn add_rule<C: Component, O: NetObject>(&mut self, rule: Rule<C, O>) -> &mut Self {
        let server = |app: &mut App| server::install_component(registered::<C, O>(app), app);
        let client = |app: &mut App| {
            let rule = registered::<C, O>(app);
            rule.install_prediction.inspect(|install| install(app));
            client::install_component(rule, app);
        };
        if Registry::add::<Registered<C, O>>(self, ProtocolBuilder::object::<O>, server, client) {
            Mailbox::add::<Notified<O>>(self);
            self.world_mut().get_resource_or_init::<ReplicatedTypes>().0.push(TypeId::of::<C>());
            self.insert_resource(Registered(rule));
        } else {
            self.world_mut().resource_mut::<Registered<C, O>>().0.merge(rule);
        }
        self
    }

    #[cfg(feature = "state")]
    #[track_caller]
    fn replicate_state<S: bevy_state::state::FreelyMutableState + NetObject>(&mut self) -> &mut Self {
        crate::state::replicate::<S>(self);
        self
    }

    #[track_caller]
    fn add_blob<B: NetBlob + Send + Sync + 'static>(&mut self) -> &mut Self {
        let (server, client) = (server::install_blob::<B>, client::install_blob::<B>);
        if Registry::add::<ToClients<B>>(self, ProtocolBuilder::blob::<B>, server, client) {
            Mailbox::add::<ToClients<B>>(self);
            Mailbox::add::<FromServer<B>>(self);
            Mailbox::add::<ToServer<B>>(self);
            Mailbox::add::<FromClient<B>>(self);
        }
        self
    }

    #[track_caller]
    fn add_input<I: NetInput>(&mut self) -> &mut Self {
        if predict::register_input::<I>(self) {
            self.replicate::<Pawn<I>>();
        }
        self
    }

    #[track_caller]
    fn add_rollback<T: Component<Mutability = Mutable> + Clone>(&mut self) -> &mut Self {
        Registry::add::<History<T>>(self, |protocol| protocol, |_| {}, predict::install_local::<T>);
        self
    }
}
