//! Keeps the arguments of a `macro_rules!` whole.
//!
//! An argument such as `1 + 2` reaches a derive in an invisible group, and the compiler ignores those groups in what a
//! derive gives back. `$n * 100` would become `1 + 2 * 100`.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::{Expr, Type};

/// Gives real delimiters to each invisible group that a neighbouring operator could split.
pub(crate) fn make_visible(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_one_of = |index: Option<usize>, marks: &str| matches!(index.and_then(|index| tokens.get(index)), Some(TokenTree::Punct(punct)) if marks.contains(punct.as_char()));
    let rewritten = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Group(group) => {
            let is_argument = is_one_of(index.checked_sub(1), "<,") && is_one_of(Some(index + 1), ">,");
            rewrite(group, is_argument).into()
        }
        other => other.clone(),
    });
    rewritten.collect()
}

fn rewrite(group: &Group, is_argument: bool) -> Group {
    let inner = make_visible(group.stream());
    let delimiter = match group.delimiter() {
        // A const generic argument cannot be in parentheses.
        Delimiter::None if is_operation(&inner) && is_argument => Delimiter::Brace,
        Delimiter::None if is_operation(&inner) || is_sum_of_bounds(&inner) => Delimiter::Parenthesis,
        unchanged => unchanged,
    };
    let mut rewritten = Group::new(delimiter, inner);
    // Delimiters that are the derive's own are never linted as unused.
    let is_added = delimiter != group.delimiter();
    rewritten.set_span(if is_added { Span::call_site().located_at(group.span()) } else { group.span() });
    rewritten
}

/// An assignment does not count: it is how a whole key, such as `bits = 4`, reads.
fn is_operation(tokens: &TokenStream) -> bool {
    matches!(
        syn::parse2(tokens.clone()),
        Ok(Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Closure(_))
    )
}

fn is_sum_of_bounds(tokens: &TokenStream) -> bool {
    matches!(syn::parse2(tokens.clone()), Ok(Type::TraitObject(object)) if object.bounds.len() > 1)
}
