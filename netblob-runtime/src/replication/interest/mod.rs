//! The game's settings for who may see what, and which pairs of a connection and an object have to be looked at again.

pub(crate) mod grid;
pub(crate) mod intake;
mod roster;

use std::collections::{BTreeMap, BTreeSet};

use netblob_core::{Audience, ConnectionId, ObjectId};

use super::format::view::View;
use super::handle::{Group, Relevancy, Viewers};
use super::interest::grid::{Cell, Grid, Point};
use crate::map::Map;
use crate::replication::ids::{PeerIndex, Slot};
use roster::Roster;

/// A place where objects and connections meet. Only those in the same scope are ever compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Scope {
    Everyone,
    Group(Group),
    Cell(Cell),
}

#[derive(Default)]
struct Members {
    roots: BTreeSet<Slot>,
    viewers: Vec<PeerIndex>,
}

/// The object or subobject through which a root is owned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Parent {
    pub(crate) object: ObjectId,
    pub(crate) root: Slot,
}

/// A root object's settings.
#[derive(Default)]
struct Subject {
    exists: bool,
    /// That of its ID.
    generation: u32,
    relevancy: Relevancy,
    anchor: Option<Point>,
    /// The connection at the end of its chain of owners.
    owner: Option<ConnectionId>,
    overrides: Vec<(ConnectionId, bool)>,
    audiences: Vec<(Audience, Viewers)>,
    priority: f32,
    dormant: bool,
    /// What it is owned through, and the roots that are owned through it or its subobjects.
    parent: Option<Parent>,
    children: BTreeSet<Slot>,
    scope: Option<Scope>,
    queued: bool,
}

impl Subject {
    #[inline]
    fn override_for(&self, id: ConnectionId) -> Option<bool> {
        self.overrides.iter().find(|(other, _)| *other == id).map(|&(_, shown)| shown)
    }

    /// Which conditional fields a connection gets in its own right.
    fn view(&self, viewer: &Viewer) -> View {
        let mut view = View::new(self.owner == Some(viewer.id));
        self.audiences_of(viewer).for_each(|audience| view |= View::audience(audience));
        view
    }

    /// Whether a connection sees it, or would from near enough.
    fn may_show_to(&self, viewer: &Viewer) -> bool {
        self.shows_to(viewer, |_| true)
    }

    #[inline]
    fn shows_to(&self, viewer: &Viewer, is_near: impl FnOnce(Option<Point>) -> bool) -> bool {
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

    fn audiences_of(&self, viewer: &Viewer) -> impl Iterator<Item = Audience> {
        let includes = |viewers: &Viewers| match viewers {
            Viewers::Nobody => false,
            Viewers::Everyone => true,
            Viewers::Group(group) => viewer.groups.contains(group),
            Viewers::Only(ids) => ids.contains(&viewer.id),
        };
        self.audiences.iter().filter(move |(_, viewers)| includes(viewers)).map(|&(audience, _)| audience)
    }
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
    /// Whether it is queued, and if so whether more than its viewpoints changed.
    queued: Option<bool>,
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
        for child in std::mem::take(&mut self.subjects[root].children) {
            self.set_owner(child, None, None);
        }
        // It keeps its owner, who may see more of its last state than others do.
        self.set_owner(root, self.subjects[root].owner, None);
        self.edit(root).exists = false;
        let subject = &self.subjects[root];
        subject.owner.inspect(|&owner| self.roster.disown(owner, root));
        subject.overrides.iter().for_each(|&(id, _)| self.roster.overridden.set(id, root, false));
    }

