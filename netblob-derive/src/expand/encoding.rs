//! A field's keys, as the types and constants that choose its codec.

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, ExprLit, Lit};

use crate::ast::{Field, Input};
use crate::attr::Key;
use crate::tokens::{ends, ungroup};

/// The keys whose numbers a field declares.
const DECLARED: &[&str] = &["bits", "range", "step", "varint", "angle", "rotation", "normal", "max_len"];

/// The type that stands for the field's encoding, unless it is exact.
pub(super) fn encoding(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> Option<TokenStream> {
    if field.keys.broken {
        return Some(quote!(#generated::With<#generated::Unchecked>));
    }
    if let Some(codec) = field.keys.value("with") {
        let codec = input.resolve(codec);
        return Some(quote!(#generated::With<#codec>));
    }
    let marker = match field.keys.any(&DECLARED[..7])?.name {
        "rotation" => quote!(UnitQuaternion),
        "normal" => quote!(UnitVector),
        _ => quote!(Numeric),
    };
    let (own, serial) = (&input.own, Literal::usize_unsuffixed(field.serial));
    Some(quote!(#generated::#marker<#own, #serial>))
}

/// The trait that the field's type must have.
pub(super) fn wire_trait(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> TokenStream {
    let encoding = encoding(input, field, generated);
    if field.keys.has("max_len") && !field.keys.broken {
        let encoding = encoding.unwrap_or_else(|| quote!(#generated::Plain));
        let (own, serial) = (&input.own, Literal::usize_unsuffixed(field.serial));
        return quote!(#generated::Wire<#encoding, #generated::MaxLen<#own, #serial>>);
    }
    encoding.map_or_else(|| quote!(#generated::Wire), |encoding| quote!(#generated::Wire<#encoding>))
}

/// The path under which the field's codec is found.
pub(super) fn wire(input: &Input<'_>, field: &Field<'_>) -> TokenStream {
    let (ty, wire) = (&field.ty, wire_trait(input, field, &quote!(__netblob)));
    quote!(<#ty as #wire>)
}

/// Each field's numbers and, unless the type is generic, a check that they suit its type.
pub(super) fn declarations(input: &Input<'_>) -> TokenStream {
    let (parameters, _, bounds) = input.item.generics.split_for_impl();
    let own = &input.own;
    let mut output = TokenStream::new();
    for field in input.sent().filter(|field| !field.keys.broken) {
        let keys: Vec<_> = field.keys.list.iter().filter(|key| DECLARED.contains(&key.name)).collect();
        let (Some(first), Some(last)) = (keys.first(), keys.last()) else {
            continue;
        };
        let serial = Literal::usize_unsuffixed(field.serial);
        let values = keys.iter().map(|key| declared(input, key));
        output.extend(quote! {
            impl #parameters __netblob::Declares<#serial> for #own #bounds {
                const KEYS: __netblob::Keys = __netblob::Keys { #(#values,)* ..__netblob::Keys::NONE };
            }
        });
        if !input.is_generic() {
            let wire = wire(input, field);
            let check = check(first, last, &quote!(#wire::WIRE_PROBLEM));
            output.extend(quote!(const _: () = #check;));
        }
    }
    output
}

/// A call that fails to compile if there is a `problem`, underlining the keys `first` to `last`. It has the user's own
/// spans, so that two derives give one error.
pub(super) fn check(first: &Key, last: &Key, problem: &TokenStream) -> TokenStream {
    let mut call = quote_spanned!(ends(&first.meta).0=> __netblob::check);
    call.extend(quote_spanned!(ends(&last.meta).1=> (#problem)));
    call
}

fn declared(input: &Input<'_>, key: &Key) -> TokenStream {
    let name = match key.name {
        "rotation" | "normal" => quote!(bits),
        name => name.parse().expect("a key is an identifier"),
    };
    let value = match &key.value {
        None => return quote!(#name: true),
        Some(Expr::Range(range)) => {
            let bounds = [&range.start, &range.end].into_iter().flatten();
            let bounds = bounds.map(|bound| literal(input, bound));
            quote!((#(#bounds),*))
        }
        Some(value) => literal(input, value),
    };
    quote!(#name: __netblob::Some(#value))
}

/// A number of any type. Bare integers are not left to default to `i32`, which many exceed.
pub(super) fn literal(input: &Input<'_>, number: &Expr) -> TokenStream {
    if is_bare_integer(number) {
        return quote!(__netblob::Literal::whole(#number));
    }
    let number = input.resolve(number);
    quote!({
        let __number = #number;
        __netblob::Literal::new(__number as __netblob::i128, __number as __netblob::f64)
    })
}

fn is_bare_integer(number: &Expr) -> bool {
    match ungroup(number) {
        Expr::Lit(ExprLit { lit: Lit::Int(integer), .. }) => integer.suffix().is_empty(),
        Expr::Unary(unary) => is_bare_integer(&unary.expr),
        Expr::Paren(inner) => is_bare_integer(&inner.expr),
        Expr::Binary(shift) if matches!(shift.op, BinOp::Shl(_)) => is_bare_integer(&shift.left),
        Expr::Binary(binary) => is_bare_integer(&binary.left) && is_bare_integer(&binary.right),
        _ => false,
    }
}

/// The value of a type's key `id` or `channel`, and what is wrong with it.
pub(super) fn type_number(input: &Input<'_>, key: &Key) -> TokenStream {
    let number = key.value.as_ref().map(|value| literal(input, value));
    let convert = quote::format_ident!("{}", key.name);
    quote!(__netblob::Literal::#convert(#number))
}

/// Checks of the type's own numbers.
pub(super) fn type_checks(input: &Input<'_>) -> TokenStream {
    let keys = ["id", "channel"].into_iter().filter_map(|name| input.keys.get(name));
    let numbers = keys.map(|key| (key, type_number(input, key)));
    let checks = numbers
        .filter(|(_, number)| !input.depends_on_parameters(number))
        .map(|(key, number)| check(key, key, &quote!(#number.1)));
    quote!(#(const _: () = #checks;)*)
}
