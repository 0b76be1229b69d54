//! A field's keys, as the types and constants that choose its codec.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{BinOp, Expr, ExprLit, Lit};

use crate::ast::{Field, Input};
use crate::attr::{Encoding, Identity, Numeric, Spanned};
use crate::tokens::{ends, ungroup};

/// How many containers `with` reaches through.
const MAX_WITH_DEPTH: usize = 6;

/// The type that stands for the field's encoding, unless it is exact.
pub(super) fn encoding(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> Option<TokenStream> {
    if field.is_invalid() {
        return Some(quote!(#generated::With<#generated::Unchecked>));
    }
    let (own, serial) = (&input.own, Literal::usize_unsuffixed(field.serial));
    match &field.attrs.encoding {
        Encoding::Exact => None,
        Encoding::Numeric(_) => Some(quote!(#generated::Numeric<#own, #serial>)),
        Encoding::Rotation { .. } => Some(quote!(#generated::UnitQuaternion<#own, #serial>)),
        Encoding::Normal { .. } => Some(quote!(#generated::UnitVector<#own, #serial>)),
        Encoding::With { codec } => {
            let codec = input.resolve(codec);
            match depth_constant(input, field, &codec) {
                Some(depth) => Some(quote!(#generated::reach::WithAt<#codec, #depth>)),
                None => Some(quote!(#generated::With<#codec>)),
            }
        }
        Encoding::Serde => Some(quote!(#generated::Serde)),
    }
}

/// The encoding that says how the field is interpolated. A foreign codec has no say in that.
pub(super) fn blend_encoding(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> TokenStream {
    let encoding = encoding(input, field, generated).filter(|_| !field.attrs.encoding.is_foreign());
    encoding.unwrap_or_else(|| quote!(#generated::Plain))
}

/// The name of the constant that says inside how many containers of the field its `codec` applies. A constant cannot
/// depend on the type's parameters, so a codec that does, or whose field does, is for the field's whole type.
fn depth_constant(input: &Input<'_>, field: &Field<'_>, codec: &TokenStream) -> Option<Ident> {
    let is_concrete = !input.depends_on_parameters(&field.ty) && !input.depends_on_parameters(codec);
    is_concrete.then(|| format_ident!("__DEPTH_{}", field.serial))
}

fn depth_declaration(input: &Input<'_>, field: &Field<'_>) -> Option<TokenStream> {
    let Encoding::With { codec } = &field.attrs.encoding else {
        return None;
    };
    let (codec, ty) = (input.resolve(codec), &field.ty);
    let constant = depth_constant(input, field, &codec)?;
    let levels = (0..=MAX_WITH_DEPTH).map(|depth| quote!(__netblob::reach::Level::<#codec, #ty, #depth>::FITS));
    Some(quote! {
        const #constant: __netblob::usize = {
            use __netblob::reach::Misfit as _;
            __netblob::reach::outermost(&[#(#levels),*])
        };
    })
}

/// The trait that the field's type must have.
pub(super) fn wire_trait(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> TokenStream {
    let encoding = encoding(input, field, generated);
    if field.attrs.max_len.is_some() {
        let encoding = encoding.unwrap_or_else(|| quote!(#generated::Plain));
        let (own, serial) = (&input.own, Literal::usize_unsuffixed(field.serial));
        return quote!(#generated::Wire<#encoding, #generated::MaxLen<#own, #serial>>);
    }
    encoding.map_or_else(|| quote!(#generated::Wire), |encoding| quote!(#generated::Wire<#encoding>))
}

/// The trait that sends both forms of a field with `predict`.
pub(super) fn predicted_trait(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> TokenStream {
    let (own, serial) = (&input.own, Literal::usize_unsuffixed(field.serial));
    let encoding = encoding(input, field, generated);
    let limit = field.attrs.max_len.is_some().then(|| quote!(#generated::MaxLen<#own, #serial>));
    quote!(#generated::Predicted<#encoding, #limit>)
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
    for field in input.sent() {
        output.extend(depth_declaration(input, field));
        let Some(spans) = field.attrs.checked_keys else {
            continue;
        };
        let serial = Literal::usize_unsuffixed(field.serial);
        let values = declared_keys(input, field);
        output.extend(quote! {
            impl #parameters __netblob::Declares<#serial> for #own #bounds {
                const KEYS: __netblob::Keys = __netblob::Keys { #(#values,)* ..__netblob::Keys::NONE };
            }
        });
        if !input.is_generic() {
            let wire = wire(input, field);
            let check = check(spans, &quote!(#wire::WIRE_PROBLEM));
            output.extend(quote!(const _: () = #check;));
        }
    }
    output
}

/// A call that fails to compile if there is a `problem`, underlining the tokens `first` to `last`. It has the user's
/// own spans, so that two derives give one error.
pub(super) fn check((first, last): (Span, Span), problem: &TokenStream) -> TokenStream {
    let mut call = quote_spanned!(first=> __netblob::check);
    call.extend(quote_spanned!(last=> (#problem)));
    call
}

/// The members of `Keys` that the field sets.
fn declared_keys(input: &Input<'_>, field: &Field<'_>) -> Vec<TokenStream> {
    let number = |name: TokenStream, value: &Expr| {
        let value = literal(input, value);
        quote!(#name: __netblob::Some(#value))
    };
    let mut keys = Vec::new();
    match &field.attrs.encoding {
        Encoding::Numeric(numeric) => {
            let Numeric { bits, range, step, angle_bits, varint } = &**numeric;
            keys.extend(bits.iter().map(|bits| number(quote!(bits), bits)));
            keys.extend(step.iter().map(|step| number(quote!(step), step)));
            keys.extend(angle_bits.iter().map(|bits| number(quote!(angle), bits)));
            keys.extend(varint.then(|| quote!(varint: true)));
            if let Some((min, max)) = range {
                let (min, max) = (literal(input, min), literal(input, max));
                keys.push(quote!(range: __netblob::Some((#min, #max))));
            }
        }
        Encoding::Rotation { bits } | Encoding::Normal { bits } => keys.push(number(quote!(bits), bits)),
        Encoding::Exact | Encoding::With { .. } | Encoding::Serde => {}
    }
    keys.extend(field.attrs.max_len.iter().map(|limit| number(quote!(max_len), limit)));
    keys
}

/// A number of any type. Bare integers are not left to default to `i32`, which many exceed.
fn literal(input: &Input<'_>, number: &Expr) -> TokenStream {
    if is_bare_integer(number) {
        return quote!(__netblob::Literal::whole(#number));
    }
    // The compiler checks one call faster than two casts.
    if is_bare_float(number) {
        return quote!(__netblob::Literal::real(#number));
    }
    let number = input.resolve(number);
    quote!({
        let __number = #number;
        __netblob::Literal::new(__number as __netblob::i128, __number as __netblob::f64)
    })
}

fn is_bare_float(number: &Expr) -> bool {
    match ungroup(number) {
        Expr::Lit(ExprLit { lit: Lit::Float(float), .. }) => float.suffix().is_empty(),
        Expr::Unary(unary) => is_bare_float(&unary.expr),
        _ => false,
    }
}

fn is_bare_integer(number: &Expr) -> bool {
    match ungroup(number) {
        Expr::Lit(ExprLit { lit: Lit::Int(integer), .. }) => integer.suffix().is_empty(),
        Expr::Unary(unary) => is_bare_integer(&unary.expr),
        Expr::Binary(shift) if matches!(shift.op, BinOp::Shl(_)) => is_bare_integer(&shift.left),
        Expr::Binary(binary) => is_bare_integer(&binary.left) && is_bare_integer(&binary.right),
        _ => false,
    }
}

/// The pair of the value of `id = N`, and what is wrong with it.
pub(super) fn checked_id(input: &Input<'_>, id: &Spanned<Expr>) -> TokenStream {
    let number = literal(input, &id.value);
    quote!(__netblob::Literal::id(#number))
}

/// The pair of the value of `channel = N`, and what is wrong with it.
pub(super) fn checked_channel(input: &Input<'_>, channel: &Spanned<Expr>) -> TokenStream {
    let number = literal(input, &channel.value);
    quote!(__netblob::Literal::channel(#number))
}

/// Checks of the type's own numbers.
pub(super) fn type_checks(input: &Input<'_>) -> TokenStream {
    let mut numbers = Vec::new();
    if let Identity::Number(id) = &input.attrs.identity {
        numbers.push((&id.key, checked_id(input, id)));
    }
    if let Some(channel) = &input.attrs.channel {
        numbers.push((&channel.key, checked_channel(input, channel)));
    }
    let constants = numbers.iter().filter(|(_, number)| !input.depends_on_parameters(number));
    let checks = constants.map(|(key, number)| check(ends(key), &quote!(#number.1)));
    quote!(#(const _: () = #checks;)*)
}