    /// Ends the ownership that runs through a subobject.
    pub(crate) fn remove_member(&mut self, member: ObjectId, root: Slot) {
        let children = self.subjects[root].children.iter().copied();
        let orphans: Vec<_> =
            children.filter(|&child| self.subjects[child].parent == Some(Parent { root, object: member })).collect();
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

    pub(crate) fn set_audience(&mut self, root: Slot, audience: Audience, viewers: Viewers) {
        let audiences = &mut self.edit(root).audiences;
        audiences.retain(|(other, _)| *other != audience);
        audiences.push((audience, viewers));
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
        let alone = self.subjects[root].children.is_empty();
        root == other
            || !alone
                && std::iter::successors(Some(other), |&at| self.subjects[at].parent.map(|parent| parent.root))
                    .any(|at| at == root)
    }

    /// Gives a root to a connection or to another root, and with it all that is owned through it.
    pub(crate) fn set_owner(&mut self, root: Slot, connection: Option<ConnectionId>, parent: Option<Parent>) {
        if let Some(old) = std::mem::replace(&mut self.subjects[root].parent, parent) {
            self.subjects[old.root].children.remove(&root);
        }
        let owner = parent.map_or(connection, |parent| {
            self.subjects[parent.root].children.insert(root);
            self.subjects[parent.root].owner
        });
        let mut open = vec![root];
        while let Some(at) = open.pop() {
            if self.subjects[at].owner != owner {
                self.assign(at, owner);
                open.extend(&self.subjects[at].children);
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
        let overrides = &mut self.edit(root).overrides;
        overrides.retain(|(other, _)| *other != connection);
        overrides.extend(shown.map(|shown| (connection, shown)));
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
            queued: None,
        };
        PeerIndex::of(id).put(&mut self.viewers, Some(viewer));
        self.edit_viewer(PeerIndex::of(id), true, |_| {});
    }

    pub(crate) fn has_viewer(&self, id: ConnectionId) -> bool {
        self.viewer(id).is_some()
    }

    pub(crate) fn remove_viewer(&mut self, peer: PeerIndex) {
        if let Some(viewer) = &self.viewers[peer] {
            self.remember_place(viewer.id);
        }
        for scope in self.viewers[peer].take().into_iter().flat_map(|viewer| viewer.scopes) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != peer));
        }
    }

    /// Changes a connection's settings. It and its spectators are looked at again.
    fn edit_viewer(&mut self, peer: PeerIndex, thoroughly: bool, edit: impl FnOnce(&mut Viewer)) {
        let Some(viewer) = &mut self.viewers[peer] else { return };
        edit(viewer);
        for peer in [peer].into_iter().chain(self.roster.spectators.of(viewer.id)) {
            let Some(viewer) = &mut self.viewers[peer] else { continue };
            if viewer.queued.is_none() {
                self.queued_viewers.push(peer);
            }
            viewer.queued = viewer.queued.max(Some(thoroughly));
        }
    }

    pub(crate) fn set_member(&mut self, peer: PeerIndex, group: Group, is_member: bool) {
        self.edit_viewer(peer, true, |viewer| {
            if is_member {
                viewer.groups.insert(group)
            } else {
                viewer.groups.remove(&group)
            };
        });
    }

    pub(crate) fn set_viewpoints(&mut self, peer: PeerIndex, points: &[Point]) {
        let anchors = self.anchors(peer);
        if anchors.len() != points.len() || anchors.iter().zip(points).any(|(a, p)| self.grid.has_strayed(*a, *p)) {
            self.edit_viewer(peer, false, |viewer| points.clone_into(&mut viewer.anchors));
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

    /// The connections that may have to hold a root, beside those that do. Some may come twice.
    pub(crate) fn candidates_for_root(&self, root: Slot, out: &mut Vec<PeerIndex>) {
        let subject = &self.subjects[root];
        let members = self.scope_of(subject).and_then(|scope| self.scopes.get(&scope));
        out.extend(members.iter().flat_map(|members| &members.viewers));
        for &id in subject.owner.iter().chain(subject.overrides.iter().map(|(id, _)| id)) {
            out.push(PeerIndex::of(id));
            out.extend(self.roster.spectators.of(id));
        }
    }

    fn scope_of(&self, subject: &Subject) -> Option<Scope> {
        match subject.relevancy {
            _ if !subject.exists => None,
            Relevancy::Everyone => Some(Scope::Everyone),
            Relevancy::Owner => None,
            Relevancy::Group(group) => Some(Scope::Group(group)),
            Relevancy::Nearby => subject.anchor.map(|anchor| Scope::Cell(self.grid.cell(anchor))),
        }
    }

    /// Moves the changed roots into their scopes, and hands over the list of them.
    pub(crate) fn take_changed_roots(&mut self, roots: &mut Vec<Slot>) {
        roots.clear();
        roots.append(&mut self.queued_roots);
        for &root in &*roots {
            let scope = self.scope_of(&self.subjects[root]);
            let subject = &mut self.subjects[root];
            subject.queued = false;
            let old = std::mem::replace(&mut subject.scope, scope);
            if let Some(old) = old.filter(|_| old != scope) {
                edit_scope(&mut self.scopes, old, |members| _ = members.roots.remove(&root));
            }
            if let Some(scope) = scope.filter(|_| old != scope) {
                edit_scope(&mut self.scopes, scope, |members| _ = members.roots.insert(root));
            }
        }
    }

    /// The same for the changed connections.
    pub(crate) fn take_changed_viewers(&mut self, viewers: &mut Vec<PeerIndex>) {
        viewers.clear();
        viewers.append(&mut self.queued_viewers);
        for &peer in &*viewers {
            self.rescope_viewer(peer);
        }
    }

    fn rescope_viewer(&mut self, peer: PeerIndex) {
        let mut wanted = std::mem::take(&mut self.spare_scopes);
        wanted.clear();
        if let Some(viewer) = self.viewers[peer].as_ref().filter(|viewer| !viewer.is_held) {
            wanted.push(Scope::Everyone);
            for Viewer { groups, anchors, .. } in [viewer].into_iter().chain(self.target_of(viewer)) {
                wanted.extend(groups.iter().copied().map(Scope::Group));
                wanted.extend(anchors.iter().flat_map(|&at| Grid::around(self.grid.cell(at))).map(Scope::Cell));
            }
        }
        wanted.sort_unstable();
        wanted.dedup();
        let Some(viewer) = &mut self.viewers[peer] else { return };
        for &scope in viewer.scopes.iter().filter(|scope| wanted.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != peer));
        }
        for &scope in wanted.iter().filter(|scope| viewer.scopes.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.push(peer));
        }
        self.spare_scopes = std::mem::replace(&mut viewer.scopes, wanted);
    }

    /// The roots that a changed connection may have to hold, beside those that it does: those of its cells go to
    /// `nearby`, and those of its other scopes to `others`. Says whether more than its viewpoints has changed; if not,
    /// there are no others.
    pub(crate) fn candidates_for_viewer(
        &mut self,
        peer: PeerIndex,
        nearby: &mut Vec<Slot>,
        others: &mut Vec<Slot>,
    ) -> bool {
        let Some(viewer) = &mut self.viewers[peer] else { return false };
        let thoroughly = viewer.queued.take() == Some(true);
        for scope in &viewer.scopes {
            let out = match scope {
                Scope::Cell(_) => &mut *nearby,
                _ if thoroughly => &mut *others,
                _ => continue,
            };
            out.extend(self.scopes.get(scope).iter().flat_map(|members| &members.roots));
        }
        thoroughly
    }

    /// The connections whose scopes are out of date.
    pub(crate) fn queued_viewers(&self) -> &[PeerIndex] {
        &self.queued_viewers
    }
}

/// An empty scope is forgotten, so that a world's size costs no memory.
fn edit_scope(scopes: &mut Map<Scope, Members>, scope: Scope, edit: impl FnOnce(&mut Members)) {
    let members = scopes.entry(scope).or_default();
    edit(members);
    if members.roots.is_empty() && members.viewers.is_empty() {
        scopes.remove(&scope);
    }
}
