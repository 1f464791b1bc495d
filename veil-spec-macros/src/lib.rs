//! The `#[veil_spec]` attribute. Use it through the `veil-spec` crate, which documents it.

mod expand;
mod function;
mod libtest;
mod options;
mod statements;

use proc_macro::TokenStream;

#[expect(missing_docs, reason = "documented where it is re-exported, so that its examples compile")]
#[proc_macro_attribute]
pub fn veil_spec(options: TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let mut mistakes = Mistakes::default();
    let options = options::parse(options.into(), &mut mistakes);
    let function = function::parse(item.clone(), &options, &mut mistakes);
    match function {
        Some(function) if mistakes.0.is_empty() => expand::spec(&options, function),
        // The item stays, so that its own mistakes show and nothing that names it fails as well.
        _ => {
            let errors = mistakes.0.iter().map(syn::Error::to_compile_error);
            quote::quote!(#(#errors)* #[allow(dead_code)] #item)
        }
    }
    .into()
}

/// Keeps an item only in a file under `tests/`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn only_under_tests(_: TokenStream, item: TokenStream) -> TokenStream {
    if libtest::is_under_tests() { item } else { TokenStream::new() }
}

/// Every mistake found, so that one compilation shows them all.
#[derive(Default)]
struct Mistakes(Vec<syn::Error>);

impl Mistakes {
    fn at(&mut self, tokens: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }
}
