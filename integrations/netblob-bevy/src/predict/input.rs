//! Pawns, and their input in each tick.

use std::marker::PhantomData;
use std::ops::Deref;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::input::Input;
use netblob::{NetRef, ProtocolBuilder, Replicated};

use super::fixed_loop::{FixedTick, Timeline};
use crate::client::{NetClient, Owned, Predicted};
use crate::conditions::is_guest;
use crate::error::{Cause, NetError};
use crate::rule::NetObject;
use crate::server::{NetServer, Replicate};
use crate::setup::{NetSystems, Registry};

/// A type that derives `Replicated` and `Default`. Every such type has this trait.
pub trait NetInput: NetObject + Default {}

impl<I: NetObject + Default> NetInput for I {}

/// Put this on a replicated entity to have its [owner](crate::OwnedBy) steer it with inputs of type `I`.
///
/// Clients get it too. A guest [predicts](Predicted) the pawns that it owns.
#[derive(Component, Replicated, Default)]
#[net(id = Self::ID)]
pub struct Pawn<I: NetInput>(#[net(skip)] PhantomData<I>);

impl<I: NetInput> Pawn<I> {
    /// A type that is not sent adds nothing to an ID, so the pawns of all inputs would have the same.
    const ID: u64 = !I::OBJECT_ID.to_bits();
}

/// A pawn's input for this fixed step: `value`, and its `tick`, `view` and `spawn_key`.
///
/// Every pawn has it on the server, and on a guest those that it owns. So a query for it finds just the pawns to step.
#[derive(Component)]
pub struct TickInput<I: NetInput> {
    input: Input<I>,
    late_presses: Vec<Input<I>>,
}

impl<I: NetInput> TickInput<I> {
    /// On the server, inputs with a press that came after their tick. Act on their `once` fields alone.
    pub fn late_presses(&self) -> &[Input<I>] {
        &self.late_presses
    }

    /// The [late presses](TickInput::late_presses), and then this tick's input: all that a system for presses must read.
    pub fn presses(&self) -> impl Iterator<Item = &Input<I>> {
        self.late_presses.iter().chain([&self.input])
    }

    fn put(self, slot: Option<Mut<'_, Self>>, mut pawn: EntityCommands<'_>) {
        match slot {
            Some(mut slot) => *slot = self,
            None => _ = pawn.try_insert(self),
        }
    }
}

impl<I: NetInput> Deref for TickInput<I> {
    type Target = Input<I>;

    fn deref(&self) -> &Input<I> {
        &self.input
    }
}

impl NetClient {
    /// Sets the controls of a pawn that this client owns, for the ticks to come. Call it in every frame, best in
    /// `PreUpdate` after [`NetSystems::Receive`]. A `#[net(once)]` field that is set goes to exactly one tick.
    ///
    /// # Errors
    /// If this client does not own the entity, or the value is outside its declaration.
    pub fn set_input<I: NetInput>(&mut self, pawn: Entity, value: &I) -> Result<(), Cause> {
        let now = self.now;
        let link = self.link_mut()?;
        let (root, view) = (link.directory.root(pawn)?, link.drawn_time(now));
        Ok(link.directory.mapping(|| link.client.set_input(root, value, view)).0?)
    }
}

impl NetServer {
    /// Gives a pawn its input for the coming tick, as a bot does. Call it in `FixedFirst`.
    ///
    /// # Errors
    /// If the entity is not replicated, or the value is outside its declaration.
    pub fn supply_input<I: NetInput>(&mut self, pawn: Entity, value: &I) -> Result<(), Cause> {
        let root = self.directory.root(pawn)?;
        Ok(self.directory.mapping(|| self.server.supply_input(root, value)).0?)
    }

    fn take_input<I: NetInput>(&mut self, pawn: Entity) -> Result<TickInput<I>, Cause> {
        let (root, server) = (self.directory.root(pawn)?, &mut self.server);
        let take = || {
            let late = std::iter::from_fn(|| server.take_late_press(root).transpose());
            Ok(TickInput { late_presses: late.collect::<Result<_, _>>()?, input: server.take_input(root)? })
        };
        self.directory.mapping(take).0
    }
}

/// Says whether the type is new.
#[track_caller]
pub(crate) fn register<I: NetInput>(app: &mut App) -> bool {
    let server = |app: &mut App| {
        app.add_systems(FixedPreUpdate, take_on_server::<I>.in_set(NetSystems::Input).run_if(not(is_guest)));
    };
    let client = |app: &mut App| {
        let is_steered = |timeline: Res<Timeline>| timeline.is_steered;
        app.add_systems(PreUpdate, claim_pawns::<I>.after(NetSystems::Receive))
            .add_systems(FixedPreUpdate, take_on_guest::<I>.in_set(NetSystems::Input).run_if(is_steered));
    };
    let is_new = Registry::add::<TickInput<I>>(app, ProtocolBuilder::input::<I>, server, client);
    if is_new {
        app.world_mut().resource_mut::<Registry>().has_input = true;
        app.add_observer(|remove: On<Remove<Pawn<I>>>, mut commands: Commands| {
            commands.entity(remove.entity).try_remove::<TickInput<I>>();
        });
    }
    is_new
}

type Slot<I> = (Entity, Option<&'static mut TickInput<I>>);

fn take_on_server<I: NetInput>(
    mut net: ResMut<NetServer>,
    mut pawns: Query<Slot<I>, (With<Pawn<I>>, With<Replicate>)>,
    mut commands: Commands,
) {
    for (pawn, slot) in &mut pawns {
        match net.take_input::<I>(pawn) {
            Ok(input) => input.put(slot, commands.entity(pawn)),
            Err(cause) => {
                commands.entity(pawn).try_remove::<TickInput<I>>();
                commands.write_message(NetError::new::<I>(pawn, cause));
            }
        }
    }
}

/// Marks a pawn that is predicted because this client steers it.
#[derive(Component)]
struct Claimed;

fn claim_pawns<I: NetInput>(
    net: Res<NetClient>,
    pawns: Query<(Entity, Has<Claimed>), (With<Pawn<I>>, Or<(With<Owned>, With<Claimed>)>)>,
    mut commands: Commands,
) {
    let client = net.client().filter(|client| net.is_guest && client.is_connected());
    for (pawn, is_claimed) in &pawns {
        let is_owned =
            client.zip(net.net_ref(pawn).and_then(NetRef::id)).is_some_and(|(client, root)| client.owns(root));
        match (is_owned, is_claimed) {
            (true, false) => _ = commands.entity(pawn).try_insert((Claimed, Predicted)),
            (false, true) => _ = commands.entity(pawn).try_remove::<(Claimed, Predicted, TickInput<I>)>(),
            _ => {}
        }
    }
}

fn take_on_guest<I: NetInput>(
    mut net: ResMut<NetClient>,
    tick: Res<FixedTick>,
    mut pawns: Query<Slot<I>, (With<Pawn<I>>, With<Claimed>)>,
    mut commands: Commands,
) {
    let Ok(link) = net.link_mut() else { return };
    for (pawn, slot) in &mut pawns {
        let Ok(root) = link.directory.root(pawn) else { continue };
        let (input, _) = link.directory.mapping(|| match tick.is_replay() {
            true => link.client.past_input(root, tick.get()),
            false => link.client.take_input(root),
        });
        match input {
            Ok(input) => TickInput { input, late_presses: Vec::new() }.put(slot, commands.entity(pawn)),
            Err(error) => _ = commands.write_message(NetError::new::<I>(pawn, error)),
        }
    }
}
