//! Which of an object's conditional fields a connection gets.

use std::ops::{BitOr, BitOrAssign};

use netblob_core::internal::Plan;
use netblob_core::{Audience, BitReader, BitWriter, Condition};

use crate::packet::codes::{self, Parsed};

/// The game's own, and the predictors.
const AUDIENCES: u32 = 25;

/// A set of conditions: those that hold for a connection, or those whose fields have changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct View(pub(crate) u32);

impl View {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALWAYS: Self = Self(1);
    const STRANGER: Self = Self(2);
    const OWNER: Self = Self(4);
    const PREDICTOR: Self = Self::audience(Audience::PREDICTORS);
    /// That of most connections: no ownership and no audience.
    pub(crate) const COMMON: Self = Self::new(false);
    /// That of the owner's spectator, who has both the owner's fields and everyone else's.
    pub(crate) const SPECTATOR: Self = Self(Self::COMMON.0 | Self::OWNER.0);
    /// Stands for the fields that are sent only once and may hold references. It is no connection's view.
    pub(crate) const INITIAL_REFERENCES: Self = Self(1 << 31);
    /// Stands for no field. As an unsettled condition it just makes updates absolute.
    pub(crate) const ABSOLUTE: Self = Self(1 << 30);

    pub(crate) const fn new(is_owner: bool) -> Self {
        Self(Self::ALWAYS.0 | if is_owner { Self::OWNER.0 | Self::PREDICTOR.0 } else { Self::STRANGER.0 })
    }

    pub(crate) const fn audience(audience: Audience) -> Self {
        Self(8 << audience.get())
    }

    /// The condition under which a field's changes are sent.
    #[inline]
    pub(crate) fn of(condition: Condition) -> Self {
        match condition {
            Condition::Always => Self::ALWAYS,
            Condition::OwnerOnly | Condition::InitialOrOwner => Self::OWNER,
            Condition::SkipOwner => Self::STRANGER,
            Condition::Audience(audience) => Self::audience(audience),
            _ => Self::NONE,
        }
    }

    #[inline]
    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn flips(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    pub(crate) fn is_owner(self) -> bool {
        self.meets(Self::OWNER) && !self.meets(Self::STRANGER)
    }

    /// Whether the connection gets a field's changes.
    #[inline]
    pub(crate) fn follows(self, condition: Condition) -> bool {
        self.meets(Self::of(condition))
    }

    /// Whether the connection has a value for a field, if only the initial one.
    #[inline]
    pub(crate) fn shows(self, condition: Condition) -> bool {
        self.follows(condition) || matches!(condition, Condition::InitialOnly | Condition::InitialOrOwner)
    }

    /// Whether the connection gets a field with the spawn, and none of its changes.
    pub(crate) fn shows_only_once(self, condition: Condition) -> bool {
        self.shows(condition) && !self.follows(condition)
    }

    /// Says of each handle whether the connection has a value for that field.
    #[inline]
    pub(crate) fn shown_fields(self, plan: &Plan) -> impl Fn(usize) -> bool {
        move |handle| self.shows(plan.fields()[handle].condition)
    }

    pub(crate) fn write(self, w: &mut BitWriter<'_>) {
        let spectates = self.meets(Self::OWNER).then(|| !self.is_owner());
        codes::write_option(w, spectates, |w, spectates| w.write_bool(spectates));
        let audiences = self.0 & !Self::new(self.is_owner()).0;
        w.write_golomb((audiences >> 3).into(), 0);
    }

    pub(crate) fn read(r: &mut BitReader<'_>) -> Parsed<Self> {
        let view = match codes::read_option(r, |r| Ok(r.read_bool()?))? {
            None => Self::COMMON,
            Some(false) => Self::new(true),
            Some(true) => Self::SPECTATOR,
        };
        let audiences = codes::read_at_most(r, 0, (1 << AUDIENCES) - 1, "an unknown audience")?;
        Ok(view | Self((audiences as u32) << 3))
    }
}

impl BitOr for View {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for View {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
