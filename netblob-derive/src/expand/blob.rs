//! `#[derive(NetBlob)]`.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, Ident};

use super::bounds::Header;
use super::encoding::{checked_channel, wire};
use super::propagate;
use crate::ast::{Field, Input, Variant};
use crate::attr::{Delivery, Origin};

pub(super) fn expand(input: &Input<'_>, header: &Header) -> TokenStream {
    let Header { parameters, bounds, id } = header;
    let (own, name) = (&input.own, input.name());
    let Bodies { size, put, take, describe, round, saturates } = match (&input.attrs.with, &input.item.data) {
        (Some(with), _) => custom(input, &input.resolve(&with.value)),
        (None, Data::Union(_)) => custom(input, &quote!(__netblob::Unchecked)),
        (None, Data::Struct(_)) => of_struct(input),
        (None, Data::Enum(_)) => of_enum(input),
    };
    let (table, raw, route) = (field_table(input), raw(input), route(input));
    quote! {
        #[automatically_derived]
        impl #parameters __netblob::Wire for #own #bounds {
            const WIRE_ID: __netblob::u64 = #id;
            const WIRE_NAME: &'static __netblob::str = #name;
            const WIRE_SIZE: __netblob::Size = #size;

            #[inline(always)]
            fn put_wire(&self, __encoder: &mut __netblob::Encoder<'_, '_>) -> __netblob::EncodeResult { #put }

            #[inline(always)]
            fn take_wire<__Failure: __netblob::Failure>(
                __decoder: &mut __netblob::Decoder<'_, '_, __Failure>,
            ) -> __netblob::Result<Self, __Failure> { #take }

            fn describe_wire(__walk: &mut __netblob::Walk) -> __netblob::Summary { #describe }

            #[inline]
            fn round_wire(&mut self) { #round }

            #[inline]
            fn saturates_wire(&self) -> __netblob::bool { #saturates }

            #table
            #raw
        }

        #[automatically_derived]
        impl #parameters __netblob::NetBlob for #own #bounds { #route }
    }
}

/// The bodies of the items of `Wire`.
struct Bodies {
    size: TokenStream,
    put: TokenStream,
    take: TokenStream,
    describe: TokenStream,
    round: TokenStream,
    saturates: TokenStream,
}

fn custom(input: &Input<'_>, codec: &TokenStream) -> Bodies {
    let (own, name) = (&input.own, input.name());
    let wire = quote!(<#own as __netblob::Wire<__netblob::With<#codec>>>);
    Bodies {
        size: quote!(__netblob::Size::UNKNOWN),
        put: quote!(#wire::put_wire_field(self, __encoder, #name)),
        take: quote!(#wire::take_wire_field(__decoder, #name)),
        describe: quote!(#wire::describe_wire(__walk)),
        round: quote!(#wire::round_wire(self)),
        saturates: quote!(false),
    }
}

/// The codec of one variant's fields. `shared` and `unique` are how each field is borrowed.
fn of_fields(
    input: &Input<'_>,
    variant: &Variant<'_>,
    shared: impl Fn(&Field<'_>) -> TokenStream,
    unique: impl Fn(&Field<'_>) -> TokenStream,
) -> Bodies {
    let wires: Vec<_> = variant.sent().map(|field| wire(input, field)).collect();
    let calls = || variant.sent().zip(&wires).map(|(field, wire)| (wire, shared(field), &field.site));
    let puts = calls().map(|(wire, value, site)| propagate(&quote!(#wire::put_wire_field(#value, __encoder, #site))));
    let takes = calls().map(|(wire, _, site)| propagate(&quote!(#wire::take_wire_field(__decoder, #site))));
    let members = variant.sent().map(|field| &field.member);
    let (shared, unique): (Vec<_>, Vec<_>) = variant.sent().map(|field| (shared(field), unique(field))).unzip();
    let (path, skipped) = (path(variant), variant.skipped_defaults());
    Bodies {
        size: quote!(__netblob::Size::fields(&[#(#wires::WIRE_SIZE),*])),
        put: quote!(#(#puts;)*),
        take: quote!(#path { #(#members: #takes,)* #skipped }),
        describe: quote!(&[#(#wires::describe_wire),*]),
        round: quote!(#(#wires::round_wire(#unique);)*),
        saturates: quote!(false #(|| #wires::saturates_wire(#shared))*),
    }
}

fn path(variant: &Variant<'_>) -> TokenStream {
    variant.ident.map_or_else(|| quote!(Self), |ident| quote!(Self::#ident))
}

fn of_struct(input: &Input<'_>) -> Bodies {
    let shared = |Field { member, .. }: &Field<'_>| quote!(&self.#member);
    let unique = |Field { member, .. }: &Field<'_>| quote!(&mut self.#member);
    let fields = of_fields(input, &input.variants[0], shared, unique);
    let Bodies { put, take, describe, .. } = &fields;
    let names = names(input);
    Bodies {
        put: quote!(#put __netblob::Ok(())),
        take: quote!(__netblob::Ok(#take)),
        describe: quote!(__walk.derived::<Self>(#names, |__walk| __walk.fields(#describe))),
        ..fields
    }
}

/// The names in the order in which they are sent, as `Walk::derived` takes them. One literal costs the compiler least.
fn names(input: &Input<'_>) -> String {
    let line = |site: &str, names: Vec<String>| format!("{site} {}\n", names.join(" "));
    let mut lines = String::new();
    if let Data::Enum(data) = &input.item.data {
        lines += &line(&input.name(), data.variants.iter().map(|variant| variant.ident.unraw().to_string()).collect());
    }
    for variant in &input.variants {
        if variant.ident.is_none() || variant.sent().next().is_some() {
            lines += &line(&variant.site, variant.sent().map(|field| field.name.clone()).collect());
        }
    }
    lines
}

fn binding(field: &Field<'_>) -> TokenStream {
    format_ident!("__field{}", field.serial).into_token_stream()
}

fn of_enum(input: &Input<'_>) -> Bodies {
    let (name, variants) = (input.name(), &input.variants);
    let count = Literal::usize_unsuffixed(variants.len());
    let tags: Vec<_> = (0..variants.len()).map(Literal::usize_unsuffixed).collect();
    let paths = variants.iter().map(path);
    let bodies_by_variant: Vec<_> =
        variants.iter().map(|variant| of_fields(input, variant, binding, binding)).collect();
    let each = |part: fn(&Bodies) -> &TokenStream| bodies_by_variant.iter().map(part);
    let matching = |part: fn(&Bodies) -> &TokenStream| {
        let (patterns, bodies) = (variants.iter().map(pattern), each(part));
        // A reference to an enum without variants is not known to be empty.
        let value = if variants.is_empty() { quote!(*self) } else { quote!(self) };
        quote!(match #value { #(#patterns => { #bodies })* })
    };
    let (sizes, takes, describes) = (each(|c| &c.size), each(|c| &c.take), each(|c| &c.describe));
    let discriminants = variants.iter().map(|variant| discriminant(input, variant));
    let names = names(input);
    let put = matching(|bodies| &bodies.put);
    Bodies {
        size: quote!(__netblob::Size::variants(&[#(#sizes),*])),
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
        describe: quote! {
            __walk.derived::<Self>(#names, |__walk| __walk.variants(&[#((#discriminants, #describes)),*]))
        },
        round: matching(|bodies| &bodies.round),
        saturates: matching(|bodies| &bodies.saturates),
    }
}

fn pattern(variant: &Variant<'_>) -> TokenStream {
    let (members, bindings) = (variant.sent().map(|field| &field.member), variant.sent().map(binding));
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

/// A struct's fields, for the traffic tools.
fn field_table(input: &Input<'_>) -> Option<TokenStream> {
    let (wires, sites): (Vec<_>, Vec<_>) =
        plain_struct(input)?.sent().map(|field| (wire(input, field), &field.site)).unzip();
    Some(quote!(const WIRE_FIELDS: &'static [__netblob::BlobField] = &[#(#wires::WIRE_FIELD.at(#sites)),*];))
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

/// The keys that the runtime acts on.
fn route(input: &Input<'_>) -> Option<TokenStream> {
    let attrs = &input.attrs;
    let delivery = attrs.delivery.map(|delivery| match delivery {
        Delivery::Reliable => quote!(Reliable),
        Delivery::Ordered => quote!(Ordered),
        Delivery::Unreliable => quote!(Unreliable),
    });
    let from = attrs.from.map(|origin| match origin {
        Origin::Server => quote!(Server),
        Origin::Client => quote!(Client),
        Origin::Both => quote!(Both),
    });
    let channel = attrs.channel.as_ref().map(|channel| checked_channel(input, channel));
    let fields = [
        delivery.map(|delivery| quote!(delivery: __netblob::Delivery::#delivery)),
        channel.map(|number| quote!(channel: __netblob::Channel::new(#number.0))),
        from.map(|from| quote!(from: __netblob::Origin::#from)),
        attrs.unowned.then(|| quote!(unowned: true)),
    ];
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    (!fields.is_empty()).then(
        || quote!(const BLOB_ROUTE: __netblob::Route = __netblob::Route { #(#fields,)* ..__netblob::Route::DEFAULT };),
    )
}
