//! The rules that can be checked from tokens alone. A field that breaks one is marked as invalid, and the expansion
//! asks nothing more of it.

use quote::ToTokens;
use syn::Data;

use crate::ast::{Derive, Field, Input};
use crate::tokens::{Errors, error};

pub(crate) fn check(input: &mut Input<'_>, errors: &mut Errors) {
    check_shape(input, errors);
    check_custom_type(input, errors);
    check_notify_on_type(input, errors);
    let (derive, is_enum) = (input.derive, input.is_enum());
    for field in input.variants.iter_mut().flat_map(|variant| &mut variant.fields) {
        check_default(field, errors);
        match derive {
            Derive::Blob => check_no_condition(field, errors),
            Derive::Object if is_enum => check_variant_field(field, errors),
            Derive::Object => {}
        }
    }
    for variant in &mut input.variants {
        for index in 0..variant.fields.len() {
            if errors.handle(check_rate(&variant.fields[index], &variant.fields)).is_none() {
                variant.fields[index].attrs.invalidate();
            }
        }
    }
}

fn check_shape(input: &Input<'_>, errors: &mut Errors) {
    match (&input.item.data, input.derive) {
        (Data::Union(data), Derive::Object) => {
            errors.add(data.union_token, "only a struct or an enum can be `Replicated`")
        }
        (Data::Union(data), Derive::Blob) if input.attrs.with.is_none() => errors.add(
            data.union_token,
            "a union does not say which field it holds: use an enum, or `#[net(with = MyCodec)]`",
        ),
        _ => {}
    }
    if let (Some(lifetime), Derive::Object) = (input.item.generics.lifetimes().next(), input.derive) {
        errors.add(lifetime, "a replicated type cannot borrow: give it fields that own their data");
    }
}

/// A type with its own codec has no use for the encodings of its fields.
fn check_custom_type(input: &Input<'_>, errors: &mut Errors) {
    let Some(with) = &input.attrs.with else {
        return;
    };
    if input.derive == Derive::Object {
        return errors.add(&with.key, "a replicated type is sent field by field: put `with` on a field");
    }
    for key in input.fields().filter_map(|field| field.attrs.first_key.as_ref()) {
        errors.add(key, "this has no effect, because the type's `with` codec writes every field");
    }
}

fn check_notify_on_type(input: &Input<'_>, errors: &mut Errors) {
    if let Some(notify) = input.attrs.notify.as_ref().filter(|_| !input.is_enum()) {
        errors.add(notify.key.path(), "`notify` belongs on a field, unless the type is an enum");
    }
}

fn check_default(field: &mut Field<'_>, errors: &mut Errors) {
    if let Some(default) = field.attrs.default.as_ref().filter(|_| !field.is_skipped()) {
        errors.add(&default.key, "`default` is the value of a field that is not sent: add `skip`, or remove it");
        field.attrs.invalidate();
    }
}

/// An enum is one field of its object, so its own fields cannot be hidden, reported, pressed or predicted one by one.
fn check_variant_field(field: &mut Field<'_>, errors: &mut Errors) {
    let attrs = &field.attrs;
    let of_whole_field = attrs.condition.as_ref().map(|condition| &condition.key).or(attrs.once.as_ref());
    let of_struct = attrs.rate.as_ref().map(|rate| &rate.key);
    let (key, fix) = match (of_whole_field, &attrs.notify, of_struct, &attrs.first_key) {
        (Some(key), ..) => (key, "make the enum a field of a struct, and put the key on that"),
        (_, Some(notify), ..) => (&notify.key, "put it on the enum itself"),
        (_, _, Some(rate), _) => (rate, "remove it, or move both fields into a struct"),
        (.., Some(flatten)) if field.is_flattened() => {
            (flatten, "remove it, and derive `NetBlob` for the field's type")
        }
        _ => match &attrs.predict {
            Some(key) => (key, "remove the quantizing keys instead, or move the field into a struct"),
            None => return,
        },
    };
    let name = key.path().to_token_stream();
    errors
        .add(key, format!("a replicated enum is synchronized as one value, so its fields cannot have `{name}`: {fix}"));
    field.attrs.invalidate();
}

fn check_no_condition(field: &mut Field<'_>, errors: &mut Errors) {
    if let Some(condition) = &field.attrs.condition {
        let message = format!(
            "a blob goes whole to every recipient, so it cannot have `{}`: remove that, or derive only `Replicated`",
            condition.key.path().to_token_stream()
        );
        errors.add(&condition.key, message);
        field.attrs.invalidate();
    }
}

/// The receiver predicts from its own copy of the rate, so it must hold that wherever it holds
/// the field.
fn check_rate(field: &Field<'_>, siblings: &[Field<'_>]) -> syn::Result<()> {
    let Some(named) = &field.attrs.rate else {
        return Ok(());
    };
    let name = &named.value.name;
    let refuse = |message: String| Err(error(&named.value.tokens, message));
    let Some(rate) = siblings.iter().find(|sibling| sibling.name == *name) else {
        let others = siblings.iter().filter(|other| other.name != field.name && !other.is_skipped());
        let names: Vec<_> = others.map(|other| format!("`{}`", other.name)).collect();
        return refuse(match names.as_slice() {
            [] => format!("there is no field `{name}`: add it, or remove `rate`"),
            names => format!("there is no field `{name}`: `rate` can name {}", names.join(", ")),
        });
    };
    let condition = |field: &Field<'_>| Some(field.attrs.condition.as_ref()?.key.to_token_stream().to_string());
    match condition(rate) {
        _ if rate.name == field.name => refuse("a field cannot be its own rate: name its change per second".into()),
        _ if rate.is_skipped() || rate.is_flattened() => {
            refuse(format!("`{name}` is not sent as a field, so it cannot be a rate: remove `rate`"))
        }
        Some(needed) if condition(field).as_ref() != Some(&needed) => refuse(format!(
            "`{name}` is `{needed}`, so some who get this field would lack its rate: give both the same condition, or `{name}` none"
        )),
        _ => Ok(()),
    }
}
