//! What stands between the attribute's brackets.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprArray, Ident, Lit, LitBool, LitInt, LitStr, Path, Token};

use crate::Mistakes;

const KNOWN: &str =
    "group, level, tags, cases, needs, timeout, non_blocking, runs, passes, min_pass_rate, max_tokens, max_cost, crate";

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) group: Option<String>,
    pub(crate) level: Option<u8>,
    pub(crate) tags: Vec<String>,
    pub(crate) cases: Option<Vec<Expr>>,
    pub(crate) needs: Vec<String>,
    pub(crate) timeout_ms: Option<u64>,
    pub(crate) non_blocking: bool,
    pub(crate) runs: Option<u32>,
    pub(crate) passes: Option<(u32, u32)>,
    pub(crate) min_pass_rate: Option<f64>,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) max_cost: Option<f64>,
    pub(crate) library: Option<Path>,
}

pub(crate) fn parse(tokens: TokenStream, mistakes: &mut Mistakes) -> Options {
    let mut options = Options::default();
    let mut seen: Vec<Ident> = Vec::new();
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    // Split by hand, so that a bad option does not hide the ones after it.
    for option in tokens.split(|token| is_punct(token, ',')).filter(|option| !option.is_empty()) {
        let (name, value) = match option {
            [TokenTree::Ident(name)] => (name, TokenStream::new()),
            [TokenTree::Ident(name), equals, value @ ..] if is_punct(equals, '=') => {
                (name, value.iter().cloned().collect())
            }
            _ => {
                mistakes.at(option.iter().cloned().collect::<TokenStream>(), "write an option as `name = value`");
                continue;
            }
        };
        if seen.contains(name) {
            mistakes.at(name, format!("`{name}` is given twice"));
        }
        seen.push(name.clone());
        mistakes.keep(options.set(name, value));
    }
    let given = |option: &str| seen.iter().find(|name| *name == option);
    if let (Some(_), Some(other)) = (given("passes"), given("runs").or(given("min_pass_rate"))) {
        mistakes.at(other, format!("`passes` already sets the attempts and how many must pass; remove `{other}`"));
    } else if let (Some(rate), None) = (given("min_pass_rate"), given("runs")) {
        mistakes.at(rate, "a pass rate needs a number of attempts, such as `runs = 10`");
    }
    options
}

