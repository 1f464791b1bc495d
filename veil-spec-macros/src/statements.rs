//! Has each statement of a spec say that it was reached. An async helper cannot see its caller, so this is how
//! a failure inside one comes to name the spec's own line.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ItemFn, Stmt};

pub(crate) fn mark(function: &mut ItemFn, library: &TokenStream) {
    let first_line = line(function.sig.ident.span());
    let last_line = line(function.block.brace_token.span.close());
    Marker { library, lines: quote!(#first_line..=#last_line) }.block(&mut function.block);
}

pub(crate) fn place(span: Span) -> TokenStream {
    quote_spanned!(span=> (::core::file!(), ::core::line!(), ::core::column!()))
}

fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

struct Marker<'a> {
    library: &'a TokenStream,
    /// Those of the whole function.
    lines: TokenStream,
}

impl Marker<'_> {
    fn block(&self, block: &mut Block) {
        let Self { library, lines } = self;
        for mut statement in std::mem::take(&mut block.stmts) {
            let first_token = statement.to_token_stream().into_iter().next();
            if let Some(token) = first_token.filter(|_| !matches!(statement, Stmt::Item(_))) {
                let place = place(token.span());
                block.stmts.push(syn::parse_quote!(#library::__private::reached(#place, #lines);));
            }
            if let Stmt::Expr(expression, _) = &mut statement {
                self.branches(expression);
            }
            block.stmts.push(statement);
        }
    }

    /// Closures and async blocks are left alone, since they may run at any time.
    fn branches(&self, expression: &mut Expr) {
        match expression {
            Expr::Block(inner) => self.block(&mut inner.block),
            Expr::ForLoop(inner) => self.block(&mut inner.body),
            Expr::Loop(inner) => self.block(&mut inner.body),
            Expr::While(inner) => self.block(&mut inner.body),
            Expr::Match(inner) => inner.arms.iter_mut().for_each(|arm| self.branches(&mut arm.body)),
            Expr::If(inner) => {
                self.block(&mut inner.then_branch);
                inner.else_branch.iter_mut().for_each(|(_, otherwise)| self.branches(otherwise));
            }
            _ => {}
        }
    }
}
