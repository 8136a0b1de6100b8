//! Rewriting and searching tokens, also within the calls of macros.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr;

/// Has `rewrite` replace the tokens of each group, innermost first, and then all.
pub fn rewrite_groups(
    tokens: TokenStream,
    rewrite: &mut dyn FnMut(Vec<TokenTree>) -> TokenStream,
) -> TokenStream {
    let inner = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => regroup(
            &group,
            group.delimiter(),
            rewrite_groups(group.stream(), rewrite),
        ),
        other => other,
    });
    let inner = inner.collect();
    rewrite(inner)
}

pub fn regroup(old: &Group, delimiter: Delimiter, tokens: TokenStream) -> TokenTree {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(old.span());
    group.into()
}

pub fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

/// Whether the tokens begin with `::`.
pub fn continues_path(rest: &[TokenTree]) -> bool {
    is_punct(rest.first(), ':') && is_punct(rest.get(1), ':')
}

/// Whether `test` holds for any identifier and the tokens that follow it.
pub fn any_ident(
    tokens: &impl ToTokens,
    test: &mut dyn FnMut(&Ident, &[TokenTree]) -> bool,
) -> bool {
    let tokens = Vec::from_iter(tokens.to_token_stream());
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Ident(name) => test(name, &tokens[index + 1..]),
        TokenTree::Group(group) => any_ident(&group.stream(), test),
        _ => false,
    })
}

pub fn mentions(tokens: &impl ToTokens, word: &str) -> bool {
    any_ident(tokens, &mut |name, _| name == word)
}

/// A `macro_rules!` puts an `$x:expr` in invisible brackets, which rustc ignores once they have passed
/// through a macro. So `x * $c` would become `x * 8 - 1`. This makes them parentheses.
pub fn keep_precedence(tokens: TokenStream) -> TokenStream {
    rewrite_groups(tokens, &mut |tokens| {
        let visible = tokens.iter().enumerate().map(|(index, token)| match token {
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::None
                    && binds_weakly(group, tokens.get(index + 1)) =>
            {
                regroup(group, Delimiter::Parenthesis, group.stream()).into()
            }
            // `syn` finds no label in such brackets.
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::None
                    && syn::parse2::<syn::Lifetime>(group.stream()).is_ok() =>
            {
                group.stream()
            }
            other => other.to_token_stream(),
        });
        visible.collect()
    })
}

fn binds_weakly(group: &Group, next: Option<&TokenTree>) -> bool {
    match syn::parse2(group.stream()) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Closure(_) | Expr::Range(_)) => true,
        // These may be a type or the bound of a pattern, so they get parentheses only before a suffix.
        Ok(Expr::Unary(_) | Expr::Reference(_)) => match next {
            Some(TokenTree::Punct(next)) => {
                ".?".contains(next.as_char()) && next.spacing() == Spacing::Alone
            }
            Some(TokenTree::Group(next)) => next.delimiter() != Delimiter::Brace,
            _ => false,
        },
        _ => false,
    }
}
