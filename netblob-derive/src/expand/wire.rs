//! The impl of `Wire`: the codec of a blob, or of an enum that is an object.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, Ident};

use super::bounds::Header;
use super::encoding::wire;
use super::propagate;
use crate::ast::{Field, Input, Variant};

pub(super) fn expand(input: &Input<'_>, header: &Header, wire_trait: &TokenStream) -> TokenStream {
    let Header { parameters, bounds, id } = header;
    let (own, name) = (&input.own, input.name());
    let Bodies { put, take, parts, round, saturates } = match (&input.attrs.with, &input.item.data) {
        (Some(with), _) => custom(input, &input.resolve(&with.value)),
        (None, Data::Union(_)) => custom(input, &quote!(__netblob::Unchecked)),
        (None, Data::Struct(_)) => of_struct(input),
        (None, Data::Enum(_)) => of_enum(input),
    };
    let raw = raw(input);
    quote! {
        #[automatically_derived]
        impl #parameters #wire_trait for #own #bounds {
            const WIRE_ID: __netblob::u64 = #id;
            const WIRE_NAME: &'static __netblob::str = #name;

            #[inline(always)]
            fn put_wire(&self, __encoder: &mut __netblob::Encoder<'_, '_>) -> __netblob::EncodeResult { #put }

            #[inline(always)]
            fn take_wire<__Failure: __netblob::Failure>(
                __decoder: &mut __netblob::Decoder<'_, '_, __Failure>,
            ) -> __netblob::Result<Self, __Failure> { #take }

            #[inline]
            fn round_wire(&mut self) { #round }

            #[inline]
            fn saturates_wire(&self) -> __netblob::bool { #saturates }

            #parts
            #raw
        }
    }
}

/// The bodies of the items of `Wire`.
struct Bodies {
    put: TokenStream,
    take: TokenStream,
    /// The items that know the type's parts; for one variant, its table of fields.
    parts: TokenStream,
    round: TokenStream,
    saturates: TokenStream,
}

fn custom(input: &Input<'_>, codec: &TokenStream) -> Bodies {
    let (own, name) = (&input.own, input.name());
    let wire = quote!(<#own as __netblob::Wire<__netblob::With<#codec>>>);
    Bodies {
        put: quote!(#wire::put_wire_field(self, __encoder, #name)),
        take: quote!(#wire::take_wire_field(__decoder, #name)),
        parts: quote! {
            const WIRE_SIZE: __netblob::Size = __netblob::Size::UNKNOWN;

            fn describe_wire(__walk: &mut __netblob::Walk) -> __netblob::Summary { #wire::describe_wire(__walk) }
        },
        round: quote!(#wire::round_wire(self)),
        saturates: quote!(false),
    }
}

/// The codec of one variant's fields. `shared` and `unique` are how each field is borrowed.
fn of_fields(
    variant: &Variant<'_>,
    wires: &[TokenStream],
    shared: impl Fn(&Field<'_>) -> TokenStream,
    unique: impl Fn(&Field<'_>) -> TokenStream,
) -> Bodies {
    let calls = || variant.sent().zip(wires).map(|(field, wire)| (wire, shared(field), &field.site));
    let puts = calls().map(|(wire, value, site)| propagate(&quote!(#wire::put_wire_field(#value, __encoder, #site))));
    let takes = calls().map(|(wire, _, site)| propagate(&quote!(#wire::take_wire_field(__decoder, #site))));
    let (members, sites): (Vec<_>, Vec<_>) = variant.sent().map(|field| (&field.member, &field.site)).unzip();
    let (shared, unique): (Vec<_>, Vec<_>) = variant.sent().map(|field| (shared(field), unique(field))).unzip();
    let (path, skipped) = (path(variant), variant.skipped_defaults());
    Bodies {
        put: quote!(#(#puts;)*),
        take: quote!(#path { #(#members: #takes,)* #skipped }),
        parts: quote!(&[#(__netblob::BlobField::at(#wires::WIRE_FIELD, #sites)),*]),
        round: quote!(#(#wires::round_wire(#unique);)*),
        saturates: quote!(false #(|| #wires::saturates_wire(#shared))*),
    }
}

/// The path of each sent field's codec.
fn wires(input: &Input<'_>, variant: &Variant<'_>) -> Vec<TokenStream> {
    variant.sent().map(|field| wire(input, field)).collect()
}

fn path(variant: &Variant<'_>) -> TokenStream {
    variant.ident.map_or_else(|| quote!(Self), |ident| quote!(Self::#ident))
}

fn of_struct(input: &Input<'_>) -> Bodies {
    let shared = |Field { member, .. }: &Field<'_>| quote!(&self.#member);
    let unique = |Field { member, .. }: &Field<'_>| quote!(&mut self.#member);
    let wires = wires(input, &input.variants[0]);
    let fields = of_fields(&input.variants[0], &wires, shared, unique);
    let Bodies { put, take, parts, .. } = &fields;
    let members: Vec<_> = input.sent().map(|field| &field.member).collect();
    Bodies {
        put: quote!(#put __netblob::Ok(())),
        take: quote!(__netblob::Ok(#take)),
        parts: quote! {
            const WIRE_STRUCTURE: __netblob::Structure = __netblob::Structure::Fields(#parts);

            fn swap_wire(&mut self, __other: &mut Self) { #(#wires::swap_wire(&mut self.#members, &mut __other.#members);)* }
        },
        ..fields
    }
}

pub(super) fn binding(field: &Field<'_>) -> TokenStream {
    format_ident!("__field{}", field.serial).into_token_stream()
}

pub(super) fn other_binding(field: &Field<'_>) -> TokenStream {
    format_ident!("__other{}", field.serial).into_token_stream()
}

fn of_enum(input: &Input<'_>) -> Bodies {
    let (name, variants) = (input.name(), &input.variants);
    let count = Literal::usize_unsuffixed(variants.len());
    let tags: Vec<_> = (0..variants.len()).map(Literal::usize_unsuffixed).collect();
    let paths = variants.iter().map(path);
    let bodies_by_variant: Vec<_> =
        variants.iter().map(|variant| of_fields(variant, &wires(input, variant), binding, binding)).collect();
    let each = |part: fn(&Bodies) -> &TokenStream| bodies_by_variant.iter().map(part);
    let matching = |part: fn(&Bodies) -> &TokenStream| {
        let (patterns, bodies) = (variants.iter().map(|variant| pattern(variant, binding)), each(part));
        // A reference to an enum without variants is not known to be empty.
        let value = if variants.is_empty() { quote!(*self) } else { quote!(self) };
        quote!(match #value { #(#patterns => { #bodies })* })
    };
    let (takes, tables) = (each(|c| &c.take), each(|c| &c.parts));
    let discriminants = variants.iter().map(|variant| discriminant(input, variant));
    let (sites, swap) = (variants.iter().map(|variant| &variant.site), swap_variants(input));
    let put = matching(|bodies| &bodies.put);
    Bodies {
        // The tag has a match of its own, which compiles to no branch.
        put: if variants.is_empty() {
            put
        } else {
            quote! {
                __netblob::put_tag(__encoder, #count, match self { #(#paths { .. } => #tags,)* });
                #put
                __netblob::Ok(())
            }
        },
        take: quote! {
            match __netblob::take_tag(__decoder, #count, #name)? {
                #(#tags => __netblob::Ok(#takes),)*
                _ => __netblob::unknown_tag(#name),
            }
        },
        parts: quote! {
            const WIRE_STRUCTURE: __netblob::Structure = __netblob::Structure::Variants(&[
                #(__netblob::Variant { site: #sites, discriminant: #discriminants, fields: #tables }),*
            ]);

            #swap
        },
        round: matching(|bodies| &bodies.round),
        saturates: matching(|bodies| &bodies.saturates),
    }
}

/// Two values of one variant exchange their sent fields, and any others exchange everything.
fn swap_variants(input: &Input<'_>) -> Option<TokenStream> {
    input.fields().next()?;
    let arms = input.variants.iter().filter(|variant| !variant.fields.is_empty()).map(|variant| {
        let swaps = variant.sent().map(|field| {
            let (wire, own, other) = (wire(input, field), binding(field), other_binding(field));
            quote!(#wire::swap_wire(#own, #other);)
        });
        let (own, other) = (pattern(variant, binding), pattern(variant, other_binding));
        quote!((#own, #other) => { #(#swaps)* })
    });
    Some(quote! {
        fn swap_wire(&mut self, __other: &mut Self) {
            match (self, __other) {
                #(#arms)*
                #[allow(unreachable_patterns)]
                (__own, __other) => __netblob::swap(__own, __other),
            }
        }
    })
}

/// Matches the variant, and binds its sent fields.
pub(super) fn pattern(variant: &Variant<'_>, bind: fn(&Field<'_>) -> TokenStream) -> TokenStream {
    let (members, bindings) = (variant.sent().map(|field| &field.member), variant.sent().map(bind));
    let path = path(variant);
    quote!(#path { #(#members: #bindings,)* .. })
}

/// An explicit discriminant, evaluated in the enum's own integer type.
fn discriminant(input: &Input<'_>, variant: &Variant<'_>) -> TokenStream {
    let Some(value) = variant.discriminant else {
        return quote!(__netblob::None);
    };
    let mut integer = quote!(__netblob::isize);
    for attr in input.item.attrs.iter().filter(|attr| attr.path().is_ident("repr")) {
        let words = attr.meta.require_list().into_iter().flat_map(|list| list.tokens.clone());
        let mut words = words.filter_map(|token| syn::parse2::<Ident>(token.into()).ok());
        if let Some(word) = words.find(|word| word.to_string().starts_with(['i', 'u'])) {
            integer = quote!(::core::primitive::#word);
        }
    }
    quote!(__netblob::Some({ let __value: #integer = #value; __value as __netblob::i128 }))
}

/// The one variant of a struct that is sent field by field.
fn plain_struct<'a>(input: &'a Input<'_>) -> Option<&'a Variant<'a>> {
    let ([variant], None) = (input.variants.as_slice(), &input.attrs.with) else {
        return None;
    };
    variant.ident.is_none().then_some(variant)
}

/// A struct with one sent field is raw bits if that field is.
fn raw(input: &Input<'_>) -> Option<TokenStream> {
    let variant = plain_struct(input)?;
    let [field] = &*variant.sent().collect::<Vec<_>>() else {
        return None;
    };
    let (wire, member, skipped) = (wire(input, field), &field.member, variant.skipped_defaults());
    Some(quote! {
        const WIRE_IS_RAW: __netblob::bool = #wire::WIRE_IS_RAW;

        fn as_raw_wire(&self) -> __netblob::Option<__netblob::Result<&__netblob::RawBits, __netblob::EncodeError>> {
            #wire::as_raw_wire(&self.#member)
        }

        fn from_raw_wire(__raw: __netblob::RawBits) -> __netblob::DecodeResult<Self> {
            __netblob::Ok(Self { #member: #wire::from_raw_wire(__raw)?, #skipped })
        }
    })
}
