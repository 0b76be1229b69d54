//! The settings by connection: what each owns, whether it is held, whom it spectates, and what it leaves behind.

use std::collections::{BTreeSet, VecDeque};

use netblob_core::{ConnectionId, ObjectId};

use super::grid::Point;
use super::scopes::Change;
use super::{Interest, Viewer};
use crate::map::Map;
use crate::replication::handle::{Group, Viewers};
use crate::replication::ids::{PeerIndex, Slot};

/// How many ended connections are remembered although they own nothing.
const REMEMBERED: usize = 256;

/// Pairs of a connection and something of its own, which can be listed by connection.
#[derive(Default)]
pub(super) struct ByConnection<T>(BTreeSet<(ConnectionId, T)>);

impl<T: Copy + Ord + Default> ByConnection<T> {
    pub(super) fn set(&mut self, id: ConnectionId, item: T, is_listed: bool) {
        _ = if is_listed { self.0.insert((id, item)) } else { self.0.remove(&(id, item)) };
    }

    pub(super) fn of(&self, id: ConnectionId) -> impl Iterator<Item = T> {
        self.0.range((id, T::default())..).take_while(move |(other, _)| *other == id).map(|&(_, item)| item)
    }
}

/// A connection's settings that nothing else records once it has ended.
#[derive(Default, PartialEq)]
struct Place {
    groups: BTreeSet<Group>,
    anchors: Vec<Point>,
    overrides: Vec<(ObjectId, bool)>,
    target: Option<ConnectionId>,
}

#[derive(Default)]
pub(super) struct Roster {
    pub(super) owned: ByConnection<Slot>,
    pub(super) overridden: ByConnection<Slot>,
    /// By their target.
    pub(super) spectators: ByConnection<PeerIndex>,
    ended: Map<ConnectionId, Place>,
    /// The last of those, oldest first.
    recently_ended: VecDeque<ConnectionId>,
}

impl Roster {
    pub(super) fn disown(&mut self, id: ConnectionId, root: Slot) {
        self.owned.set(id, root, false);
        self.forget_if_unneeded(id);
    }

    fn remember(&mut self, id: ConnectionId, place: Place) {
        self.ended.insert(id, place);
        self.recently_ended.push_back(id);
        if self.recently_ended.len() > REMEMBERED
            && let Some(oldest) = self.recently_ended.pop_front()
        {
            self.forget_if_unneeded(oldest);
        }
    }

    fn forget_if_unneeded(&mut self, id: ConnectionId) {
        if self.ended.contains_key(&id) && self.owned.of(id).next().is_none() && !self.recently_ended.contains(&id) {
            self.ended.remove(&id);
        }
    }
}

impl Interest {
    pub(crate) fn owned(&self, id: ConnectionId) -> impl Iterator<Item = ObjectId> {
        self.roster.owned.of(id).map(|root| self.id_of(root))
    }

    fn id_of(&self, root: Slot) -> ObjectId {
        ObjectId::from_parts(root.index() as u32, self.subjects[root].generation)
    }

    pub(super) fn viewer(&self, id: ConnectionId) -> Option<&Viewer> {
        self.viewers.get(id.index() as usize)?.as_ref().filter(|viewer| viewer.id == id)
    }

    /// The connection whose view is added to this one's.
    #[inline]
    pub(super) fn target_of(&self, viewer: &Viewer) -> Option<&Viewer> {
        self.viewer(viewer.target?).filter(|target| !target.is_held)
    }

    pub(crate) fn set_held(&mut self, peer: PeerIndex, is_held: bool) {
        if self.viewers[peer].as_ref().is_some_and(|viewer| viewer.is_held != is_held) {
            self.edit_viewer(peer, Change::Anything, |viewer| viewer.is_held = is_held);
            self.review_personal_roots(peer);
        }
    }

    pub(crate) fn spectate(&mut self, peer: PeerIndex, target: Option<ConnectionId>) {
        let Some(viewer) = &self.viewers[peer] else { return };
        let (old, target) = (viewer.target, target.filter(|&target| target != viewer.id));
        if old != target {
            old.inspect(|&old| self.roster.spectators.set(old, peer, false));
            target.inspect(|&target| self.roster.spectators.set(target, peer, true));
            self.edit_viewer(peer, Change::Anything, |viewer| viewer.target = target);
            self.review_personal_roots(peer);
        }
    }

