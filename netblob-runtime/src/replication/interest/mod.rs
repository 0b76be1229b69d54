//! The game's settings for who may see what.

pub(crate) mod grid;
pub(crate) mod intake;
mod roster;
pub(crate) mod scopes;
mod subject;

use std::collections::{BTreeMap, BTreeSet};

use netblob_core::{Audience, ConnectionId, ObjectId};

use super::format::view::View;
use super::handle::{Group, Relevancy, Viewers};
use super::interest::grid::{Grid, Point};
use crate::map::Map;
use crate::replication::ids::{PeerIndex, Slot};
use roster::Roster;
use scopes::{Change, Changes, Members, Scope};
use subject::Subject;

/// The object or subobject through which a root is owned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Parent {
    pub(crate) object: ObjectId,
    pub(crate) root: Slot,
}

struct Viewer {
    id: ConnectionId,
    /// It sees nothing, whatever its settings.
    is_held: bool,
    /// The connection that it spectates, which may have ended.
    target: Option<ConnectionId>,
    groups: BTreeSet<Group>,
    anchors: Vec<Point>,
    scopes: Vec<Scope>,
    changes: Changes,
}

pub(crate) struct Interest {
    grid: Grid,
    /// By slot.
    subjects: Vec<Subject>,
    /// By connection index.
    viewers: Vec<Option<Viewer>>,
    roster: Roster,
    /// The few roots whose priority the game has set for single connections.
    priorities: BTreeMap<(Slot, PeerIndex), (ConnectionId, f32)>,
    scopes: Map<Scope, Members>,
    /// The roots that have a group among their audiences.
    audience_groups: BTreeSet<(Group, Slot)>,
    queued_pairs: Vec<(Slot, PeerIndex)>,
    queued_roots: Vec<Slot>,
    queued_viewers: Vec<PeerIndex>,
    spare_scopes: Vec<Scope>,
}

impl Interest {
    pub(crate) fn new(grid: Grid) -> Self {
        Self {
            grid,
            subjects: Vec::new(),
            viewers: Vec::new(),
            roster: Roster::default(),
            priorities: BTreeMap::new(),
            scopes: Map::default(),
            audience_groups: BTreeSet::new(),
            queued_pairs: Vec::new(),
            queued_roots: Vec::new(),
            queued_viewers: Vec::new(),
            spare_scopes: Vec::new(),
        }
    }

    pub(crate) fn add_root(&mut self, id: ObjectId) {
        let root = Slot::of(id);
        if self.subjects.len() <= root.index() {
            self.subjects.resize_with(root.index() + 1, Subject::default);
        }
        self.subjects[root] =
            Subject { exists: true, generation: id.generation(), priority: 1.0, ..Subject::default() };
        self.edit(root);
    }

    pub(crate) fn remove_root(&mut self, root: Slot) {
        let of_root = (root, PeerIndex::new(0))..=(root, PeerIndex::new(usize::MAX));
        self.priorities.extract_if(of_root, |_, _| true).for_each(drop);
        for child in self.subjects[root].details().children.clone() {
            self.set_owner(child, None, None);
        }
        // It keeps its owner, who may see more of its last state than others do.
        self.set_owner(root, self.subjects[root].owner, None);
        self.edit(root).exists = false;
        self.unlist_audience_groups(root);
        let subject = &self.subjects[root];
        subject.owner.inspect(|&owner| self.roster.disown(owner, root));
        subject.details().overrides.keys().for_each(|&id| self.roster.overridden.set(id, root, false));
    }

    /// Ends the ownership that runs through a subobject.
    pub(crate) fn remove_member(&mut self, member: ObjectId, root: Slot) {
        let children = self.subjects[root].details().children.iter().copied();
        let orphans: Vec<_> = children
            .filter(|&child| self.subjects[child].details().parent == Some(Parent { root, object: member }))
            .collect();
        orphans.into_iter().for_each(|child| self.set_owner(child, None, None));
    }

    pub(crate) fn owner(&self, root: Slot) -> Option<ConnectionId> {
        self.subjects[root].owner
    }

    pub(crate) fn is_dormant(&self, root: Slot) -> bool {
        self.subjects[root].dormant
    }

    pub(crate) fn set_dormant(&mut self, root: Slot, dormant: bool) {
        self.subjects[root].dormant = dormant;
    }

    /// Returns the old priority.
    pub(crate) fn set_priority(&mut self, root: Slot, priority: f32) -> f32 {
        std::mem::replace(&mut self.subjects[root].priority, priority)
    }

