//! The game's settings for who may see what, and which pairs of a connection and an object have to be looked at again.

pub(crate) mod grid;
pub(crate) mod intake;

use std::collections::BTreeSet;

use netblob_core::{Audience, ConnectionId, ObjectId};

use super::format::view::View;
use super::handle::{Group, Relevancy, Viewers};
use super::interest::grid::{Cell, Grid, Point};
use crate::map::Map;
use crate::replication::ids::{PeerIndex, Slot};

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

struct Viewer {
    id: ConnectionId,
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
            scopes: Map::default(),
            queued_roots: Vec::new(),
            queued_viewers: Vec::new(),
            spare_scopes: Vec::new(),
        }
    }

    pub(crate) fn add_root(&mut self, root: Slot) {
        if self.subjects.len() <= root.index() {
            self.subjects.resize_with(root.index() + 1, Subject::default);
        }
        self.subjects[root] = Subject { exists: true, priority: 1.0, ..Subject::default() };
        self.edit(root);
    }

    pub(crate) fn remove_root(&mut self, root: Slot) {
        for child in std::mem::take(&mut self.subjects[root].children) {
            self.set_owner(child, None, None);
        }
        // It keeps its owner, who may see more of its last state than others do.
        self.set_owner(root, self.subjects[root].owner, None);
        self.edit(root).exists = false;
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
                let subject = self.edit(at);
                subject.owner = owner;
                open.extend(&subject.children);
            }
        }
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
        // An earlier connection with this index has ended, so its entry goes too.
        overrides.retain(|(other, _)| other.index() != connection.index());
        overrides.extend(shown.map(|shown| (connection, shown)));
    }

    pub(crate) fn add_viewer(&mut self, id: ConnectionId) {
        let viewer = Viewer { id, groups: BTreeSet::new(), anchors: Vec::new(), scopes: Vec::new(), queued: None };
        PeerIndex::of(id).put(&mut self.viewers, Some(viewer));
        self.edit_viewer(PeerIndex::of(id), true, |_| {});
    }

    pub(crate) fn has_viewer(&self, id: ConnectionId) -> bool {
        self.viewers.get(id.index() as usize).and_then(Option::as_ref).is_some_and(|viewer| viewer.id == id)
    }

    pub(crate) fn remove_viewer(&mut self, peer: PeerIndex) {
        for scope in self.viewers[peer].take().into_iter().flat_map(|viewer| viewer.scopes) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != peer));
        }
    }

    fn edit_viewer(&mut self, peer: PeerIndex, thoroughly: bool, edit: impl FnOnce(&mut Viewer)) {
        let Some(viewer) = &mut self.viewers[peer] else { return };
        edit(viewer);
        if viewer.queued.is_none() {
            self.queued_viewers.push(peer);
        }
        viewer.queued = viewer.queued.max(Some(thoroughly));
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
        if let Some(&(_, shown)) = subject.overrides.iter().find(|(id, _)| *id == viewer.id) {
            return shown;
        }
        subject.owner == Some(viewer.id)
            || match subject.relevancy {
                Relevancy::Everyone => true,
                Relevancy::Owner => false,
                Relevancy::Group(group) => viewer.groups.contains(&group),
                Relevancy::Nearby => subject.anchor.is_some_and(|at| self.grid.is_near(at, &viewer.anchors, held)),
            }
    }

    /// Which conditional fields of a root a connection gets. This is where a field is kept from one client.
    pub(crate) fn view(&self, peer: PeerIndex, root: Slot) -> View {
        let subject = &self.subjects[root];
        let Some(viewer) = &self.viewers[peer] else { return View::NONE };
        let mut view = View::new(subject.owner == Some(viewer.id));
        for (audience, viewers) in &subject.audiences {
            let included = match viewers {
                Viewers::Nobody => false,
                Viewers::Everyone => true,
                Viewers::Group(group) => viewer.groups.contains(group),
                Viewers::Only(ids) => ids.contains(&viewer.id),
            };
            if included {
                view |= View::audience(*audience);
            }
        }
        view
    }

    /// A root's priority for a connection, which distance lowers.
    pub(crate) fn priority(&self, peer: PeerIndex, root: Slot) -> f32 {
        let subject = &self.subjects[root];
        subject.priority * subject.anchor.map_or(1.0, |at| self.grid.closeness(at, self.anchors(peer)))
    }

    /// The connections that may have to hold a root, beside those that do. Some may come twice.
    pub(crate) fn candidates_for_root(&self, root: Slot, out: &mut Vec<PeerIndex>) {
        let subject = &self.subjects[root];
        let members = self.scope_of(subject).and_then(|scope| self.scopes.get(&scope));
        out.extend(members.iter().flat_map(|members| &members.viewers));
        out.extend(subject.owner.iter().chain(subject.overrides.iter().map(|(id, _)| id)).map(|&id| PeerIndex::of(id)));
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
        let Some(viewer) = &mut self.viewers[peer] else { return };
        let wanted = &mut self.spare_scopes;
        wanted.clear();
        wanted.push(Scope::Everyone);
        wanted.extend(viewer.groups.iter().copied().map(Scope::Group));
        wanted.extend(viewer.anchors.iter().flat_map(|&at| Grid::around(self.grid.cell(at))).map(Scope::Cell));
        wanted.sort_unstable();
        wanted.dedup();
        for &scope in viewer.scopes.iter().filter(|scope| wanted.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != peer));
        }
        for &scope in wanted.iter().filter(|scope| viewer.scopes.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.push(peer));
        }
        std::mem::swap(&mut viewer.scopes, wanted);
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
