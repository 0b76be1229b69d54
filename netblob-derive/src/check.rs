//! The rules that can be checked from tokens alone. A field that breaks one is marked as broken,
//! and the expansion asks nothing more of it.

use quote::ToTokens;
use syn::Data;

use crate::ast::{CONDITIONS, Derive, Field, Input};
use crate::attr::{Key, Keys};
use crate::tokens::{Errors, error};

/// The keys that decide a field's encoding.
const ENCODINGS: &[&str] = &["bits", "range", "step", "varint", "rotation", "normal", "angle", "with"];

const DELIVERIES: &[&str] = &["reliable", "ordered", "unreliable"];

pub(crate) fn check(input: &mut Input<'_>, errors: &mut Errors) {
    check_shape(input, errors);
    check_conflicts(&mut input.keys, type_conflict, errors);
    check_custom_type(input, errors);
    for field in input.variants.iter_mut().flat_map(|variant| &mut variant.fields) {
        check_conflicts(&mut field.keys, field_conflict, errors);
        if input.derive == Derive::Blob {
            check_no_condition(field, errors);
        }
    }
    for variant in &mut input.variants {
        for index in 0..variant.fields.len() {
            let rate = check_rate(&variant.fields[index], &variant.fields);
            variant.fields[index].keys.broken |= errors.handle(rate).is_none();
        }
    }
}

fn check_shape(input: &Input<'_>, errors: &mut Errors) {
    match (&input.item.data, input.derive) {
        (Data::Enum(data), Derive::Object) => errors.add(
            data.enum_token,
            "only a struct can be `Replicated`: derive `NetBlob` for the enum, and make it a field of one",
        ),
        (Data::Union(data), Derive::Object) => errors.add(data.union_token, "only a struct can be `Replicated`"),
        (Data::Union(data), Derive::Blob) if !input.keys.has("with") => errors.add(
            data.union_token,
            "a union does not say which field it holds: use an enum, or `#[net(with = MyCodec)]`",
        ),
        _ => {}
    }
    if let (Some(lifetime), Derive::Object) = (input.item.generics.lifetimes().next(), input.derive) {
        errors.add(lifetime, "a replicated struct cannot borrow: give it fields that own their data");
    }
}

/// Reports each key that conflicts with an earlier one.
fn check_conflicts(keys: &mut Keys, conflict: fn(&str, &str) -> Option<&'static str>, errors: &mut Errors) {
    for (index, key) in keys.list.iter().enumerate() {
        let clash = |earlier: &Key| {
            let fix = conflict(earlier.name, key.name).or_else(|| conflict(key.name, earlier.name))?;
            Some(format!("`{}` conflicts with `{}`: {fix}", key.name, earlier.name))
        };
        if let Some(message) = keys.list[..index].iter().find_map(clash) {
            errors.add(&key.meta, message);
            keys.broken = true;
            // `skip` or `flatten` among several keys is one mistake.
            if keys.any(&["skip", "flatten"]).is_some() {
                return;
            }
        }
    }
}

fn type_conflict(a: &str, b: &str) -> Option<&'static str> {
    match (a, b) {
        ("name", "id") => Some("both decide the type's ID, so keep one"),
        _ if DELIVERIES.contains(&a) && DELIVERIES.contains(&b) => {
            Some("a type has one delivery, which a call may override")
        }
        _ => None,
    }
}

fn field_conflict(a: &str, b: &str) -> Option<&'static str> {
    match (a, b) {
        ("skip", _) => Some("a skipped field is not sent, so it takes no other key"),
        ("flatten", _) => Some("put the other keys on the fields of the nested struct"),
        ("range", "bits" | "step") | ("bits" | "step", "range") => None,
        ("bits", "step") | ("step", "bits") => Some("each decides the other, so keep one"),
        ("with", "max_len") => Some("a hand-written codec checks its own limits"),
        ("with", "rate") => Some("the bits of a hand-written codec cannot be predicted"),
        _ if ENCODINGS.contains(&a) && ENCODINGS.contains(&b) => Some("a field has one encoding"),
        _ if CONDITIONS.contains(&a) && CONDITIONS.contains(&b) => Some("a field has one condition"),
        _ => None,
    }
}

/// A type with its own codec has no use for the encodings of its fields.
fn check_custom_type(input: &Input<'_>, errors: &mut Errors) {
    let Some(with) = input.keys.get("with") else {
        return;
    };
    if input.derive == Derive::Object {
        return errors.add(&with.meta, "a replicated struct is sent field by field: put `with` on a field");
    }
    for key in input.fields().filter_map(|field| field.keys.list.first()) {
        errors.add(&key.meta, "this has no effect, because the type's `with` codec writes every field");
    }
}

fn check_no_condition(field: &mut Field<'_>, errors: &mut Errors) {
    if let Some(key) = field.condition() {
        let message = format!(
            "a blob goes whole to every recipient, so it cannot have `{}`: remove that, or derive only `Replicated`",
            key.name
        );
        errors.add(&key.meta, message);
        field.keys.broken = true;
    }
}

/// The receiver predicts from its own copy of the rate, so it must hold that wherever it holds
/// the field.
fn check_rate(field: &Field<'_>, siblings: &[Field<'_>]) -> syn::Result<()> {
    let Some(name) = field.rate().filter(|_| !field.keys.broken) else {
        return Ok(());
    };
    let refuse = |message: String| Err(error(field.keys.value("rate"), message));
    let Some(rate) = siblings.iter().find(|sibling| sibling.name == name) else {
        let others = siblings.iter().filter(|other| other.name != field.name && !other.is_skipped());
        let names: Vec<_> = others.map(|other| format!("`{}`", other.name)).collect();
        return refuse(match names.as_slice() {
            [] => format!("there is no field `{name}`: add it, or remove `rate`"),
            names => format!("there is no field `{name}`: `rate` can name {}", names.join(", ")),
        });
    };
    let condition = |field: &Field<'_>| field.condition().map(|key| key.meta.to_token_stream().to_string());
    match condition(rate) {
        _ if rate.name == field.name => refuse("a field cannot be its own rate: name its change per second".into()),
        _ if rate.is_skipped() || rate.is_flattened() => {
            refuse(format!("`{name}` is not sent as a field, so it cannot be a rate: remove `rate`"))
        }
        Some(needed) if condition(field).as_ref() != Some(&needed) && !rate.keys.broken => refuse(format!(
            "`{name}` is `{needed}`, so some who get this field would lack its rate: give both the same condition, or `{name}` none"
        )),
        _ => Ok(()),
    }
}
