//! Finds the types that two protocols disagree on, from their listings.

use std::collections::{BTreeMap, BTreeSet};

use crate::registry::Listed;

struct Type<'a> {
    schema: u64,
    name: &'a str,
    /// The hashed names of the fields or variants of each struct and enum in it.
    groups: Vec<Vec<u32>>,
}

/// The names of the types that only one side has, or that the two would read differently. Sorted.
pub(super) fn differing_types(ours: &[Listed], theirs: &[Listed]) -> Vec<String> {
    let (ours, theirs) = (types(ours), types(theirs));
    let mut names = BTreeSet::new();
    for (these, those) in [(&ours, &theirs), (&theirs, &ours)] {
        let differs = |key, this: &Type<'_>| {
            those.get(key).is_none_or(|that: &Type<'_>| this.schema != that.schema || is_reordered(this, that))
        };
        names.extend(these.iter().filter(|&(key, this)| differs(key, this)).map(|(_, this)| this.name));
    }
    names.into_iter().map(str::to_owned).collect()
}

/// The names of the types that both sides have, with fields or variants in another order. The listings may be partial.
pub(super) fn reordered_types(ours: &[Listed], theirs: &[Listed]) -> Vec<String> {
    let (ours, theirs) = (types(ours), types(theirs));
    let reordered = ours.iter().filter(|&(key, this)| theirs.get(key).is_some_and(|that| is_reordered(this, that)));
    reordered.map(|(_, this)| this.name.to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn types(listing: &[Listed]) -> BTreeMap<u64, Type<'_>> {
    let mut types: Vec<(u64, Type<'_>)> = Vec::new();
    for item in listing {
        match (item, types.last_mut()) {
            (Listed::Type { key, schema, name }, _) => {
                types.push((*key, Type { schema: *schema, name, groups: Vec::new() }))
            }
            (Listed::Name { starts_group, hash }, Some((_, Type { groups, .. }))) => match groups.last_mut() {
                Some(group) if !starts_group => group.push(*hash),
                _ => groups.push(vec![*hash]),
            },
            (Listed::Name { .. }, None) => {}
        }
    }
    types.into_iter().collect()
}

fn is_reordered(this: &Type<'_>, that: &Type<'_>) -> bool {
    if this.groups.len() == that.groups.len() {
        return this.groups.iter().zip(&that.groups).any(|(these, those)| common_names_differ_in_order(these, those));
    }
    // One side has a tuple where the other has a struct, so groups can be paired by their names alone.
    let sorted = |group: &Vec<u32>| group.iter().copied().collect::<BTreeSet<_>>();
    let exact: BTreeSet<_> = that.groups.iter().collect();
    let in_any_order: BTreeSet<_> = that.groups.iter().map(sorted).collect();
    this.groups.iter().any(|group| !exact.contains(group) && in_any_order.contains(&sorted(group)))
}

/// A name that only one side has was renamed, which changes no bit.
fn common_names_differ_in_order(these: &[u32], those: &[u32]) -> bool {
    let places: BTreeMap<_, _> = those.iter().zip(0..).collect();
    !these.iter().filter_map(|name| places.get(name)).is_sorted_by_key(|&place: &usize| place)
}
