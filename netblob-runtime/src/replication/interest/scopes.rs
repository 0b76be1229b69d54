//! Which pairs of a connection and a root have to be looked at again after a change, so that its cost follows its reach.

use std::collections::BTreeSet;

use super::grid::{Cell, Grid};
use super::subject::Subject;
use super::{Interest, Viewer};
use crate::map::Map;
use crate::replication::handle::{Group, Relevancy};
use crate::replication::ids::{PeerIndex, Slot};

/// A place where objects and connections meet. Only those in the same scope are ever compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scope {
    Everyone,
    Group(Group),
    Cell(Cell),
}

#[derive(Default)]
pub(super) struct Members {
    roots: BTreeSet<Slot>,
    viewers: Vec<PeerIndex>,
}

/// What has changed of a connection's settings.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Viewpoints,
    Group(Group),
    Anything,
}

/// The changes to one connection since it was last looked at.
#[derive(Default)]
pub(super) struct Changes {
    is_queued: bool,
    viewpoints: bool,
    groups: Vec<Group>,
    anything: bool,
}

/// What the changes to one connection reach.
#[derive(Default)]
pub(crate) struct Reach {
    /// Any root that it holds may have to go, or may show it other fields.
    pub(crate) is_unlimited: bool,
    /// If not, that is so for these.
    pub(crate) regrouped: Vec<Slot>,
    /// The scopes, other than cells, that may have new roots for it.
    pub(crate) scopes: Vec<Scope>,
    /// Its viewpoints may have moved. Then these are the roots in its cells, and in those that it has left.
    pub(crate) has_moved: bool,
    pub(crate) nearby: Vec<Slot>,
    pub(crate) left_behind: Vec<Slot>,
}

impl Interest {
    /// Has a connection and its spectators looked at again.
    pub(super) fn queue_viewer(&mut self, peer: PeerIndex, change: Change) {
        let Some(viewer) = &self.viewers[peer] else { return };
        for peer in [peer].into_iter().chain(self.roster.spectators.of(viewer.id)) {
            let Some(Viewer { changes, .. }) = &mut self.viewers[peer] else { continue };
            if !std::mem::replace(&mut changes.is_queued, true) {
                self.queued_viewers.push(peer);
            }
            match change {
                Change::Viewpoints => changes.viewpoints = true,
                Change::Group(group) => changes.groups.push(group),
                Change::Anything => changes.anything = true,
            }
        }
    }

    /// Has one connection's hold on one root looked at again.
    pub(crate) fn queue_pair(&mut self, root: Slot, peer: PeerIndex) {
        self.queued_pairs.push((root, peer));
    }

    pub(crate) fn take_changed_pairs(&mut self, pairs: &mut Vec<(Slot, PeerIndex)>) {
        pairs.append(&mut self.queued_pairs);
    }

    /// The connections that may have to hold a root, beside those that do. Some may come twice.
    pub(crate) fn candidates_for_root(&self, root: Slot, out: &mut Vec<PeerIndex>) {
        let subject = &self.subjects[root];
        let members = self.scope_of(subject).and_then(|scope| self.scopes.get(&scope));
        out.extend(members.iter().flat_map(|members| &members.viewers));
        for &id in subject.owner.iter().chain(subject.details().overrides.keys()) {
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

    pub(crate) fn len_of(&self, scope: Scope) -> usize {
        self.scopes.get(&scope).map_or(0, |members| members.roots.len())
    }

    /// A scope's roots from a slot on, in rising order.
    pub(crate) fn roots_of(&self, scope: Scope, first: Slot) -> impl Iterator<Item = Slot> {
        self.scopes.get(&scope).map(|members| members.roots.range(first..)).unwrap_or_default().copied()
    }

    fn list_roots(&self, scope: Scope, out: &mut Vec<Slot>) {
        if let Some(members) = self.scopes.get(&scope) {
            out.extend(&members.roots);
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

    /// Hands over the list of the changed connections. Each is then due a call of [`Interest::rescope`].
    pub(crate) fn take_changed_viewers(&mut self, viewers: &mut Vec<PeerIndex>) {
        viewers.clear();
        viewers.append(&mut self.queued_viewers);
    }

    /// The connections whose scopes are out of date.
    pub(crate) fn queued_viewers(&self) -> &[PeerIndex] {
        &self.queued_viewers
    }

    /// Moves a changed connection into its scopes, and replaces `reach` with that of its changes.
    pub(crate) fn rescope(&mut self, peer: PeerIndex, reach: &mut Reach) {
        let Reach { is_unlimited, regrouped, scopes, has_moved, nearby, left_behind } = reach;
        [&mut *regrouped, &mut *nearby, &mut *left_behind].into_iter().for_each(Vec::clear);
        scopes.clear();
        let changes = self.viewers[peer].as_mut().map(|viewer| std::mem::take(&mut viewer.changes));
        let Changes { viewpoints, mut groups, anything, .. } = changes.unwrap_or_default();
        (*is_unlimited, *has_moved) = (anything, anything || viewpoints);
        groups.sort_unstable();
        groups.dedup();

        self.move_viewer(peer, left_behind);
        for &scope in self.viewers[peer].iter().flat_map(|viewer| &viewer.scopes) {
            match scope {
                Scope::Cell(_) if *has_moved => self.list_roots(scope, nearby),
                Scope::Everyone | Scope::Group(_) if anything => scopes.push(scope),
                Scope::Group(group) if groups.binary_search(&group).is_ok() => scopes.push(scope),
                _ => {}
            }
        }
        for group in groups.into_iter().filter(|_| !anything) {
            self.list_roots(Scope::Group(group), regrouped);
            let as_audience = self.audience_groups.range((group, Slot::new(0))..=(group, Slot::new(usize::MAX)));
            regrouped.extend(as_audience.map(|&(_, root)| root));
        }
    }

    fn move_viewer(&mut self, peer: PeerIndex, left_behind: &mut Vec<Slot>) {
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
            edit_scope(&mut self.scopes, scope, |members| {
                members.viewers.retain(|&other| other != peer);
                if let Scope::Cell(_) = scope {
                    left_behind.extend(&members.roots);
                }
            });
        }
        for &scope in wanted.iter().filter(|scope| viewer.scopes.binary_search(scope).is_err()) {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.push(peer));
        }
        self.spare_scopes = std::mem::replace(&mut viewer.scopes, wanted);
    }

    pub(super) fn leave_scopes(&mut self, peer: PeerIndex, viewer: Viewer) {
        for scope in viewer.scopes {
            edit_scope(&mut self.scopes, scope, |members| members.viewers.retain(|&other| other != peer));
        }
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
