//! The type that is derived, as both derives see it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Expr, Ident, Member};

use crate::attr::{Condition, ContainerAttrs, Encoding, FieldAttrs, Role, Spanned, check_variant};
use crate::tokens::{Errors, mentions, replace_self};

/// The name of the one field that an enum is, as an object.
pub(crate) const WHOLE_ENUM: &str = "value";

const INTEGERS: [&str; 10] = ["u8", "u16", "u32", "u64", "u128", "i8", "i16", "i32", "i64", "i128"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Derive {
    Blob,
    Object,
}

pub(crate) struct Input<'a> {
    pub(crate) derive: Derive,
    pub(crate) item: &'a DeriveInput,
    /// The type with its parameters, usable in types and in expressions.
    pub(crate) own: TokenStream,
    pub(crate) attrs: ContainerAttrs,
    /// A struct has one; a type that the derive does not take has none.
    pub(crate) variants: Vec<Variant<'a>>,
}

pub(crate) struct Variant<'a> {
    /// `None` for a struct.
    pub(crate) ident: Option<&'a Ident>,
    /// `Type` or `Type::Variant`.
    pub(crate) site: String,
    pub(crate) discriminant: Option<&'a Expr>,
    pub(crate) fields: Vec<Field<'a>>,
}

pub(crate) struct Field<'a> {
    pub(crate) source: &'a syn::Field,
    pub(crate) member: Member,
    /// The name without `r#`, or the index.
    pub(crate) name: String,
    /// `Type.field` or `Type::Variant.field`, for errors at run time.
    pub(crate) site: String,
    /// Tells the field from every other of the type, in either derive.
    pub(crate) serial: usize,
    pub(crate) ty: TokenStream,
    pub(crate) attrs: FieldAttrs,
}

impl<'a> Input<'a> {
    pub(crate) fn new(derive: Derive, item: &'a DeriveInput, errors: &mut Errors) -> Self {
        let ident = &item.ident;
        let (_, arguments, _) = item.generics.split_for_impl();
        let arguments = arguments.as_turbofish();
        let attrs = ContainerAttrs::parse(&item.attrs, errors);
        let mut input = Self { derive, item, own: quote!(#ident #arguments), attrs, variants: Vec::new() };
        match &item.data {
            Data::Struct(data) => input.add_variant(None, &data.fields, errors),
            Data::Enum(data) => {
                for variant in &data.variants {
                    check_variant(&variant.attrs, errors);
                    input.add_variant(Some(variant), &variant.fields, errors);
                }
            }
            Data::Union(_) => {}
        }
        input
    }

    fn add_variant(&mut self, variant: Option<&'a syn::Variant>, fields: &'a syn::Fields, errors: &mut Errors) {
        let owner = match variant {
            Some(variant) => format!("{}::{}", self.name(), variant.ident.unraw()),
            None => self.name(),
        };
        let before = self.variants.iter().map(|variant| variant.fields.len()).sum::<usize>();
        let fields: Vec<_> = fields
            .iter()
            .zip(fields.members())
            .enumerate()
            .map(|(index, (source, member))| {
                let name = source.ident.as_ref().map_or_else(|| index.to_string(), |ident| ident.unraw().to_string());
                Field {
                    source,
                    member,
                    site: format!("{owner}.{name}"),
                    name,
                    serial: 2 * (before + index) + self.derive as usize,
                    ty: self.resolve(&source.ty),
                    attrs: FieldAttrs::parse(&source.attrs, errors),
                }
            })
            .collect();
        self.variants.push(Variant {
            ident: variant.map(|variant| &variant.ident),
            site: owner,
            discriminant: variant.and_then(|variant| Some(&variant.discriminant.as_ref()?.1)),
            fields,
        });
    }

    pub(crate) fn name(&self) -> String {
        self.item.ident.unraw().to_string()
    }

    /// The user's `tokens`, with `Self` spelt out.
    pub(crate) fn resolve(&self, tokens: impl ToTokens) -> TokenStream {
        replace_self(tokens.into_token_stream(), &self.own)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    pub(crate) fn sent(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(Variant::sent)
    }

    pub(crate) fn is_enum(&self) -> bool {
        matches!(self.item.data, Data::Enum(_))
    }

    pub(crate) fn is_generic(&self) -> bool {
        !self.item.generics.params.is_empty()
    }

    /// Whether `tokens` name one of the type's parameters.
    pub(crate) fn depends_on_parameters(&self, tokens: &TokenStream) -> bool {
        let generics = &self.item.generics;
        self.is_generic()
            && mentions(tokens.clone(), &|ident| {
                generics.type_params().any(|param| param.ident == *ident)
                    || generics.const_params().any(|param| param.ident == *ident)
                    || generics.lifetimes().any(|param| param.lifetime.ident == *ident)
            })
    }
}

impl<'a> Variant<'a> {
    pub(crate) fn sent(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| !field.is_skipped())
    }

    /// The skipped fields, as the rest of a struct expression.
    pub(crate) fn skipped_defaults(&self) -> TokenStream {
        let skipped = self.fields.iter().filter(|field| field.is_skipped());
        let initializer = |Field { member, ty, attrs, .. }: &Field<'_>| match &attrs.default {
            Some(Spanned { value, .. }) => quote!(#member: #value,),
            None => quote!(#member: <#ty as __netblob::Default>::default(),),
        };
        skipped.map(initializer).collect()
    }
}

impl Field<'_> {
    pub(crate) fn is_skipped(&self) -> bool {
        self.attrs.role == Role::Skipped
    }

    pub(crate) fn is_flattened(&self) -> bool {
        self.attrs.role == Role::Flattened
    }

    pub(crate) fn is_invalid(&self) -> bool {
        self.attrs.role == Role::Invalid
    }

    /// Whether `predict` gives it a second, exact form. Whole numbers are exact already.
    pub(crate) fn has_exact_form(&self) -> bool {
        let is_integer = || INTEGERS.contains(&self.ty.to_string().as_str());
        self.attrs.predict.is_some() && !matches!(self.attrs.encoding, Encoding::Exact) && !is_integer()
    }

    /// Whether some who see the object may not see the field.
    pub(crate) fn can_be_hidden(&self) -> bool {
        let condition = self.attrs.condition.as_ref().map(|condition| &condition.value);
        matches!(condition, Some(Condition::OwnerOnly | Condition::SkipOwner | Condition::Audience(_)))
    }
}
