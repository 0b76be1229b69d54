//! The derive macros of netblob. Depend on the `netblob` crate instead.
//!
//! Each derive is a pipeline: `attr` parses the keys into typed attributes, `ast` models the type, `check` finds
//! the mistakes that tokens show, and `expand` cannot fail. Mistakes that depend on types or
//! constants are found by the constants that the expansion declares.
#![forbid(unsafe_code)]

mod ast;
mod attr;
mod check;
mod expand;
mod groups;
mod tokens;

use proc_macro::TokenStream;
use syn::DeriveInput;

use crate::ast::{Derive, Input};
use crate::tokens::Errors;

/// Makes a struct or an enum serializable, as a message or as a field of another type.
///
/// `#[net(..)]` attributes choose each field's encoding, and how the message is delivered.
#[proc_macro_derive(NetBlob, attributes(net))]
pub fn derive_net_blob(input: TokenStream) -> TokenStream {
    derive(Derive::Blob, input)
}

/// Makes a struct an object whose fields are synchronized one by one.
///
/// `#[net(..)]` attributes choose each field's encoding, and who gets it. For `Player`, it also
/// declares the trait `PlayerSetters` and, if a field has `notify`, the enum `PlayerChange`.
#[proc_macro_derive(Replicated, attributes(net))]
pub fn derive_replicated(input: TokenStream) -> TokenStream {
    derive(Derive::Object, input)
}

/// Expands even after errors, so that a mistake causes no others where the type is used.
fn derive(derive: Derive, tokens: TokenStream) -> TokenStream {
    let item: DeriveInput = match syn::parse2(groups::make_visible(tokens.into())) {
        Ok(item) => item,
        Err(error) => return error.into_compile_error().into(),
    };
    let mut errors = Errors::default();
    let mut input = Input::new(derive, &item, &mut errors);
    check::check(&mut input, &mut errors);
    let mut output = expand::expand(&input);
    output.extend(errors.into_tokens());
    output.into()
}
