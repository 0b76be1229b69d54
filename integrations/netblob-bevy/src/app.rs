//! Registering a game's types.

use bevy_app::App;
use netblob::{NetBlob, ProtocolBuilder};

use crate::client::{self, FromServer, Interpolated, Notified, ToServer};
use crate::server::{self, FromClient, ToClients};
use crate::setup::{NetComponent, Registry};

/// Registers the game's types. The server and its clients need the same ones, in any order and any number of times.
///
/// # Panics
/// If one is registered after `App::finish`. That call panics if two types have the same ID.
pub trait NetApp {
    /// Replicates `C` on every entity that has [`Replicate`](crate::Replicate), and adds the message [`Notified<C>`].
    fn replicate<C: NetComponent>(&mut self) -> &mut Self;

    /// Like [`replicate`](Self::replicate), and on a client keeps an [`Interpolated<C>`] beside each `C`.
    fn replicate_interpolated<C: NetComponent>(&mut self) -> &mut Self;

    /// Adds the messages [`ToClients<B>`], [`FromServer<B>`], [`ToServer<B>`] and [`FromClient<B>`].
    fn add_blob<B: NetBlob + Send + Sync + 'static>(&mut self) -> &mut Self;
}

impl NetApp for App {
    #[track_caller]
    fn replicate<C: NetComponent>(&mut self) -> &mut Self {
        let (server, client) = (server::install_component::<C>, client::install_component::<C>);
        Registry::add::<Notified<C>>(self, ProtocolBuilder::object::<C>, server, client);
        self.add_message::<Notified<C>>()
    }

    #[track_caller]
    fn replicate_interpolated<C: NetComponent>(&mut self) -> &mut Self {
        self.replicate::<C>();
        Registry::add::<Interpolated<C>>(self, |protocol| protocol, |_| {}, client::install_interpolation::<C>);
        self
    }

    #[track_caller]
    fn add_blob<B: NetBlob + Send + Sync + 'static>(&mut self) -> &mut Self {
        let (server, client) = (server::install_blob::<B>, client::install_blob::<B>);
        Registry::add::<ToClients<B>>(self, ProtocolBuilder::blob::<B>, server, client);
        self.add_message::<ToClients<B>>()
            .add_message::<FromServer<B>>()
            .add_message::<ToServer<B>>()
            .add_message::<FromClient<B>>()
    }
}
