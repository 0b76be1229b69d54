//! `#[derive(NetBlob)]`.

use proc_macro2::TokenStream;
use quote::quote;

use super::bounds::Header;
use super::encoding::checked_channel;
use crate::ast::Input;
use crate::attr::{Delivery, Origin};

pub(super) fn expand(input: &Input<'_>, header: &Header) -> TokenStream {
    let Header { parameters, bounds, .. } = header;
    let (own, wire, route) = (&input.own, super::wire::expand(input, header, &quote!(__netblob::Wire)), route(input));
    quote! {
        #wire

        #[automatically_derived]
        impl #parameters __netblob::NetBlob for #own #bounds { #route }
    }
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
        attrs.after_objects.then(|| quote!(after_objects: true)),
    ];
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    (!fields.is_empty()).then(
        || quote!(const BLOB_ROUTE: __netblob::Route = __netblob::Route { #(#fields,)* ..__netblob::Route::DEFAULT };),
    )
}
