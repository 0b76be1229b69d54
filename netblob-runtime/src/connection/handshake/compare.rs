//! Finds the types that two protocols disagree on, from their listings.

use netblob_core::internal::hash_words;

use crate::map::Places;
use crate::registry::Listed;

struct Type<'a> {
    key: u64,
    schema: u64,
    name: &'a str,
    /// The hashed names of the fields or variants of each struct and enum in it.
    groups: Vec<Vec<u64>>,
}

/// The names of the types that only one side has, or that the two would read differently. Sorted.
pub(super) fn differing_types(ours: &[Listed], theirs: &[Listed]) -> Vec<String> {
    let (ours, theirs) = (types(ours), types(theirs));
    let differing = pairs(&ours, &theirs)
        .chain(pairs(&theirs, &ours))
        .filter(|(this, that)| that.is_none_or(|that| this.schema != that.schema || is_reordered(this, that)));
    sorted(differing.map(|(this, _)| this.name).collect())
}

/// The names of the types that both sides have, with fields or variants in another order. The listings may be partial.
pub(super) fn reordered_types(ours: &[Listed], theirs: &[Listed]) -> Vec<String> {
    let (ours, theirs) = (types(ours), types(theirs));
    let reordered = pairs(&ours, &theirs).filter(|(this, that)| that.is_some_and(|that| is_reordered(this, that)));
    sorted(reordered.map(|(this, _)| this.name).collect())
}

fn sorted(mut names: Vec<&str>) -> Vec<String> {
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}

/// Each of these types, and the one of those that has its key. A key that a peer repeats counts once, as its last.
fn pairs<'a>(
    these: &'a [Type<'a>],
    those: &'a [Type<'a>],
) -> impl Iterator<Item = (&'a Type<'a>, Option<&'a Type<'a>>)> {
    let [here, there] = [these, those].map(|types| Places::of(types.iter().map(|it| it.key)));
    let distinct = these.iter().zip(0..).filter(move |(this, place)| here.get(this.key) == Some(*place));
    distinct.map(move |(this, _)| (this, there.get(this.key).map(|place| &those[place])))
}

fn types(listing: &[Listed]) -> Vec<Type<'_>> {
    let mut types: Vec<Type<'_>> = Vec::new();
    for item in listing {
        match (item, types.last_mut()) {
            (Listed::Type { key, schema, name }, _) => {
                types.push(Type { key: *key, schema: *schema, name, groups: Vec::new() })
            }
            (Listed::Name { starts_group, hash }, Some(Type { groups, .. })) => match groups.last_mut() {
                Some(group) if !starts_group => group.push(u64::from(*hash)),
                _ => groups.push(vec![u64::from(*hash)]),
            },
            (Listed::Name { .. }, None) => {}
        }
    }
    types
}

fn is_reordered(this: &Type<'_>, that: &Type<'_>) -> bool {
    if this.groups.len() == that.groups.len() {
        return this.groups.iter().zip(&that.groups).any(|(these, those)| common_names_differ_in_order(these, those));
    }
    // One side has a tuple where the other has a struct, so groups can be paired by their names alone.
    let in_order = |group: &Vec<u64>| hash_words(group.iter().copied());
    let in_any_order = |group: &Vec<u64>| group.iter().map(|&name| hash_words([name])).fold(0, u64::wrapping_add);
    let exact = Places::of(that.groups.iter().map(in_order));
    let alike = Places::of(that.groups.iter().map(in_any_order));
    this.groups.iter().any(|group| exact.get(in_order(group)).is_none() && alike.get(in_any_order(group)).is_some())
}

/// A name that only one side has was renamed, which changes no bit.
fn common_names_differ_in_order(these: &[u64], those: &[u64]) -> bool {
    let places = Places::of(those.iter().copied());
    !these.iter().filter_map(|&name| places.get(name)).is_sorted()
}
