//! The setters of `Tracked<Player>`, as the trait `PlayerSetters`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::bounds::Header;
use crate::ast::{Field, Input, WHOLE_ENUM};

pub(super) fn expand(input: &Input<'_>, Header { parameters, bounds, .. }: &Header) -> TokenStream {
    let (generated, own, visibility) = (super::generated(input), &input.own, &input.item.vis);
    let ident = format_ident!("{}Setters", input.name());
    let (_, arguments, _) = input.item.generics.split_for_impl();
    let doc = format!("Changes the fields of a `Tracked<{}>`, and marks them.", input.name());
    let methods = if input.is_enum() { of_enum(input, &generated) } else { of_struct(input, &generated) };
    quote! {
        #[doc = #doc]
        #[allow(dead_code, deprecated, non_snake_case, private_interfaces)]
        #visibility trait #ident #parameters: #generated::Marks<#own> #bounds { #methods }

        impl #parameters #ident #arguments for #generated::Tracked<#own> #bounds {}
    }
}

fn of_struct(input: &Input<'_>, generated: &TokenStream) -> TokenStream {
    // The next handle: the single fields so far, plus those of the flattened structs.
    let (mut singles, mut nested) = (0usize, TokenStream::new());
    let methods = input.fields().map(|field| {
        let Field { member, name, ty, source, .. } = field;
        let start = quote!(#singles #nested);
        if field.is_flattened() {
            nested.extend(quote!(+ <#ty as #generated::Replicated>::LAYOUT.field_count()));
        } else if !field.is_skipped() {
            singles += 1 + usize::from(field.has_exact_form());
        }
        let prefix = if source.ident.is_some() { "" } else { "field_" };
        methods(prefix, name, ty, &quote!(#generated::Marks::mark_handles(self, #start, #singles #nested).#member))
    });
    methods.collect()
}

fn of_enum(input: &Input<'_>, generated: &TokenStream) -> TokenStream {
    methods("", WHOLE_ENUM, &input.own, &quote!(*#generated::Marks::mark_handles(self, 0, 1)))
}

/// `marked` is the field, as a place that marks it when it is evaluated.
fn methods(prefix: &str, name: &str, ty: &TokenStream, marked: &TokenStream) -> TokenStream {
    let (set, lend) = (format_ident!("set_{prefix}{name}"), format_ident!("{prefix}{name}_mut"));
    let (set_doc, lend_doc) = (format!("Sets `{name}`, and marks it."), format!("Lends `{name}`, and marks it."));
    quote! {
        #[doc = #set_doc]
        #[inline]
        fn #set(&mut self, __value: #ty) { #marked = __value; }

        #[doc = #lend_doc]
        #[inline]
        fn #lend(&mut self) -> &mut #ty { &mut #marked }
    }
}
