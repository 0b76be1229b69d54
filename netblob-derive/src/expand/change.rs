//! The enum of what is reported to the client: `PlayerChange` for `Player`.

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use crate::ast::{Field, Input};
use crate::tokens::ends;

pub(super) struct Change<'a> {
    input: &'a Input<'a>,
    ident: Ident,
    cases: Vec<Case<'a>>,
}

/// The variant of a `notify` field, or of a flattened struct.
struct Case<'a> {
    field: &'a Field<'a>,
    ident: Ident,
    /// `old`, or the index of a nested change.
    member: TokenStream,
    /// The type that it holds, as the enum spells it.
    payload: TokenStream,
    /// If that depends on the struct's parameters, the enum takes it whole as a parameter of its
    /// own, so that none is unused. This is the argument.
    argument: Option<TokenStream>,
}

impl<'a> Case<'a> {
    fn new(input: &Input<'_>, field: &'a Field<'a>, earlier: &[Self]) -> Self {
        let (generated, ty) = (super::generated(input), &field.ty);
        let name = field.name.to_upper_camel_case();
        let is_identifier = name != "Self" && name.starts_with(char::is_alphabetic);
        let mut ident = format_ident!("{}{name}", if is_identifier { "" } else { "Field" });
        // `aim` and `_aim` have one name in camel case.
        while earlier.iter().any(|case| case.ident == ident) {
            ident = format_ident!("{ident}2");
        }
        let (member, held) = match field.is_flattened() {
            true => (quote!(0), nested_change(ty, &generated)),
            false => (quote!(old), ty.clone()),
        };
        let (payload, argument) = match input.depends_on_parameters(ty) {
            true => (format_ident!("__{ident}").into_token_stream(), Some(held)),
            false => (held, None),
        };
        Self { field, ident, member, payload, argument }
    }
}

/// The change type of a flattened struct, placed so that an error in it is the field's own.
fn nested_change(ty: &TokenStream, generated: &TokenStream) -> TokenStream {
    let (first, last) = ends(ty);
    let mut path = quote_spanned!(first=> <#ty as #generated::Replicated>);
    path.extend(quote_spanned!(last=> ::Change));
    path
}

impl<'a> Change<'a> {
    pub(super) fn new(input: &'a Input<'a>) -> Self {
        let mut cases = Vec::new();
        for field in input.sent().filter(|field| field.is_flattened() || field.attrs.notify.is_some()) {
            cases.push(Case::new(input, field, &cases));
        }
        Self { input, ident: format_ident!("{}Change", input.name()), cases }
    }

    pub(super) fn ty(&self) -> TokenStream {
        let (ident, arguments) = (&self.ident, self.cases.iter().flat_map(|case| &case.argument));
        if self.cases.is_empty() { quote!(__netblob::Infallible) } else { quote!(#ident<#(#arguments),*>) }
    }

    /// The path of the variant that reports `field`.
    pub(super) fn variant(&self, field: &Field<'_>) -> TokenStream {
        let case = self.cases.iter().filter(|case| case.field.serial == field.serial);
        let (ident, variant) = (&self.ident, case.map(|case| &case.ident));
        quote!(#ident #(::#variant)*)
    }

    fn parameters(&self) -> TokenStream {
        let parameters = self.cases.iter().filter(|case| case.argument.is_some()).map(|case| &case.payload);
        quote!(<#(#parameters),*>)
    }

    pub(super) fn declaration(&self) -> Option<TokenStream> {
        self.cases.first()?;
        let (visibility, ident, parameters) = (&self.input.item.vis, &self.ident, self.parameters());
        let doc = format!("A reported change to a `{}`.", self.input.name());
        let variants = self.cases.iter().map(|Case { field, ident, payload, .. }| {
            let doc = format!("`{}` changed.", field.name);
            match field.is_flattened() {
                true => quote!(#[doc = #doc] #ident(#payload)),
                false => quote!(#[doc = #doc] #ident { #[doc = "The value that was replaced."] old: #payload }),
            }
        });
        Some(quote! {
            #[doc = #doc]
            #[allow(dead_code, private_interfaces)]
            #visibility enum #ident #parameters { #(#variants,)* }
        })
    }

    /// `Clone`, `Debug` and `PartialEq`, each where every payload has it. `for<'__any>` keeps a
    /// bound that is false from being an error.
    pub(super) fn impls(&self) -> Option<TokenStream> {
        self.cases.first()?;
        let (ident, parameters) = (&self.ident, self.parameters());
        let header = |of: TokenStream| {
            let payloads = self.cases.iter().map(|case| &case.payload);
            quote! {
                #[automatically_derived]
                impl #parameters #of for #ident #parameters where #(for<'__any> #payloads: #of,)*
            }
        };
        let holding = |value: TokenStream| -> Vec<_> {
            self.cases.iter().map(|Case { ident, member, .. }| quote!(Self::#ident { #member: #value })).collect()
        };
        let (own, other) = (holding(quote!(__own)), holding(quote!(__other)));
        let copies = holding(quote!(__netblob::Clone::clone(__own)));
        let shown =
            self.cases.iter().map(|Case { field, ident, .. }| match (field.is_flattened(), ident.to_string()) {
                (true, name) => quote!(__f.debug_tuple(#name).field(__own).finish()),
                (false, name) => quote!(__f.debug_struct(#name).field("old", __own).finish()),
            });
        let mismatch = (self.cases.len() > 1).then(|| quote!(_ => false));
        let [clone, debug, eq] =
            [quote!(__netblob::Clone), quote!(__netblob::fmt::Debug), quote!(__netblob::PartialEq)].map(header);
        Some(quote! {
            #clone {
                fn clone(&self) -> Self { match self { #(#own => #copies,)* } }
            }
            #debug {
                fn fmt(&self, __f: &mut __netblob::fmt::Formatter<'_>) -> __netblob::fmt::Result {
                    match self { #(#own => #shown,)* }
                }
            }
            #eq {
                fn eq(&self, __other: &Self) -> __netblob::bool {
                    match (self, __other) {
                        #((#own, #other) => __netblob::PartialEq::eq(__own, __other),)*
                        #mismatch
                    }
                }
            }
        })
    }
}
