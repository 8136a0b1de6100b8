//! The standard macros that a kernel may call.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Expr, ExprMatch, Ident, Lit, LitStr, Macro, Pat, Result, Token, parse_quote,
    parse_quote_spanned,
};

use super::expression::bare;
use super::{Part, Translator, line, split};
use crate::names::hidden;

impl Translator {
    pub fn macro_call(&mut self, call: &Macro) -> Part {
        const ADVICE: &str = "a kernel cannot see into this macro; write a function, or put the whole `#[device]` module in a macro";
        let name = match &Vec::from_iter(call.path.segments.iter().map(|own| &own.ident))[..] {
            [name] => *name,
            [root, name] if *root == "std" || *root == "core" => *name,
            _ => return self.refuse(&call.path, ADVICE),
        };
        let spelling = name.to_string();
        let part = match spelling.as_str() {
            "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq"
            | "debug_assert_ne" => self.assert(call, &spelling),
            "panic" => self.panic(call, "explicit panic"),
            "unreachable" => self.panic(call, "internal error: entered unreachable code"),
            "todo" => self.panic(call, "not yet implemented"),
            "unimplemented" => self.panic(call, "not implemented"),
            "print" | "println" | "eprint" | "eprintln" => self.print(call),
            "matches" => self.matches(call),
            "cfg" => Ok(self.constant(call)),
            "vec" | "format" => {
                return self.refuse(&call.path, "a device has no heap; use an array");
            }
            _ => return self.refuse(&call.path, ADVICE),
        };
        if call.path.segments.len() == 1 {
            self.tables
                .macros
                .entry(spelling)
                .or_insert_with(|| name.clone());
        }
        part.unwrap_or_else(|error| self.refuse(call, &error.to_string()))
    }

