//! The function under the attribute.

use proc_macro2::TokenStream;
use syn::{Expr, ItemFn, Meta, ReturnType};

use crate::Mistakes;

pub(crate) fn parse(item: TokenStream, mistakes: &mut Mistakes) -> Option<ItemFn> {
    let function: ItemFn = mistakes.keep(
        syn::parse2(item).map_err(|error| syn::Error::new(error.span(), "`#[veil_spec]` goes on an async function")),
    )?;
    let signature = &function.sig;
    if signature.asyncness.is_none() {
        mistakes.at(signature.fn_token, "a spec is an `async fn`");
    }
    if !signature.inputs.is_empty() {
        mistakes.at(&signature.inputs, "a spec takes no arguments");
    }
    if !signature.generics.params.is_empty() {
        mistakes.at(&signature.generics, "a spec cannot be generic");
    }
    if matches!(signature.output, ReturnType::Default) {
        mistakes.at(&signature.ident, "a spec returns `Outcome`: add `-> Outcome`, and end with `Ok(())`");
    }
    Some(function)
}

/// The lines of the doc comment. They are expressions, since one can be `include_str!(..)`.
pub(crate) fn doc_lines(function: &ItemFn) -> impl Iterator<Item = &Expr> {
    function.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
        _ => None,
    })
}
