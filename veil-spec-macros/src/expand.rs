//! The code that registers a spec.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ItemFn;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::function::doc_lines;
use crate::options::Options;

pub(crate) fn spec(options: &Options, function: &ItemFn) -> TokenStream {
    let library = options.library.as_ref().map_or_else(|| quote!(::veil_spec), ToTokens::to_token_stream);
    let Options { group, level, needs, non_blocking, .. } = options;
    let ident = &function.sig.ident;
    let name = ident.unraw().to_string();
    let docs = doc_lines(function);
    let place = quote_spanned!(ident.span()=> (::core::file!(), ::core::line!(), ::core::column!()));
    // A wrong return type is then reported at the return type.
    let body = quote_spanned!(function.sig.output.span()=> || #library::__private::boxed(#ident()));
    let timeout_ms = optional(options.timeout_ms);
    let runs = optional(options.passes.map(|(_, attempts)| attempts).or(options.runs));
    let passes = optional(options.passes.map(|(needed, _)| needed));
    let min_pass_rate = optional(options.min_pass_rate);
    let max_tokens = optional(options.max_tokens);
    let max_cost = optional(options.max_cost);
    quote! {
        // A step without `.await`, or without `?`, is then an error.
        #[deny(unused_must_use)]
        #function

        #library::__private::inventory::submit! {
            #library::__private::Registration {
                group: #group,
                name: #name,
                level: #level,
                docs: &[#(#docs),*],
                needs: &[#(#needs),*],
                timeout_ms: #timeout_ms,
                non_blocking: #non_blocking,
                runs: #runs,
                passes: #passes,
                min_pass_rate: #min_pass_rate,
                max_tokens: #max_tokens,
                max_cost: #max_cost,
                module: ::core::module_path!(),
                package_folder: ::core::option_env!("CARGO_MANIFEST_DIR"),
                place: #place,
                body: #body,
            }
        }
    }
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}
