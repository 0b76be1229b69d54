//! What the impls of a generic type require, and what its arguments add to its ID.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{GenericParam, Ident, TypePath};

use super::encoding::{blend_encoding, checked_id, encoding, predicted_trait, wire_trait};
use crate::ast::{Derive, Field, Input};
use crate::attr::Identity;

/// The parts of an `impl` line.
pub(super) struct Header {
    pub(super) parameters: TokenStream,
    pub(super) bounds: TokenStream,
    /// An expression for the type's ID, as a `u64`.
    pub(super) id: TokenStream,
}

impl Header {
    pub(super) fn new(input: &Input<'_>) -> Self {
        let generics = &input.item.generics;
        let generated = super::generated(input);
        let written = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let mut bounds: Vec<_> = written.map(|bound| input.resolve(bound)).collect();
        let mut sent = Vec::new();
        if let Some(with) = input.attrs.with.as_ref().filter(|_| input.is_generic()) {
            let (codec, own) = (input.resolve(&with.value), &input.own);
            bounds.push(quote!(#codec: #generated::Codec<#own>));
        } else {
            for field in input.fields().filter(|field| input.depends_on_parameters(&field.ty)) {
                bounds.extend(field_bounds(input, field, &generated));
                if !field.is_skipped() && !field.is_invalid() && !field.attrs.encoding.is_foreign() {
                    let flattened = input.derive == Derive::Object && field.is_flattened();
                    sent.extend(parameters_in(input, field).into_iter().map(|path| (path, flattened, field)));
                }
            }
        }
        let arguments = arguments(input, &sent, &generated, &mut bounds);
        if input.derive == Derive::Object && input.is_generic() {
            let own = &input.own;
            bounds.push(quote!(#own: 'static));
        }
        let base = base_id(input);
        Self {
            parameters: generics.split_for_impl().0.into_token_stream(),
            bounds: quote!(where #(#bounds,)*),
            id: if arguments.is_empty() { base } else { quote!(__netblob::mix(#base, &[#(#arguments),*])) },
        }
    }
}

fn base_id(input: &Input<'_>) -> TokenStream {
    let name = match &input.attrs.identity {
        Identity::Identifier => input.name(),
        Identity::Name(name) => name.clone(),
        Identity::Number(id) => {
            let id = checked_id(input, id);
            return quote!(#id.0);
        }
    };
    quote!(__netblob::hash_name(#name))
}

/// The bounds on a field's whole type. One that may be recursive gets none, because a bound on it
/// would need itself; [`arguments`] bounds the parameters in it instead.
fn field_bounds(input: &Input<'_>, field: &Field<'_>, generated: &TokenStream) -> Vec<TokenStream> {
    let ty = &field.ty;
    let is_object = input.derive == Derive::Object;
    let encoding = encoding(input, field, generated);
    let mut bounds = Vec::new();
    if (field.is_skipped() && field.attrs.default.is_none()) || (is_object && field.can_be_hidden()) {
        bounds.push(quote!(#ty: #generated::Default));
    }
    if field.is_skipped() {
        return bounds;
    }
    if is_object && field.is_flattened() {
        bounds.push(quote!(#ty: #generated::Replicated));
    } else if encoding.is_some() || is_bare_parameter(ty) {
        let wire = wire_trait(input, field, generated);
        bounds.push(quote!(#ty: #wire));
    }
    if is_object && field.has_exact_form() {
        let predicted = predicted_trait(input, field, generated);
        bounds.push(quote!(#ty: #predicted));
    }
    if is_object && field.attrs.interpolate {
        let encoding = blend_encoding(input, field, generated);
        bounds.push(quote!(#ty: #generated::Blend<#encoding>));
    }
    bounds
}

fn is_bare_parameter(ty: &TokenStream) -> bool {
    matches!(ty.clone().into_iter().collect::<Vec<_>>().as_slice(), [TokenTree::Ident(_)])
}

/// The IDs of the arguments that are sent, in the order of the parameters. Adds their bounds.
fn arguments(
    input: &Input<'_>,
    sent: &[((&Ident, TokenStream), bool, &Field<'_>)],
    generated: &TokenStream,
    bounds: &mut Vec<TokenStream>,
) -> Vec<TokenStream> {
    let mut ids: Vec<TokenStream> = Vec::new();
    for parameter in &input.item.generics.params {
        match parameter {
            GenericParam::Const(constant) => {
                let ident = &constant.ident;
                ids.push(quote!(#ident as __netblob::u64));
            }
            GenericParam::Type(parameter) => {
                let Some(((_, path), flattened, field)) =
                    sent.iter().find(|((ident, _), ..)| **ident == parameter.ident)
                else {
                    continue;
                };
                let ty = &field.ty;
                ids.push(match flattened {
                    true => quote!(<#ty as __netblob::Replicated>::OBJECT_ID.to_bits()),
                    false => quote!(<#path as __netblob::Wire>::WIRE_ID),
                });
            }
            GenericParam::Lifetime(_) => {}
        }
    }
    let paths = sent.iter().filter(|(_, flattened, _)| !flattened).map(|((_, path), ..)| path);
    bounds.extend(paths.map(|path| quote!(#path: #generated::Wire)));
    ids
}

/// Each `T` or `T::Item` in a field's type, with its parameter.
fn parameters_in<'a>(input: &Input<'a>, field: &Field<'a>) -> Vec<(&'a Ident, TokenStream)> {
    struct Search<'a>(&'a syn::Generics, Vec<(&'a Ident, TokenStream)>);

    impl<'a> Visit<'a> for Search<'a> {
        fn visit_type_path(&mut self, ty: &'a TypePath) {
            let root = match ty.qself.as_ref().map(|qself| &*qself.ty) {
                Some(syn::Type::Path(inner)) => &inner.path.segments[0].ident,
                _ => &ty.path.segments[0].ident,
            };
            if self.0.type_params().any(|parameter| parameter.ident == *root) {
                self.1.push((root, ty.to_token_stream()));
            } else if ty.path.segments.last().is_none_or(|last| last.ident != "PhantomData") {
                visit::visit_type_path(self, ty);
            }
        }
    }

    let mut search = Search(&input.item.generics, Vec::new());
    search.visit_type(&field.source.ty);
    search.1
}
