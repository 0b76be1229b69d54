//! The generated code. It is thin: each field is one call into `netblob-core`.
//!
//! It sits in an anonymous constant and names everything through `__netblob`, so nothing in the
//! user's scope changes its meaning.

mod blob;
mod bounds;
mod change;
mod encoding;
mod object;
mod setters;

use proc_macro2::TokenStream;
use quote::quote;

use crate::ast::{Derive, Input};

pub(crate) fn expand(input: &Input<'_>) -> TokenStream {
    let generated = generated(input);
    let header = bounds::Header::new(input);
    let declarations = encoding::declarations(input);
    let numbers = encoding::type_checks(input);
    let (inside, beside) = match input.derive {
        Derive::Blob => (blob::expand(input, &header), TokenStream::new()),
        Derive::Object => {
            let change = change::Change::new(input);
            let (declaration, impls) = (change.declaration(), change.impls());
            let object = object::expand(input, &header, &change);
            let setters = setters::expand(input, &header);
            (quote!(#object #impls), quote!(#declaration #setters))
        }
    };
    quote! {
        #beside
        #[allow(deprecated, trivial_numeric_casts, unused_qualifications, clippy::needless_update)]
        const _: () = {
            use #generated as __netblob;
            #declarations
            #numbers
            #inside
        };
    }
}

/// `result?` for a function with the same error type. The compiler checks this much faster.
fn propagate(result: &TokenStream) -> TokenStream {
    quote! {
        match #result {
            __netblob::Ok(__value) => __value,
            __netblob::Err(__error) => return __netblob::Err(__error),
        }
    }
}

/// The path of the module that holds all that generated code names.
fn generated(input: &Input<'_>) -> TokenStream {
    match &input.attrs.krate {
        Some(path) => quote!(#path::__generated),
        None => quote!(::netblob::__generated),
    }
}
