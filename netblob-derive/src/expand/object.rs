//! `#[derive(Replicated)]`.

use proc_macro2::TokenStream;
use quote::quote;

use super::bounds::Header;
use super::change::Change;
use super::encoding::{check, encoding, wire};
use super::propagate;
use crate::ast::{Field, Input};
use crate::attr::{Condition, Encoding, Notify};
use crate::tokens::ends;

pub(super) fn expand(input: &Input<'_>, header: &Header, change: &Change<'_>) -> TokenStream {
    let Header { parameters, bounds, id } = header;
    let (own, name, change_type) = (&input.own, input.name(), change.ty());
    let steps: Vec<_> = input.sent().map(|field| Steps::new(input, field, change)).collect();
    let each = |part: fn(&Steps) -> &TokenStream| steps.iter().map(part).cloned().collect::<TokenStream>();
    let (entries, captures, restores) = (each(|s| &s.entry), each(|s| &s.capture), each(|s| &s.restore));
    let (applies, blends) = (each(|s| &s.apply), each(|s| &s.blend));
    let (saturation_checks, rounds) = (each(|s| &s.saturation), each(|s| &s.round));
    let restore = match input.variants.first().map(|fields| fields.skipped_defaults()) {
        Some(skipped) => quote!(__netblob::Ok(Self { #restores #skipped })),
        None => quote!(__netblob::unknown_tag(#name)),
    };
    let rate_checks = input.sent().filter_map(|field| rate_check(input, field));
    let (generic_checks, checks) = match input.is_generic() {
        true => (quote!(#(#rate_checks;)*), quote!()),
        false => (quote!(), quote!(#(const _: () = #rate_checks;)*)),
    };
    quote! {
        #checks

        #[automatically_derived]
        impl #parameters __netblob::Replicated for #own #bounds {
            const OBJECT_ID: __netblob::NetTypeId = __netblob::NetTypeId::from_bits(#id);
            const LAYOUT: &'static __netblob::Layout = &{
                #generic_checks
                __netblob::Layout::new(#name, const { &[#entries] })
            };
            type Change = #change_type;

            #[inline(always)]
            fn capture_fields(&self, __capture: &mut __netblob::Capture<'_>) -> __netblob::EncodeResult {
                #captures
                __netblob::Ok(())
            }

            #[inline(always)]
            fn restore_fields(__source: &mut __netblob::Source<'_>) -> __netblob::DecodeResult<Self> { #restore }

            #[inline(always)]
            fn apply_fields(
                &mut self,
                __source: &mut __netblob::Source<'_>,
                __report: __netblob::Report<'_, Self>,
            ) -> __netblob::DecodeResult<()> {
                #applies
                __netblob::Ok(())
            }

            #[inline]
            fn blend_fields(&mut self, __to: &Self, __t: __netblob::f32) { #blends }

            #[inline]
            fn check_saturation(&self, __check: &mut __netblob::SaturationCheck<'_>) { #saturation_checks }

            #[inline]
            fn round_fields(&mut self) { #rounds }
        }
    }
}

/// What one field adds to each item of `Replicated`.
struct Steps {
    entry: TokenStream,
    capture: TokenStream,
    restore: TokenStream,
    apply: TokenStream,
    blend: TokenStream,
    saturation: TokenStream,
    round: TokenStream,
}

impl Steps {
    fn new(input: &Input<'_>, field: &Field<'_>, change: &Change<'_>) -> Self {
        if field.is_flattened() { Self::flattened(field, change) } else { Self::single(input, field, change) }
    }

    fn flattened(field: &Field<'_>, change: &Change<'_>) -> Self {
        let Field { member, site, ty, .. } = field;
        let (nested, variant) = (quote!(<#ty as __netblob::Replicated>), change.variant(field));
        Self {
            entry: quote!(__netblob::Entry::flattened(#site, #nested::LAYOUT),),
            capture: quote!(#nested::capture_fields(&self.#member, __capture)?;),
            restore: quote!(#member: #nested::restore_fields(__source)?,),
            apply: quote! {
                #nested::apply_fields(&mut self.#member, __source, &mut |__change| __report(#variant(__change)))?;
            },
            blend: quote!(#nested::blend_fields(&mut self.#member, &__to.#member, __t);),
            saturation: quote!(#nested::check_saturation(&self.#member, __check);),
            round: quote!(#nested::round_fields(&mut self.#member);),
        }
    }

    fn single(input: &Input<'_>, field: &Field<'_>, change: &Change<'_>) -> Self {
        let Field { member, site, ty, .. } = field;
        let wire = wire(input, field);
        let hidden = match field.can_be_hidden() {
            true => quote!(__netblob::Some(<#ty as __netblob::Default>::default)),
            false => quote!(__netblob::None),
        };
        let notify = notify(field);
        let mut apply =
            propagate(&quote!(#wire::apply_wire_field(&mut self.#member, __source, #site, #hidden, #notify)));
        if field.attrs.notify.is_some() {
            let variant = change.variant(field);
            apply = quote!(if let __netblob::Some(__old) = #apply { __report(#variant { old: __old }); });
        }
        let blend = field.attrs.interpolate.then(|| {
            let has_own_codec = matches!(field.attrs.encoding, Encoding::With { .. });
            let encoding = encoding(input, field, &quote!(__netblob)).filter(|_| !has_own_codec);
            let encoding = encoding.unwrap_or_else(|| quote!(__netblob::Plain));
            quote!(<#ty as __netblob::Blend<#encoding>>::blend(&mut self.#member, &__to.#member, __t);)
        });
        let capture = propagate(&quote!(#wire::capture_wire_field(&self.#member, __capture, #site)));
        let restore = propagate(&quote!(#wire::restore_wire_field(__source, #site, #hidden)));
        let rules = rules(input, field);
        Self {
            entry: quote!(__netblob::Entry::field(#site, #wire::WIRE_KIND, #wire::describe_wire) #rules,),
            capture: quote!(#capture;),
            restore: quote!(#member: #restore,),
            apply: quote!(#apply;),
            blend: blend.unwrap_or_default(),
            saturation: quote!(__netblob::SaturationCheck::field(__check, #wire::saturates_wire(&self.#member));),
            round: quote!(#wire::round_wire(&mut self.#member);),
        }
    }
}

fn notify(field: &Field<'_>) -> TokenStream {
    match field.attrs.notify {
        None => quote!(__netblob::Notify::Never),
        Some(Notify::OnChange) => quote!(__netblob::Notify::OnChange),
        Some(Notify::Always) => quote!(__netblob::Notify::Always),
    }
}

/// The calls that add the field's condition, notify rule, interpolation and rate to its entry.
fn rules(input: &Input<'_>, field: &Field<'_>) -> TokenStream {
    let condition = field.attrs.condition.as_ref().map(|condition| {
        let variant = match &condition.value {
            Condition::OwnerOnly => quote!(OwnerOnly),
            Condition::SkipOwner => quote!(SkipOwner),
            Condition::InitialOnly => quote!(InitialOnly),
            Condition::InitialOrOwner => quote!(InitialOrOwner),
            Condition::Audience(audience) => {
                let audience = input.resolve(audience);
                quote!(Audience(#audience))
            }
        };
        quote!(.condition(__netblob::Condition::#variant))
    });
    let notify = field.attrs.notify.is_some().then(|| notify(field)).into_iter();
    let interpolate = field.attrs.interpolate.then(|| quote!(.interpolate()));
    let rate = rate(input, field).map(|(index, _)| quote!(.rate(#index)));
    quote!(#condition #(.notify(#notify))* #interpolate #rate)
}

/// The field that is this one's rate, and the index of its entry.
fn rate<'a>(input: &'a Input<'_>, field: &Field<'_>) -> Option<(usize, &'a Field<'a>)> {
    let name = &field.attrs.rate.as_ref()?.value.name;
    input.sent().enumerate().find(|(_, rate)| rate.name == *name && !rate.is_invalid())
}

fn rate_check(input: &Input<'_>, field: &Field<'_>) -> Option<TokenStream> {
    let (key, (_, rate)) = (&field.attrs.rate.as_ref()?.key, rate(input, field)?);
    let (value, rate) = (wire(input, field), wire(input, rate));
    Some(check(ends(key), &quote!(__netblob::rate_problem(#value::WIRE_KIND, #rate::WIRE_KIND))))
}