    pub(crate) fn set_priority_for(&mut self, root: Slot, id: ConnectionId, priority: Option<f32>) {
        match priority {
            Some(priority) => self.priorities.insert((root, PeerIndex::of(id)), (id, priority)),
            None => self.priorities.remove(&(root, PeerIndex::of(id))),
        };
    }

    pub(crate) fn set_relevancy(&mut self, root: Slot, relevancy: Relevancy) {
        self.edit(root).relevancy = relevancy;
    }

    pub(crate) fn set_audience(&mut self, root: Slot, audience: Audience, mut viewers: Viewers) {
        if let Viewers::Only(ids) = &mut viewers {
            ids.sort_unstable();
        }
        self.unlist_audience_groups(root);
        let audiences = &mut self.edit(root).details_mut().audiences;
        audiences.retain(|(other, _)| *other != audience);
        audiences.push((audience, viewers));
        self.audience_groups.extend(self.subjects[root].audience_groups().map(|group| (group, root)));
    }

    fn unlist_audience_groups(&mut self, root: Slot) {
        self.subjects[root].audience_groups().for_each(|group| _ = self.audience_groups.remove(&(group, root)));
    }

    /// A root's settings, to be changed. Its connections are looked at again.
    fn edit(&mut self, root: Slot) -> &mut Subject {
        let subject = &mut self.subjects[root];
        if !std::mem::replace(&mut subject.queued, true) {
            self.queued_roots.push(root);
        }
        subject
    }

    /// Whether `root` is `other`, or owns it through a chain.
    pub(crate) fn is_above(&self, root: Slot, other: Slot) -> bool {
        let alone = self.subjects[root].details().children.is_empty();
        root == other
            || !alone
                && std::iter::successors(Some(other), |&at| {
                    self.subjects[at].details().parent.map(|parent| parent.root)
                })
                .any(|at| at == root)
    }

    /// Gives a root to a connection or to another root, and with it all that is owned through it.
    pub(crate) fn set_owner(&mut self, root: Slot, connection: Option<ConnectionId>, parent: Option<Parent>) {
        if let Some(old) = self.subjects[root].details.as_mut().and_then(|details| details.parent.take()) {
            self.subjects[old.root].details_mut().children.remove(&root);
        }
        let owner = parent.map_or(connection, |parent| {
            self.subjects[root].details_mut().parent = Some(parent);
            self.subjects[parent.root].details_mut().children.insert(root);
            self.subjects[parent.root].owner
        });
        let mut open = vec![root];
        while let Some(at) = open.pop() {
            if self.subjects[at].owner != owner {
                self.assign(at, owner);
                open.extend(&self.subjects[at].details().children);
            }
        }
    }

    fn assign(&mut self, root: Slot, owner: Option<ConnectionId>) {
        if let Some(old) = std::mem::replace(&mut self.edit(root).owner, owner) {
            self.roster.disown(old, root);
        }
        owner.inspect(|&owner| self.roster.owned.set(owner, root, true));
    }

    #[inline]
    pub(crate) fn set_position(&mut self, root: Slot, point: Point) {
        let subject = &mut self.subjects[root];
        if subject.anchor.is_none_or(|anchor| self.grid.has_strayed(anchor, point)) {
            subject.anchor = Some(point);
            if subject.relevancy == Relevancy::Nearby {
                self.edit(root);
            }
        }
    }

    pub(crate) fn set_override(&mut self, root: Slot, connection: ConnectionId, shown: Option<bool>) {
        let overrides = &mut self.subjects[root].details_mut().overrides;
        _ = match shown {
            Some(shown) => overrides.insert(connection, shown),
            None => overrides.remove(&connection),
        };
        let peers = [PeerIndex::of(connection)].into_iter().chain(self.roster.spectators.of(connection));
        self.queued_pairs.extend(peers.map(|peer| (root, peer)));
        self.roster.overridden.set(connection, root, shown.is_some());
    }

    pub(crate) fn add_viewer(&mut self, id: ConnectionId, is_held: bool) {
        let viewer = Viewer {
            id,
            is_held,
            target: None,
            groups: BTreeSet::new(),
            anchors: Vec::new(),
            scopes: Vec::new(),
            changes: Changes::default(),
        };
        PeerIndex::of(id).put(&mut self.viewers, Some(viewer));
        self.queue_viewer(PeerIndex::of(id), Change::Anything);
    }

    pub(crate) fn has_viewer(&self, id: ConnectionId) -> bool {
        self.viewer(id).is_some()
    }