impl Options {
    fn set(&mut self, name: &Ident, value: TokenStream) -> syn::Result<()> {
        let wants = |what: &str| {
            let message = format!("`{name}` is {what}");
            if value.is_empty() { Error::new(name.span(), message) } else { Error::new_spanned(&value, message) }
        };
        match name.to_string().as_str() {
            "group" => {
                self.group = Some(
                    string(&value)
                        .filter(|group| {
                            !group.is_empty() && group.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
                        })
                        .ok_or_else(|| wants("a name in quotes, of letters, digits, `-` and `_`"))?,
                );
            }
            "level" => {
                self.level = Some(
                    whole(&value)
                        .filter(|level| (1..=5).contains(level))
                        .ok_or_else(|| wants("a number from 1 to 5"))?,
                )
            }
            "tags" => {
                self.tags =
                    strings(&value).ok_or_else(|| wants("a name in quotes or a list of them, such as `[\"slow\"]`"))?
            }
            "cases" => {
                let rows = syn::parse2::<ExprArray>(value.clone()).ok().filter(|rows| !rows.elems.is_empty());
                let rows =
                    rows.ok_or_else(|| wants("a list of one or more rows, such as `[(1, true), (2, false)]`"))?;
                self.cases = Some(rows.elems.into_iter().collect());
            }
            "needs" => {
                self.needs = strings(&value)
                    .ok_or_else(|| wants("a name in quotes or a list of them, such as `[\"resume\", \"tool:bash\"]`"))?
            }
            "timeout" => {
                self.timeout_ms = Some(milliseconds(&value).ok_or_else(|| {
                    wants("a number of seconds above 0, or a time such as \"500ms\", \"30s\" or \"2m\"")
                })?)
            }
            "non_blocking" if value.is_empty() => self.non_blocking = true,
            "non_blocking" => {
                self.non_blocking = syn::parse2::<LitBool>(value.clone())
                    .map_err(|_| wants("written alone, or set to `true` or `false`"))?
                    .value
            }
            "runs" => {
                self.runs = Some(
                    whole(&value).filter(|runs| *runs > 0).ok_or_else(|| wants("a number of attempts, 1 or more"))?,
                )
            }
            "passes" => {
                self.passes = Some(
                    some_of(&value)
                        .ok_or_else(|| wants("like \"2 of 3\": at least 1, and no more than the attempts"))?,
                )
            }
            "min_pass_rate" => {
                self.min_pass_rate = Some(
                    number(&value)
                        .filter(|rate| *rate > 0.0 && *rate <= 1.0)
                        .ok_or_else(|| wants("a share above 0 and at most 1"))?,
                )
            }
            "max_tokens" => {
                self.max_tokens = Some(
                    whole(&value).filter(|tokens| *tokens > 0).ok_or_else(|| wants("a number of tokens above 0"))?,
                )
            }
            "max_cost" => {
                self.max_cost = Some(
                    number(&value).filter(|cost| *cost > 0.0).ok_or_else(|| wants("a number of US dollars above 0"))?,
                )
            }
            "crate" => {
                let path = syn::parse2::<LitStr>(value.clone())
                    .map_or_else(|_| syn::parse2(value.clone()), |quoted| quoted.parse());
                self.library = Some(path.map_err(|_| wants("the path to the veil-spec crate"))?);
            }
            _ => return Err(Error::new(name.span(), format!("unknown option `{name}`; the options are {KNOWN}"))),
        }
        Ok(())
    }
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn string(value: &TokenStream) -> Option<String> {
    Some(syn::parse2::<LitStr>(value.clone()).ok()?.value())
}

fn strings(value: &TokenStream) -> Option<Vec<String>> {
    let list = |input: syn::parse::ParseStream<'_>| {
        let items;
        syn::bracketed!(items in input);
        Punctuated::<LitStr, Token![,]>::parse_terminated(&items)
    };
    let names = string(value)
        .map(|name| vec![name])
        .or_else(|| Some(list.parse2(value.clone()).ok()?.iter().map(LitStr::value).collect()))?;
    names.iter().all(|name| !name.trim().is_empty()).then_some(names)
}

fn whole<T: std::str::FromStr<Err: std::fmt::Display>>(value: &TokenStream) -> Option<T> {
    syn::parse2::<LitInt>(value.clone()).ok().filter(|number| number.suffix().is_empty())?.base10_parse().ok()
}

fn number(value: &TokenStream) -> Option<f64> {
    match syn::parse2(value.clone()).ok()? {
        Lit::Float(number) if number.suffix().is_empty() => {
            number.base10_parse().ok().filter(|number: &f64| number.is_finite())
        }
        _ => whole(value),
    }
}

fn milliseconds(value: &TokenStream) -> Option<u64> {
    let with_unit = |time: String| {
        let mut units = [("ms", 1.0), ("s", 1e3), ("m", 6e4)].into_iter();
        units.find_map(|(unit, scale)| Some(time.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale))
    };
    let milliseconds = number(value).map(|seconds| seconds * 1e3).or_else(|| string(value).and_then(with_unit))?;
    (1.0..1e12).contains(&milliseconds).then_some(milliseconds as u64)
}

fn some_of(value: &TokenStream) -> Option<(u32, u32)> {
    let text = string(value)?;
    let (needed, attempts) = text.split_once(" of ")?;
    let needed = needed.trim().parse().ok()?;
    let attempts = attempts.trim().parse().ok()?;
    (1..=attempts).contains(&needed).then_some((needed, attempts))
}
