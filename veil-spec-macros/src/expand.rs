//! The code that registers a spec.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, ItemFn};

use crate::function::{doc_lines, take_ignore};
use crate::options::Options;
use crate::{libtest, statements};

pub(crate) fn spec(options: &Options, mut function: ItemFn) -> TokenStream {
    let library = options.library.as_ref().map_or_else(|| quote!(::veil_spec), ToTokens::to_token_stream);
    let ignored = take_ignore(&mut function);
    statements::mark(&mut function, &library);
    // A step without `.await`, or without `?`, is then an error.
    function.attrs.insert(0, syn::parse_quote!(#[deny(unused_must_use)]));
    let spec = Spec { options, function: &function, library: &library, ignored: ignored.as_deref() };
    let name = function.sig.ident.unraw().to_string();
    let Some(rows) = &options.cases else {
        let registration = spec.register(&name, None);
        let function_and_test = libtest::function_and_test(&function, &library, spec.ignored);
        return quote!(#function_and_test #registration);
    };
    let row_names: Vec<Ident> = (1..=rows.len()).map(|number| format_ident!("case_{number}")).collect();
    let registrations =
        rows.iter().zip(&row_names).map(|(row, row_name)| spec.register(&format!("{name}::{row_name}"), Some(row)));
    let tests = libtest::tests_of_rows(&function, &row_names, &library, spec.ignored);
    quote!(#function #tests #(#registrations)*)
}

struct Spec<'a> {
    options: &'a Options,
    function: &'a ItemFn,
    library: &'a TokenStream,
    ignored: Option<&'a str>,
}

impl Spec<'_> {
    fn register(&self, name: &str, row: Option<&Expr>) -> TokenStream {
        let Self { options, function, library, .. } = self;
        let Options { needs, tags, non_blocking, .. } = options;
        let group = optional(options.group.as_ref());
        let level = optional(options.level);
        let ignored = optional(self.ignored);
        let docs = doc_lines(function);
        let row_text = row.into_iter().map(|row| quote!(::core::concat!("Case: ", ::core::stringify!(#row))));
        let place = statements::place(row.map_or(function.sig.ident.span(), Spanned::span));
        let call = self.call(row);
        // A wrong return type is then reported at the return type.
        let body = quote_spanned!(function.sig.output.span()=> || #library::__private::boxed(#call));
        let timeout_ms = optional(options.timeout_ms);
        let runs = optional(options.passes.map(|(_, attempts)| attempts).or(options.runs));
        let passes = optional(options.passes.map(|(needed, _)| needed));
        let min_pass_rate = optional(options.min_pass_rate);
        let max_tokens = optional(options.max_tokens);
        let max_cost = optional(options.max_cost);
        quote! {
            #library::__private::inventory::submit! {
                #library::__private::Registration {
                    group: #group,
                    name: #name,
                    level: #level,
                    docs: &[#(#docs,)* #(#row_text)*],
                    needs: &[#(#needs),*],
                    tags: &[#(#tags),*],
                    ignored: #ignored,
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

    /// A row is the only argument, or a tuple of them all.
    fn call(&self, row: Option<&Expr>) -> TokenStream {
        let ident = &self.function.sig.ident;
        match (row, self.function.sig.inputs.len()) {
            (None, _) => quote!(#ident()),
            (Some(Expr::Tuple(tuple)), 2..) => {
                let arguments = &tuple.elems;
                quote!(#ident(#arguments))
            }
            (Some(row), count @ 2..) => {
                let names: Vec<_> = (0..count).map(|index| format_ident!("argument_{index}")).collect();
                quote!({ let (#(#names),*) = #row; #ident(#(#names),*) })
            }
            (Some(row), _) => quote!(#ident(#row)),
        }
    }
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}