    /// Has the roots looked at that a connection or its target sees by name, as no scope leads to those.
    fn review_personal_roots(&mut self, peer: PeerIndex) {
        let Some(viewer) = self.viewers[peer].as_ref().filter(|viewer| !viewer.is_held) else { return };
        let ids = [viewer.id].into_iter().chain(viewer.target);
        let roots: Vec<_> = ids.flat_map(|id| self.roster.owned.of(id).chain(self.roster.overridden.of(id))).collect();
        for root in roots {
            self.edit(root);
        }
    }

    /// Keeps an ending connection's settings for a handover.
    pub(super) fn remember_place(&mut self, id: ConnectionId) {
        let place = self.take_place(id);
        if place != Place::default() {
            self.roster.remember(id, place);
        }
    }

    fn take_place(&mut self, id: ConnectionId) -> Place {
        let Some(target) = self.viewer(id).map(|viewer| viewer.target) else {
            return self.roster.ended.remove(&id).unwrap_or_default();
        };
        let mut place = Place { target, ..Place::default() };
        self.spectate(PeerIndex::of(id), None);
        self.edit_viewer(PeerIndex::of(id), Change::Anything, |viewer| {
            (place.groups, place.anchors) = (std::mem::take(&mut viewer.groups), std::mem::take(&mut viewer.anchors));
        });
        for root in self.roster.overridden.of(id).collect::<Vec<_>>() {
            place.overrides.extend(self.subjects[root].override_for(id).map(|shown| (self.id_of(root), shown)));
            self.set_override(root, id, None);
        }
        place
    }

    /// `to` is another connection than `from`, and is open.
    pub(crate) fn hand_over(&mut self, from: ConnectionId, to: ConnectionId) {
        let Place { groups, anchors, overrides, target } = self.take_place(from);
        self.edit_viewer(PeerIndex::of(to), Change::Anything, |viewer| {
            viewer.groups.extend(groups);
            if viewer.anchors.is_empty() {
                viewer.anchors = anchors;
            }
        });
        if self.viewer(to).is_some_and(|viewer| viewer.target.is_none()) {
            self.spectate(PeerIndex::of(to), target);
        }
        for spectator in self.roster.spectators.of(from).collect::<Vec<_>>() {
            self.spectate(spectator, Some(to));
        }
        for root in self.roster.owned.of(from).collect::<Vec<_>>() {
            self.assign(root, Some(to));
        }
        overrides.into_iter().for_each(|(object, shown)| self.hand_over_override(object, shown, from, to));
        self.hand_over_audiences(from, to);
    }

    fn hand_over_override(&mut self, object: ObjectId, shown: bool, from: ConnectionId, to: ConnectionId) {
        let root = Slot::of(object);
        if !self.subjects[root].exists || self.id_of(root) != object {
            return;
        }
        if self.subjects[root].override_for(to).is_none() {
            self.set_override(root, to, Some(shown));
        }
        // Being replaced must not show a connection what was hidden from it.
        if !shown && self.viewer(from).is_some() {
            self.set_override(root, from, Some(false));
        }
    }

    /// It looks at every root, which spares each `set_audience` the upkeep of an index.
    fn hand_over_audiences(&mut self, from: ConnectionId, to: ConnectionId) {
        for root in (0..self.subjects.len()).map(Slot::new) {
            let subject = &mut self.subjects[root];
            let audiences = subject.details.iter_mut().flat_map(|details| &mut details.audiences);
            let lists = audiences.filter_map(|(_, viewers)| match viewers {
                Viewers::Only(ids) => Some(ids),
                _ => None,
            });
            let mut has_changed = false;
            for ids in lists.filter(|ids| ids.binary_search(&from).is_ok()) {
                ids.retain(|&id| id != from);
                ids.insert(ids.partition_point(|&id| id < to), to);
                has_changed = true;
            }
            if has_changed && subject.exists {
                self.edit(root);
            }
        }
    }
}
