//! The `#[test]` functions of a spec. The compiler drops them from all but an ordinary test binary,
//! so a runner never meets a spec twice.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, ItemFn, ReturnType};

const OUTSIDE_TESTS: &str =
    "a spec outside tests/ has no target of its own: a runner runs it, or `--ignored` does, on the default target";

/// Cargo sets this variable only while it compiles what is under `tests/` or `benches/`.
pub(crate) fn is_under_tests() -> bool {
    std::env::var_os("CARGO_TARGET_TMPDIR").is_some()
}

/// The test must have the function's name, for an editor to run it, and other specs must still be able to call
/// that name. So the test returns a value that can also be awaited. Where the compiler drops the test, as with
/// `harness = false`, the name falls to a glob import of the function itself.
pub(crate) fn function_and_test(function: &ItemFn, library: &TokenStream, ignored: Option<&str>) -> TokenStream {
    let ident = &function.sig.ident;
    let visibility = &function.vis;
    let name = ident.to_string();
    let hidden = format_ident!("__spec_{}", ident.unraw());
    let mut renamed = ItemFn { vis: syn::parse_quote!(pub), ..function.clone() };
    renamed.sig.ident = hidden.clone();
    let ReturnType::Type(_, output) = &function.sig.output else { return quote!(#function) };
    let attributes = test_attributes(ignored);
    let build = quote!(#library::__build!());
    quote! {
        #[cfg(not(test))]
        #function

        #[cfg(test)]
        #[doc(hidden)]
        #renamed

        #[cfg(test)]
        mod #hidden {
            pub use super::#hidden as #ident;
        }

        #[cfg(test)]
        #visibility use self::#hidden::*;

        #attributes
        #[doc(hidden)]
        #visibility fn #ident() -> #library::__private::Test<impl ::core::future::Future<Output = #output>> {
            #library::__private::Test::new(#build, #name, #hidden())
        }
    }
}

/// A module with the function's name, and in it a test for each row.
pub(crate) fn tests_of_rows(
    function: &ItemFn,
    rows: &[Ident],
    library: &TokenStream,
    ignored: Option<&str>,
) -> TokenStream {
    let ident = &function.sig.ident;
    let hidden = format_ident!("__spec_{}", ident.unraw());
    let names = rows.iter().map(|row| format!("{ident}::{row}"));
    let attributes = test_attributes(ignored);
    quote! {
        // The path to the library may mean nothing inside the module.
        #[cfg(test)]
        fn #hidden(name: &'static str) -> #library::__private::Test<()> {
            #library::__private::Test::new(#library::__build!(), name, ())
        }

        #[cfg(test)]
        mod #ident {
            #(
                #attributes
                fn #rows() -> impl ::std::process::Termination {
                    super::#hidden(#names)
                }
            )*
        }
    }
}

fn test_attributes(ignored: Option<&str>) -> TokenStream {
    let reason = ignored.or((!is_under_tests()).then_some(OUTSIDE_TESTS)).into_iter();
    quote!(#[::core::prelude::v1::test] #(#[ignore = #reason])*)
}
