//! `#[derive(Replicated)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::bounds::Header;
use super::change::Change;
use super::encoding::{blend_encoding, check, predicted_trait, wire};
use super::propagate;
use super::wire::{binding, other_binding, pattern};
use crate::ast::{Field, Input, WHOLE_ENUM};
use crate::attr::{Condition, Notify, Spanned};
use crate::tokens::ends;

pub(super) fn expand(input: &Input<'_>, header: &Header, change: &Change<'_>) -> TokenStream {
    let Header { parameters, bounds, id } = header;
    let (own, name, change_type) = (&input.own, input.name(), change.ty());
    let (steps, codec) = match input.is_enum() {
        true => (vec![Steps::whole_enum(input, change)], super::wire::expand(input, header, &as_object())),
        false => (input.sent().map(|field| Steps::new(input, field, change)).collect(), TokenStream::new()),
    };
    let each = |part: fn(&Steps) -> &TokenStream| steps.iter().map(part).cloned().collect::<TokenStream>();
    let (entries, captures, restores) = (each(|s| &s.entry), each(|s| &s.capture), each(|s| &s.restore));
    let (applies, blends) = (each(|s| &s.apply), each(|s| &s.blend));
    let (saturation_checks, rounds) = (each(|s| &s.saturation), each(|s| &s.round));
    let restore = match input.variants.first().map(|fields| fields.skipped_defaults()) {
        _ if input.is_enum() => restores,
        Some(skipped) => quote!(__netblob::Ok(Self { #restores #skipped })),
        None => quote!(__netblob::unknown_tag(#name)),
    };
    let markers = markers(input, header);
    let rate_checks = input.sent().filter_map(|field| rate_check(input, field));
    let (generic_checks, checks) = match input.is_generic() {
        true => (quote!(#(#rate_checks;)*), quote!()),
        false => (quote!(), quote!(#(const _: () = #rate_checks;)*)),
    };
    quote! {
        #checks
        #codec
        #markers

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

fn as_object() -> TokenStream {
    quote!(__netblob::Wire<__netblob::AsObject>)
}

/// Tells `field!` which fields of a struct are skipped, and which are flattened.
fn markers(input: &Input<'_>, Header { parameters, bounds, .. }: &Header) -> TokenStream {
    let own = &input.own;
    let marker = |field: &Field<'_>| {
        let role = match (field.is_skipped(), field.is_flattened()) {
            (true, _) => quote!(Skips),
            (_, true) => quote!(Flattens),
            _ => return None,
        };
        let name = &field.name;
        Some(
            quote!(impl #parameters __netblob::field_path::#role<{ __netblob::field_path::key(#name) }> for #own #bounds {}),
        )
    };
    input.fields().filter(|_| !input.is_enum()).filter_map(marker).collect()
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

    /// An enum is the one field of its object.
    fn whole_enum(input: &Input<'_>, change: &Change<'_>) -> Self {
        let (as_object, site, notify) =
            (as_object(), format!("{}.{WHOLE_ENUM}", input.name()), notify(&input.attrs.notify));
        let wire = quote!(<Self as #as_object>);
        let blend = blend_variants(input);
        let interpolate = blend.is_some().then(|| quote!(.interpolate()));
        let mut apply = quote!(#wire::apply_wire_field(self, __source, #site, __netblob::None, #notify)?);
        if input.attrs.notify.is_some() {
            let variant = change.variant(None);
            apply = quote!(if let __netblob::Some(__old) = #apply { __report(#variant { old: __old }); });
        }
        Self {
            entry: quote!(__netblob::Entry::at(#wire::WIRE_ENTRY, #site).notify(#notify) #interpolate),
            capture: quote!(#wire::capture_wire_field(self, __capture, #site)?;),
            restore: quote!(#wire::restore_wire_field(__source, #site, __netblob::None)),
            apply: quote!(#apply;),
            blend: blend.unwrap_or_default(),
            saturation: quote!(__netblob::SaturationCheck::field(__check, #wire::saturates_wire(self));),
            round: quote!(#wire::round_wire(self);),
        }
    }

    fn flattened(field: &Field<'_>, change: &Change<'_>) -> Self {
        let Field { member, site, ty, .. } = field;
        let (nested, variant) = (quote!(<#ty as __netblob::Replicated>), change.variant(Some(field)));
        // The argument has the spans of the field's type, so that a wrong type gives no second error there.
        let (first, last) = ends(ty);
        let (lend, report) = (quote_spanned!(first=> &mut), quote_spanned!(last=> __report_nested));
        Self {
            entry: quote!(__netblob::Entry::flattened(#site, #nested::LAYOUT),),
            capture: quote!(#nested::capture_fields(&self.#member, __capture)?;),
            restore: quote!(#member: #nested::restore_fields(__source)?,),
            apply: quote! {
                let mut #report = |__change| __report(#variant(__change));
                #nested::apply_fields(&mut self.#member, __source, #lend #report)?;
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
        let predicted = field.has_exact_form().then(|| predicted_trait(input, field, &quote!(__netblob)));
        let forms = predicted.as_ref().map_or_else(|| wire.clone(), |predicted| quote!(<#ty as #predicted>));
        let notify = notify(&field.attrs.notify);
        let mut apply =
            propagate(&quote!(#forms::apply_wire_field(&mut self.#member, __source, #site, #hidden, #notify)));
        if field.attrs.notify.is_some() {
            let variant = change.variant(Some(field));
            apply = quote!(if let __netblob::Some(__old) = #apply { __report(#variant { old: __old }); });
        }
        let blend = field.attrs.interpolate.then(|| {
            let encoding = blend_encoding(input, field, &quote!(__netblob));
            quote!(<#ty as __netblob::Blend<#encoding>>::blend(&mut self.#member, &__to.#member, __t);)
        });
        let capture = propagate(&quote!(#forms::capture_wire_field(&self.#member, __capture, #site)));
        let restore = propagate(&quote!(#forms::restore_wire_field(__source, #site, #hidden)));
        let rules = rules(input, field);
        let (exact_site, condition) = (format!("{site} (exact)"), condition(input, field));
        let exact_entry = predicted.as_ref().map(|_| quote!(#forms::EXACT_ENTRY.at(#exact_site) #condition,));
        let exact_saturation = predicted.as_ref().map(|_| quote!(__netblob::SaturationCheck::field(__check, false);));
        Self {
            entry: quote!(__netblob::Entry::at(#wire::WIRE_ENTRY, #site) #rules, #exact_entry),
            capture: quote!(#capture;),
            restore: quote!(#member: #restore,),
            apply: quote!(#apply;),
            blend: blend.unwrap_or_default(),
            saturation: quote! {
                __netblob::SaturationCheck::field(__check, #wire::saturates_wire(&self.#member));
                #exact_saturation
            },
            round: quote!(#wire::round_wire(&mut self.#member);),
        }
    }
}

/// Blends the `interpolate` fields of an enum, if it has any, between two values of one variant.
fn blend_variants(input: &Input<'_>) -> Option<TokenStream> {
    input.sent().find(|field| field.attrs.interpolate)?;
    let variants = input.variants.iter().filter(|variant| variant.sent().any(|field| field.attrs.interpolate));
    let arms = variants.map(|variant| {
        let blends = variant.sent().filter(|field| field.attrs.interpolate).map(|field| {
            let (ty, encoding) = (&field.ty, blend_encoding(input, field, &quote!(__netblob)));
            let (from, to) = (binding(field), other_binding(field));
            quote!(<#ty as __netblob::Blend<#encoding>>::blend(#from, #to, __t);)
        });
        let (from, to) = (pattern(variant, binding), pattern(variant, other_binding));
        quote!((#from, #to) => { #(#blends)* })
    });
    Some(quote!(match (self, __to) { #(#arms)* #[allow(unreachable_patterns)] _ => {} }))
}

fn notify(notify: &Option<Spanned<Notify>>) -> TokenStream {
    match notify.as_ref().map(|notify| notify.value) {
        None => quote!(__netblob::Notify::Never),
        Some(Notify::OnChange) => quote!(__netblob::Notify::OnChange),
        Some(Notify::Always) => quote!(__netblob::Notify::Always),
    }
}

/// The call that adds the field's condition to an entry.
fn condition(input: &Input<'_>, field: &Field<'_>) -> Option<TokenStream> {
    field.attrs.condition.as_ref().map(|condition| {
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
    })
}

/// The calls that add the field's other keys to its entry.
fn rules(input: &Input<'_>, field: &Field<'_>) -> TokenStream {
    let condition = condition(input, field);
    let once = field.attrs.once.is_some().then(|| quote!(.once()));
    let notify = field.attrs.notify.is_some().then(|| notify(&field.attrs.notify)).into_iter();
    let interpolate = field.attrs.interpolate.then(|| quote!(.interpolate()));
    let rate = rate(input, field).map(|(index, _)| quote!(.rate(#index)));
    quote!(#condition #(.notify(#notify))* #interpolate #once #rate)
}

/// The field that is this one's rate, and the index of its entry.
fn rate<'a>(input: &'a Input<'_>, field: &Field<'_>) -> Option<(usize, &'a Field<'a>)> {
    let name = &field.attrs.rate.as_ref()?.value.name;
    let rate = input.sent().find(|rate| rate.name == *name && !rate.is_invalid())?;
    let before = input.sent().take_while(|other| other.serial != rate.serial);
    Some((before.map(|other| 1 + usize::from(other.has_exact_form())).sum(), rate))
}

fn rate_check(input: &Input<'_>, field: &Field<'_>) -> Option<TokenStream> {
    let (key, (_, rate)) = (&field.attrs.rate.as_ref()?.key, rate(input, field)?);
    let (value, rate) = (wire(input, field), wire(input, rate));
    Some(check(ends(key), &quote!(__netblob::rate_problem(#value::WIRE_KIND, #rate::WIRE_KIND))))
}