    pub(crate) fn remove_viewer(&mut self, peer: PeerIndex) {
        if let Some(viewer) = &self.viewers[peer] {
            self.remember_place(viewer.id);
        }
        if let Some(viewer) = self.viewers[peer].take() {
            self.leave_scopes(peer, viewer);
        }
    }

    /// Changes a connection's settings. It and its spectators are looked at again.
    fn edit_viewer(&mut self, peer: PeerIndex, change: Change, edit: impl FnOnce(&mut Viewer)) {
        if let Some(viewer) = &mut self.viewers[peer] {
            edit(viewer);
        }
        self.queue_viewer(peer, change);
    }

    pub(crate) fn set_member(&mut self, peer: PeerIndex, group: Group, is_member: bool) {
        let Some(Viewer { groups, .. }) = &mut self.viewers[peer] else { return };
        let has_changed = if is_member { groups.insert(group) } else { groups.remove(&group) };
        if has_changed {
            self.queue_viewer(peer, Change::Group(group));
        }
    }

    pub(crate) fn set_viewpoints(&mut self, peer: PeerIndex, points: &[Point]) {
        let anchors = self.anchors(peer);
        if anchors.len() != points.len() || anchors.iter().zip(points).any(|(a, p)| self.grid.has_strayed(*a, *p)) {
            self.edit_viewer(peer, Change::Viewpoints, |viewer| points.clone_into(&mut viewer.anchors));
        }
    }

    fn anchors(&self, peer: PeerIndex) -> &[Point] {
        self.viewers[peer].as_ref().map_or(&[], |viewer| &viewer.anchors)
    }

    /// Whether a connection should hold a root, given whether it does.
    #[inline]
    pub(crate) fn is_relevant(&self, peer: PeerIndex, root: Slot, held: bool) -> bool {
        self.subjects[root].exists && self.settings_show(peer, root, held)
    }

    /// The same, but a root that has just been despawned counts as if it still existed.
    #[inline]
    pub(crate) fn settings_show(&self, peer: PeerIndex, root: Slot, held: bool) -> bool {
        let subject = &self.subjects[root];
        let Some(Some(viewer)) = self.viewers.get(peer.index()) else { return false };
        let shows_target = || {
            let target =
                self.target_of(viewer).filter(|_| !viewer.is_held && subject.override_for(viewer.id).is_none());
            target.is_some_and(|target| self.shows(subject, target, held))
        };
        self.shows(subject, viewer, held) || shows_target()
    }

    /// Whether a connection sees a root in its own right, and not only as a spectator.
    pub(crate) fn is_in_own_view(&self, peer: PeerIndex, root: Slot, held: bool) -> bool {
        self.viewers[peer].as_ref().is_some_and(|viewer| self.shows(&self.subjects[root], viewer, held))
    }

    #[inline]
    fn shows(&self, subject: &Subject, viewer: &Viewer, held: bool) -> bool {
        subject.shows_to(viewer, |anchor| anchor.is_some_and(|at| self.grid.is_near(at, &viewer.anchors, held)))
    }

    /// Which conditional fields of a root a connection gets. This is where a field is kept from one client.
    pub(crate) fn view(&self, peer: PeerIndex, root: Slot) -> View {
        let subject = &self.subjects[root];
        let Some(viewer) = &self.viewers[peer] else { return View::NONE };
        let mut view = subject.view(viewer);
        // Distance does not count here, as a move has no view looked at again.
        if let Some(target) = self.target_of(viewer).filter(|target| subject.may_show_to(target)) {
            if subject.owner == Some(target.id) {
                view |= View::SPECTATOR;
            }
            let lent = subject.audiences_of(target).filter(|&audience| audience != Audience::PREDICTORS);
            lent.for_each(|audience| view |= View::audience(audience));
        }
        view
    }

    /// A root's priority for a connection, which distance lowers.
    pub(crate) fn priority(&self, peer: PeerIndex, root: Slot) -> f32 {
        let subject = &self.subjects[root];
        let Some(viewer) = &self.viewers[peer] else { return subject.priority };
        let personal = self.priorities.get(&(root, peer)).filter(|(id, _)| *id == viewer.id);
        let base = personal.map_or(subject.priority, |&(_, priority)| priority);
        let Some(at) = subject.anchor else { return base };
        let target_anchors = self.target_of(viewer).map_or(&[][..], |target| &target.anchors);
        base * self.grid.closeness(at, viewer.anchors.iter().chain(target_anchors))
    }
}
