//! One root's settings, and what they show to a connection.

use std::collections::{BTreeMap, BTreeSet};

use netblob_core::{Audience, ConnectionId};

use super::grid::Point;
use super::scopes::Scope;
use super::{Parent, Viewer};
use crate::replication::format::view::View;
use crate::replication::handle::{Group, Relevancy, Viewers};
use crate::replication::ids::Slot;

/// A moving viewpoint looks at many of these, so it is kept small.
#[derive(Default)]
pub(super) struct Subject {
    pub(super) exists: bool,
    /// That of its ID.
    pub(super) generation: u32,
    pub(super) relevancy: Relevancy,
    pub(super) anchor: Option<Point>,
    /// The connection at the end of its chain of owners.
    pub(super) owner: Option<ConnectionId>,
    pub(super) priority: f32,
    pub(super) dormant: bool,
    pub(super) scope: Option<Scope>,
    pub(super) queued: bool,
    pub(super) details: Option<Box<Details>>,
}

/// The settings that most roots lack.
#[derive(Default)]
pub(super) struct Details {
    pub(super) overrides: BTreeMap<ConnectionId, bool>,
    /// Lists of connections are sorted.
    pub(super) audiences: Vec<(Audience, Viewers)>,
    /// What it is owned through, and the roots that are owned through it or its subobjects.
    pub(super) parent: Option<Parent>,
    pub(super) children: BTreeSet<Slot>,
}

impl Subject {
    #[inline]
    pub(super) fn details(&self) -> &Details {
        static NONE: Details =
            Details { overrides: BTreeMap::new(), audiences: Vec::new(), parent: None, children: BTreeSet::new() };
        self.details.as_deref().unwrap_or(&NONE)
    }

    pub(super) fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    #[inline]
    pub(super) fn override_for(&self, id: ConnectionId) -> Option<bool> {
        self.details.as_ref()?.overrides.get(&id).copied()
    }

    /// Which conditional fields a connection gets in its own right.
    pub(super) fn view(&self, viewer: &Viewer) -> View {
        let mut view = View::new(self.owner == Some(viewer.id));
        self.audiences_of(viewer).for_each(|audience| view |= View::audience(audience));
        view
    }

    /// Whether a connection sees it, or would from near enough.
    pub(super) fn may_show_to(&self, viewer: &Viewer) -> bool {
        self.shows_to(viewer, |_| true)
    }

    #[inline]
    pub(super) fn shows_to(&self, viewer: &Viewer, is_near: impl FnOnce(Option<Point>) -> bool) -> bool {
        if viewer.is_held {
            return false;
        }
        if let Some(shown) = self.override_for(viewer.id) {
            return shown;
        }
        self.owner == Some(viewer.id)
            || match self.relevancy {
                Relevancy::Everyone => true,
                Relevancy::Owner => false,
                Relevancy::Group(group) => viewer.groups.contains(&group),
                Relevancy::Nearby => is_near(self.anchor),
            }
    }

    pub(super) fn audiences_of(&self, viewer: &Viewer) -> impl Iterator<Item = Audience> {
        let includes = |viewers: &Viewers| match viewers {
            Viewers::Nobody => false,
            Viewers::Everyone => true,
            Viewers::Group(group) => viewer.groups.contains(group),
            Viewers::Only(ids) => ids.binary_search(&viewer.id).is_ok(),
        };
        self.details().audiences.iter().filter(move |(_, viewers)| includes(viewers)).map(|&(audience, _)| audience)
    }

    /// The groups that are among its audiences.
    pub(super) fn audience_groups(&self) -> impl Iterator<Item = Group> {
        self.details().audiences.iter().filter_map(|(_, viewers)| match viewers {
            Viewers::Group(group) => Some(*group),
            _ => None,
        })
    }
}
