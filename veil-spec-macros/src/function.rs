//! The function under the attribute.

use proc_macro2::TokenStream;
use syn::{Attribute, Expr, ExprLit, ItemFn, Lit, Meta, ReturnType};

use crate::Mistakes;
use crate::options::Options;

/// Attributes that make a test of their own.
const TEST_MAKERS: [&str; 6] = ["test", "bench", "rstest", "test_case", "test_matrix", "veil_spec"];

pub(crate) fn parse(item: TokenStream, options: &Options, mistakes: &mut Mistakes) -> Option<ItemFn> {
    let function: ItemFn = mistakes.keep(
        syn::parse2(item).map_err(|error| syn::Error::new(error.span(), "`#[veil_spec]` goes on an async function")),
    )?;
    let signature = &function.sig;
    if signature.asyncness.is_none() {
        mistakes.at(signature.fn_token, "a spec is an `async fn`");
    }
    check_arguments(&function, options, mistakes);
    function.attrs.iter().for_each(|attribute| check_attribute(attribute, mistakes));
    if !signature.generics.params.is_empty() {
        mistakes.at(&signature.generics, "a spec cannot be generic");
    }
    if matches!(signature.output, ReturnType::Default) {
        mistakes.at(&signature.ident, "a spec returns `Outcome`: add `-> Outcome`, and end with `Ok(())`");
    }
    Some(function)
}

fn check_arguments(function: &ItemFn, options: &Options, mistakes: &mut Mistakes) {
    let inputs = &function.sig.inputs;
    match (&options.cases, inputs.len()) {
        (None, 0) | (Some(_), 1) => {}
        (None, _) => mistakes.at(inputs, "a spec takes no arguments, unless `cases = [..]` gives them"),
        (Some(_), 0) => mistakes.at(&function.sig.ident, "a spec with `cases` takes each row as its arguments"),
        (Some(rows), count) => {
            for row in rows.iter().filter(|row| matches!(row, Expr::Tuple(tuple) if tuple.elems.len() != count)) {
                mistakes.at(row, format!("the spec takes {count} arguments, so each row has {count} values"));
            }
        }
    }
}

fn check_attribute(attribute: &Attribute, mistakes: &mut Mistakes) {
    let Some(name) = attribute.path().segments.last().map(|segment| segment.ident.to_string()) else { return };
    if name == "should_panic" {
        mistakes.at(attribute, "a spec cannot be `should_panic`; expect the failure, or list it in [known_failures]");
    } else if TEST_MAKERS.contains(&name.as_str()) {
        mistakes.at(attribute, "`#[veil_spec]` already makes this a test; remove this attribute");
    } else if name == "ignore" && ignore_reason(attribute).is_none() {
        mistakes.at(attribute, "write `#[ignore]` or `#[ignore = \"the reason\"]`");
    }
}

/// Removes `#[ignore]` from the function, and gives its reason.
pub(crate) fn take_ignore(function: &mut ItemFn) -> Option<String> {
    let found: Vec<_> = function.attrs.extract_if(.., |attribute| attribute.path().is_ident("ignore")).collect();
    found.iter().find_map(ignore_reason)
}

fn ignore_reason(attribute: &Attribute) -> Option<String> {
    match &attribute.meta {
        Meta::Path(_) => Some("it is marked `#[ignore]`".to_owned()),
        Meta::NameValue(pair) => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(reason), .. }) => Some(reason.value()),
            _ => None,
        },
        Meta::List(_) => None,
    }
}

/// The lines of the doc comment. They are expressions, since one can be `include_str!(..)`.
pub(crate) fn doc_lines(function: &ItemFn) -> impl Iterator<Item = &Expr> {
    function.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
        _ => None,
    })
}
