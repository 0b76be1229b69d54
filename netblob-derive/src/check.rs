//! The rules that can be checked from tokens alone. A field that breaks one is marked as invalid, and the expansion
//! asks nothing more of it.

use quote::ToTokens;
use syn::Data;

use crate::ast::{Derive, Field, Input};
use crate::tokens::{Errors, error};

pub(crate) fn check(input: &mut Input<'_>, errors: &mut Errors) {
    check_shape(input, errors);
    check_custom_type(input, errors);
    if input.derive == Derive::Blob {
        for field in input.variants.iter_mut().flat_map(|variant| &mut variant.fields) {
            check_no_condition(field, errors);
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
        (Data::Enum(data), Derive::Object) => errors.add(
            data.enum_token,
            "only a struct can be `Replicated`: derive `NetBlob` for the enum, and make it a field of one",
        ),
        (Data::Union(data), Derive::Object) => errors.add(data.union_token, "only a struct can be `Replicated`"),
        (Data::Union(data), Derive::Blob) if input.attrs.with.is_none() => errors.add(
            data.union_token,
            "a union does not say which field it holds: use an enum, or `#[net(with = MyCodec)]`",
        ),
        _ => {}
    }
    if let (Some(lifetime), Derive::Object) = (input.item.generics.lifetimes().next(), input.derive) {
        errors.add(lifetime, "a replicated struct cannot borrow: give it fields that own their data");
    }
}

/// A type with its own codec has no use for the encodings of its fields.
fn check_custom_type(input: &Input<'_>, errors: &mut Errors) {
    let Some(with) = &input.attrs.with else {
        return;
    };
    if input.derive == Derive::Object {
        return errors.add(&with.key, "a replicated struct is sent field by field: put `with` on a field");
    }
    for key in input.fields().filter_map(|field| field.attrs.first_key.as_ref()) {
        errors.add(key, "this has no effect, because the type's `with` codec writes every field");
    }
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