    fn assert(&mut self, call: &Macro, name: &str) -> Result<Part> {
        let (arguments, at) = (arguments(call)?, call.path.span());
        let (condition, default, rest): (Expr, _, _) =
            match (name.rsplit('_').next(), &arguments[..]) {
                (Some("eq"), [a, b, rest @ ..]) => (
                    parse_quote_spanned!(at=> (#a) == (#b)),
                    "assertion `left == right` failed".into(),
                    rest,
                ),
                (Some("ne"), [a, b, rest @ ..]) => (
                    parse_quote_spanned!(at=> (#a) != (#b)),
                    "assertion `left != right` failed".into(),
                    rest,
                ),
                (_, [condition, rest @ ..]) => (
                    condition.clone(),
                    format!("assertion failed: {}", condition.to_token_stream()),
                    rest,
                ),
                (_, []) => return crate::refuse(call, "an assertion needs a condition"),
            };
        let ((message, formatted), Part { id, copy }, line) =
            (message(rest, default), self.expr(&condition), line(at));
        let check = self.node(
            quote!(Assert(#id, #message, #line)),
            quote!((if !#copy { #formatted })),
        );
        if !name.starts_with("debug_") {
            return Ok(check);
        }
        let (is_on, id) = (
            self.constant(&quote!(::core::cfg!(debug_assertions))).id,
            check.id,
        );
        Ok(self.node(quote!(If(#is_on, #id, None)), check.copy))
    }

    fn panic(&mut self, call: &Macro, default: &str) -> Result<Part> {
        let ((message, formatted), line) = (
            message(&arguments(call)?, default.into()),
            line(call.path.span()),
        );
        Ok(self.node(
            quote!(Panic(#message, #line)),
            quote!((loop { #formatted })),
        ))
    }

    fn matches(&mut self, call: &Macro) -> Result<Part> {
        let choice: ExprMatch = call.parse_body_with(|input: ParseStream<'_>| {
            let (value, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = input
                .parse::<Option<Token![if]>>()?
                .map(|_| input.parse::<Expr>())
                .transpose()?;
            let (guard, _) = (guard.iter(), input.parse::<Option<Token![,]>>()?);
            Ok(parse_quote!(match (#value) { #pattern #(if #guard)* => true, _ => false }))
        })?;
        let (node, copy) = self.match_(&choice);
        Ok(self.node(node, quote!((#copy))))
    }

    /// A device logs the arguments, and the host then calls the macro with them.
    fn print(&mut self, call: &Macro) -> Result<Part> {
        let mut arguments = arguments(call)?;
        if let Some(format) = arguments.first().and_then(text) {
            let is_given = |name: &Ident| {
                arguments.iter().any(|own| matches!(own, Expr::Assign(own) if *name == own.left.to_token_stream().to_string()))
            };
            let captured =
                Vec::from_iter(captures(format).into_iter().filter(|name| !is_given(name)));
            if captured.iter().any(|name| name == "self") {
                return crate::refuse(call, "a kernel cannot print `{self}`; write `\"{}\", self`");
            }
            arguments.extend(captured.iter().map(|name| parse_quote!(#name = #name)));
        }
        let (mut values, mut names) = (Vec::new(), Vec::new());
        for argument in arguments.iter_mut().skip(1) {
            let value = match argument {
                Expr::Assign(named) => &mut *named.right,
                other => other,
            };
            if text(value).is_none() {
                let (name, Part { id, copy }) =
                    (format_ident!("__printed_{}", names.len()), self.expr(value));
                values.push(Part {
                    id,
                    copy: quote_spanned!(hidden(value.span())=> #copy.printed_in_a_kernel()),
                });
                *value = parse_quote!(#name);
                names.push(name);
            }
        }
        let nest = |all: Vec<TokenStream>| {
            all.iter()
                .rfold(quote!(()), |rest, first| quote!((#first, #rest)))
        };
        let ((ids, copies), slot, path) =
            (split(values), self.new_slot(call.path.span()), &call.path);
        let (copies, names) = (
            nest(copies),
            nest(names.iter().map(Ident::to_token_stream).collect()),
        );
        let fact = self.fact(quote!(__facts.printer(#slot, |#names| #path!(#(#arguments),*));));
        Ok(self.node(
            quote!(Print(#fact, #ids)),
            quote!(({ #slot.first(#copies); })),
        ))
    }
}

fn arguments(call: &Macro) -> Result<Vec<Expr>> {
    Ok(Vec::from_iter(call.parse_body_with(
        Punctuated::<Expr, Token![,]>::parse_terminated,
    )?))
}

fn text(expr: &Expr) -> Option<&LitStr> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text),
        _ => None,
    }
}

/// A panic's message, and its part of the copy. A device computes no argument, but they may decide types.
fn message(arguments: &[Expr], default: String) -> (String, TokenStream) {
    match arguments.first().and_then(text) {
        Some(format) if captures(format).iter().any(|name| name == "self") => {
            (format.value(), quote!())
        }
        Some(format) => (
            format.value(),
            quote!(::core::format_args!(#(#arguments),*);),
        ),
        None => (default, quote!()),
    }
}

/// The names in a format string's braces, as in `{x}` and `{:.digits$}`.
fn captures(format: &LitStr) -> Vec<Ident> {
    let (text, mut names) = (format.value().replace("{{", ""), Vec::new());
    for inside in text
        .split('{')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0))
    {
        let (value, options) = inside.split_once(':').unwrap_or((inside, ""));
        let is_in_name = |own: char| own.is_alphanumeric() || own == '_';
        let counts = options
            .rsplit('$')
            .skip(1)
            .filter_map(|before| before.rsplit(|own| !is_in_name(own)).next());
        for name in counts
            .map(|name| name.trim_start_matches('0'))
            .chain([value.trim()])
        {
            if name.starts_with(|own: char| is_in_name(own) && !own.is_numeric())
                && name.chars().all(is_in_name)
                && !names.iter().any(|own: &Ident| own == name)
            {
                names.push(Ident::new(name, format.span()));
            }
        }
    }
    names
}
