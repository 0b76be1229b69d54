//! The game's settings for who may see what, and which pairs of a connection and an object have to be looked at again.

pub(crate) mod grid;

use std::collections::BTreeSet;

use netblob_core::{Audience, ConnectionId};

use super::format::view::View;
use super::handle::{Group, Relevancy, Viewers};
use super::interest::grid::{Cell, Grid, Point};
use crate::map::Map;

/// A place where objects and connections meet. Only those in the same scope are ever compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Scope {
    Everyone,
    Group(Group),
    Cell(Cell),
}

#[derive(Default)]
struct Members {
    roots: BTreeSet<u32>,
    viewers: Vec<u32>,
}

/// A root object's settings.
#[derive(Default)]
pub(in crate::replication) struct Subject {
    pub(in crate::replication) exists: bool,
    pub(in crate::replication) relevancy: Relevancy,
    pub(in crate::replication) anchor: Option<Point>,
    /// The connection at the end of its chain of owners.
    pub(in crate::replication) owner: Option<ConnectionId>,
    pub(in crate::replication) overrides: Vec<(ConnectionId, bool)>,
    pub(in crate::replication) audiences: Vec<(Audience, Viewers)>,
    pub(in crate::replication) priority: f32,
    pub(in crate::replication) dormant: bool,
    /// The root that it is owned through, and those that are owned through it.
    parent: Option<u32>,
    children: BTreeSet<u32>,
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

pub(in crate::replication) struct Interest {
    grid: Grid,
    /// By slot.
    pub(in crate::replication) subjects: Vec<Subject>,
    /// By connection index.
    viewers: Vec<Option<Viewer>>,
    scopes: Map<Scope, Members>,
    queued_roots: Vec<u32>,
    queued_viewers: Vec<u32>,
    spare_scopes: Vec<Scope>,
}

impl Interest {
    pub(in crate::replication) fn new(grid: Grid) -> Self {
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

    pub(in crate::replication) fn add_root(&mut self, root: u32) {
        if self.subjects.len() <= root as usize {
            self.subjects.resize_with(root as usize + 1, Subject::default);
        }
        self.subjects[root as usize] = Subject { exists: true, priority: 1.0, ..Subject::default() };
        self.edit(root);
    }

    pub(in crate::replication) fn remove_root(&mut self, root: u32) {
        for child in std::mem::take(&mut self.subjects[root as usize].children) {
            self.set_owner(child, None, None);
        }
        // It keeps its owner, as a last snapshot may still be taken of it.
        self.set_owner(root, self.subjects[root as usize].owner, None);
        self.edit(root).exists = false;
    }

    /// A root's settings, to be changed. Its connections are looked at again.
    pub(in crate::replication) fn edit(&mut self, root: u32) -> &mut Subject {
        let subject = &mut self.subjects[root as usize];
        if !std::mem::replace(&mut subject.queued, true) {
            self.queued_roots.push(root);
        }
        subject
    }

    /// Whether `root` is `other`, or owns it through a chain.
    pub(in crate::replication) fn is_above(&self, root: u32, other: u32) -> bool {
        let alone = self.subjects[root as usize].children.is_empty();
        root == other
            || !alone
                && std::iter::successors(Some(other), |&at| self.subjects[at as usize].parent).any(|at| at == root)
    }

    /// Gives a root to a connection or to another root, and with it all that is owned through it.
    pub(in crate::replication) fn set_owner(
        &mut self,
        root: u32,
        connection: Option<ConnectionId>,
        parent: Option<u32>,
    ) {
        if let Some(old) = std::mem::replace(&mut self.subjects[root as usize].parent, parent) {
            self.subjects[old as usize].children.remove(&root);
        }
        let owner = parent.map_or(connection, |parent| {
            self.subjects[parent as usize].children.insert(root);
            self.subjects[parent as usize].owner
        });
        let mut open = vec![root];
        while let Some(at) = open.pop() {
            if self.subjects[at as usize].owner != owner {
                let subject = self.edit(at);
                subject.owner = owner;
                open.extend(&subject.children);
            }
        }
    }

    #[inline]
    pub(in crate::replication) fn set_position(&mut self, root: u32, point: Point) {
        let subject = &mut self.subjects[root as usize];
        if subject.anchor.is_none_or(|anchor| self.grid.has_strayed(anchor, point)) {
            subject.anchor = Some(point);
            if subject.relevancy == Relevancy::Nearby {
                self.edit(root);
            }
        }
    }

    pub(in crate::replication) fn set_override(&mut self, root: u32, connection: ConnectionId, shown: Option<bool>) {
        let overrides = &mut self.edit(root).overrides;
        // An earlier connection with this index has ended, so its entry goes too.
        overrides.retain(|(other, _)| other.index() != connection.index());
        overrides.extend(shown.map(|shown| (connection, shown)));
    }

    pub(in crate::replication) fn add_viewer(&mut self, id: ConnectionId) {
        if self.viewers.len() <= id.index() as usize {
            self.viewers.resize_with(id.index() as usize + 1, || None);
        }
        let viewer = Viewer { id, groups: BTreeSet::new(), anchors: Vec::new(), scopes: Vec::new(), queued: None };
        self.viewers[id.index() as usize] = Some(viewer);
        self.edit_viewer(id.index(), true, |_| {});
    }

    pub(in crate::replication) fn remove_viewer(&mut self, index: u32) {
        for scope in self.viewers[index as usize].take().into_iter().flat_map(|viewer| viewer.scopes) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != index));
        }
    }

    fn edit_viewer(&mut self, index: u32, thoroughly: bool, edit: impl FnOnce(&mut Viewer)) {
        let Some(viewer) = &mut self.viewers[index as usize] else { return };
        edit(viewer);
        if viewer.queued.is_none() {
            self.queued_viewers.push(index);
        }
        viewer.queued = viewer.queued.max(Some(thoroughly));
    }

    pub(in crate::replication) fn set_member(&mut self, index: u32, group: Group, is_member: bool) {
        self.edit_viewer(index, true, |viewer| {
            if is_member {
                viewer.groups.insert(group)
            } else {
                viewer.groups.remove(&group)
            };
        });
    }

    pub(in crate::replication) fn set_viewpoints(&mut self, index: u32, points: &[Point]) {
        let anchors = self.anchors(index);
        if anchors.len() != points.len() || anchors.iter().zip(points).any(|(a, p)| self.grid.has_strayed(*a, *p)) {
            self.edit_viewer(index, false, |viewer| points.clone_into(&mut viewer.anchors));
        }
    }

    fn anchors(&self, index: u32) -> &[Point] {
        self.viewers[index as usize].as_ref().map_or(&[], |viewer| &viewer.anchors)
    }

    /// Whether a connection should hold a root, given whether it does.
    #[inline]
    pub(in crate::replication) fn is_relevant(&self, index: u32, root: u32, held: bool) -> bool {
        let subject = &self.subjects[root as usize];
        let Some(Some(viewer)) = self.viewers.get(index as usize).filter(|_| subject.exists) else { return false };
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

    pub(in crate::replication) fn view(&self, index: u32, root: u32) -> View {
        let subject = &self.subjects[root as usize];
        let Some(viewer) = &self.viewers[index as usize] else { return View::NONE };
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

    /// What a root's priority grows by for a connection in each tick that it waits.
    pub(in crate::replication) fn priority(&self, index: u32, root: u32) -> f32 {
        let subject = &self.subjects[root as usize];
        subject.priority * subject.anchor.map_or(1.0, |at| self.grid.closeness(at, self.anchors(index)))
    }

    /// The connections that may have to hold a root, beside those that do. Some may come twice.
    pub(in crate::replication) fn candidates_for_root(&self, root: u32, out: &mut Vec<u32>) {
        let subject = &self.subjects[root as usize];
        let members = self.scope_of(subject).and_then(|scope| self.scopes.get(&scope));
        out.extend(members.iter().flat_map(|members| &members.viewers));
        out.extend(subject.owner.iter().chain(subject.overrides.iter().map(|(id, _)| id)).map(|id| id.index()));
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

    /// Moves the changed roots and connections into their scopes, and hands over the two lists.
    pub(in crate::replication) fn take_changes(&mut self, roots: &mut Vec<u32>, viewers: &mut Vec<u32>) {
        roots.clear();
        roots.append(&mut self.queued_roots);
        for &root in &*roots {
            let scope = self.scope_of(&self.subjects[root as usize]);
            let subject = &mut self.subjects[root as usize];
            subject.queued = false;
            let old = std::mem::replace(&mut subject.scope, scope);
            if let Some(old) = old.filter(|_| old != scope) {
                edit_scope(&mut self.scopes, old, |members| _ = members.roots.remove(&root));
            }
            if let Some(scope) = scope.filter(|_| old != scope) {
                edit_scope(&mut self.scopes, scope, |members| _ = members.roots.insert(root));
            }
        }
        viewers.clear();
        viewers.append(&mut self.queued_viewers);
        for &index in &*viewers {
            self.rescope_viewer(index);
        }
    }

    fn rescope_viewer(&mut self, index: u32) {
        let Some(viewer) = &mut self.viewers[index as usize] else { return };
        let wanted = &mut self.spare_scopes;
        wanted.clear();
        wanted.push(Scope::Everyone);
        wanted.extend(viewer.groups.iter().copied().map(Scope::Group));
        wanted.extend(viewer.anchors.iter().flat_map(|&at| Grid::around(self.grid.cell(at))).map(Scope::Cell));
        wanted.sort_unstable();
        wanted.dedup();
        for &scope in viewer.scopes.iter().filter(|scope| wanted.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != index));
        }
        for &scope in wanted.iter().filter(|scope| viewer.scopes.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.push(index));
        }
        std::mem::swap(&mut viewer.scopes, wanted);
    }

    /// The roots that a changed connection may have to hold, beside those that it does. Says whether its views may
    /// have changed too.
    pub(in crate::replication) fn candidates_for_viewer(&mut self, index: u32, out: &mut Vec<u32>) -> bool {
        let Some(viewer) = &mut self.viewers[index as usize] else { return false };
        let thoroughly = viewer.queued.take() == Some(true);
        let scopes = viewer.scopes.iter().filter(|scope| thoroughly || matches!(scope, Scope::Cell(_)));
        out.extend(scopes.filter_map(|scope| self.scopes.get(scope)).flat_map(|members| &members.roots));
        thoroughly
    }

    /// The connections whose scopes are out of date.
    pub(in crate::replication) fn queued_viewers(&self) -> &[u32] {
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
