//! The keys that cannot stand together, and why.

use super::keys::{Key, Keys};
use crate::tokens::Errors;

/// The keys that decide a field's encoding.
const ENCODINGS: &[&str] = &["bits", "range", "step", "varint", "rotation", "normal", "angle", "with", "serde"];

/// The keys that say who gets a field.
const CONDITIONS: &[&str] = &["owner_only", "skip_owner", "initial_only", "initial_or_owner", "audience"];

const DELIVERIES: &[&str] = &["reliable", "ordered", "unreliable"];

/// Reports each key that conflicts with an earlier one.
pub(super) fn check_conflicts(keys: &mut Keys, conflict: fn(&str, &str) -> Option<&'static str>, errors: &mut Errors) {
    for (index, key) in keys.list.iter().enumerate() {
        let clash = |earlier: &Key| {
            let fix = conflict(earlier.name, key.name).or_else(|| conflict(key.name, earlier.name))?;
            Some(format!("`{}` conflicts with `{}`: {fix}", key.name, earlier.name))
        };
        if let Some(message) = keys.list[..index].iter().find_map(clash) {
            errors.add(&key.meta, message);
            keys.has_error = true;
            // `skip` or `flatten` among several keys is one mistake.
            if keys.has("skip") || keys.has("flatten") {
                return;
            }
        }
    }
}

pub(super) fn type_conflict(a: &str, b: &str) -> Option<&'static str> {
    match (a, b) {
        ("name", "id") => Some("both decide the type's ID, so keep one"),
        _ if DELIVERIES.contains(&a) && DELIVERIES.contains(&b) => {
            Some("a type has one delivery, which a call may override")
        }
        _ => None,
    }
}

pub(super) fn field_conflict(a: &str, b: &str) -> Option<&'static str> {
    match (a, b) {
        ("skip", "default") => None,
        ("skip", _) => Some("a skipped field is not sent, so it takes no other key but `default`"),
        ("flatten", _) => Some("put the other keys on the fields of the nested struct"),
        ("range", "bits" | "step") | ("bits" | "step", "range") => None,
        ("bits", "step") | ("step", "bits") => Some("each decides the other, so keep one"),
        ("with", "rate") => Some("the bits of a hand-written codec cannot be predicted"),
        ("serde", "rate") => Some("the bytes of a serde type cannot be predicted"),
        ("predict", "with" | "serde") => Some("the codec alone decides how exact the field is, so remove `predict`"),
        ("predict", "skip_owner" | "initial_only" | "initial_or_owner" | "audience") => {
            Some("the exact value goes to whoever predicts the object, so the only condition it takes is `owner_only`")
        }
        _ if ENCODINGS.contains(&a) && ENCODINGS.contains(&b) => Some("a field has one encoding"),
        _ if CONDITIONS.contains(&a) && CONDITIONS.contains(&b) => Some("a field has one condition"),
        _ => None,
    }
}
