//! The macros that compile `.isel` files into a program. Internal to `isel`: use them from there.

mod tokens;

use std::env;
use std::path::{Path, PathBuf};

use isel_dsl::Input;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{ExprPath, LitStr, Token, braced};

use self::tokens::Binding;

mod keyword {
    syn::custom_keyword!(hooks);
}

/// Compiles a `.isel` file while the crate builds, and gives its `isel::Target`.
///
/// The path is relative to the folder of the crate's `Cargo.toml`. A mistake in the file fails the build, and a
/// change to it or to a file that it includes rebuilds the crate. Each evaluation decodes the tables, so keep the
/// result.
///
/// ```text
/// let plain = isel::include_target!("targets/toy.isel");
/// let tuned = isel::include_target!("targets/tuned.isel", hooks { is_cheap = costs::is_cheap });
/// ```
///
/// `hooks` binds each `hook` that the file declares to a function of exactly that signature.
#[proc_macro]
pub fn include_target(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input, |input: ParseStream| {
        let path: LitStr = input.parse()?;
        let mut bindings = Vec::new();
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            bindings = hook_bindings(input)?;
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(compile(&Input::file_in(manifest_folder(), path.value()), &bindings, path.span()))
    })
}

/// As [`include_target!`], with the text of the main file in place.
///
/// An `include` is relative to the Rust file. Bindings of hooks, if any, come first.
///
/// ```text
/// let tuned = isel::target! {
///     hooks { is_cheap = costs::is_cheap }
///
///     language 1;
///     include "toy.isel";
///     hook is_cheap(factor: i64) -> bool;
/// };
/// ```
#[proc_macro]
pub fn target(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input, |input: ParseStream| {
        let bindings = if input.peek(keyword::hooks) { hook_bindings(input)? } else { Vec::new() };
        let span = input.span();
        let tokens: TokenStream = input.parse()?;
        let call = proc_macro::Span::call_site();
        let (first_line, text) = written_text(call, &tokens).unwrap_or_else(|| (1, tokens.to_string()));
        let folder = call.local_file().and_then(|file| file.parent().map(Path::to_owned));
        let input = Input::text(&call.file(), first_line, text, folder.unwrap_or_else(manifest_folder));
        Ok(compile(&input, &bindings, span))
    })
}

fn expand(
    input: proc_macro::TokenStream,
    parser: impl Parser<Output = TokenStream>,
) -> proc_macro::TokenStream {
    parser.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn compile(input: &Input, bindings: &[Binding], span: Span) -> TokenStream {
    let bound: Vec<String> = bindings.iter().map(|binding| binding.name.to_string()).collect();
    tokens::expression(&isel_dsl::compile(input, Some(&bound)), bindings, span)
}

fn manifest_folder() -> PathBuf {
    env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into()
}

/// `hooks { name = path, ... }`
fn hook_bindings(input: ParseStream) -> syn::Result<Vec<Binding>> {
    input.parse::<keyword::hooks>()?;
    let content;
    braced!(content in input);
    let binding = |input: ParseStream| {
        let (name, _, function): (Ident, Token![=], ExprPath) =
            (input.parse()?, input.parse()?, input.parse()?);
        Ok(Binding { name, function: function.into_token_stream() })
    };
    let bindings: Vec<Binding> = content.parse_terminated(binding, Token![,])?.into_iter().collect();
    for (position, Binding { name, .. }) in bindings.iter().enumerate() {
        if bindings[..position].iter().any(|earlier| earlier.name == *name) {
            return Err(syn::Error::new(name.span(), format!("the hook `{name}` is bound twice")));
        }
    }
    Ok(bindings)
}

/// The text of `tokens` with its spacing and comments, and its first line. There is none if another macro made them.
fn written_text(call: proc_macro::Span, tokens: &TokenStream) -> Option<(u32, String)> {
    let whole = call.source_text()?;
    let first = tokens.clone().into_iter().next()?.span().unwrap();
    let lines_before = first.line().checked_sub(call.line())?;
    let line_start: usize = whole.split_inclusive('\n').take(lines_before).map(str::len).sum();
    let column = first.column().checked_sub(if lines_before == 0 { call.column() } else { 1 })?;
    let start = line_start + whole.get(line_start..)?.char_indices().nth(column)?.0;
    let text = whole.get(start..whole.len() - 1)?;
    let is_same = text.parse().is_ok_and(|written| spelling(written) == spelling(tokens.clone()));
    is_same.then(|| (first.line() as u32, format!("{}{text}", " ".repeat(first.column() - 1))))
}

/// The tokens without their spacing or their doc comments, which the compiler spells in more than one way.
fn spelling(tokens: TokenStream) -> String {
    let spell = |token: TokenTree| match token {
        TokenTree::Group(group) => {
            let inner = spelling(group.stream());
            if inner.starts_with("doc=") { String::new() } else { format!("({inner})") }
        }
        leaf => leaf.to_string(),
    };
    tokens.into_iter().map(spell).collect()
}
