//! The macros that compile `.isel` files into a program. Internal to `isel`, which wraps and documents them.

mod files;
mod text;
mod tokens;

use isel_dsl::Input;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{ExprPath, LitStr, Token, braced};

use self::tokens::{Binding, Call};

mod keyword {
    syn::custom_keyword!(hooks);
}

/// `$crate "PATH", hooks { ... }`
#[proc_macro]
pub fn include_target(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input, |input| {
        let path: LitStr = input.parse()?;
        let mut bindings = Vec::new();
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            bindings = hook_bindings(input)?;
            input.parse::<Option<Token![,]>>()?;
        }
        let root = files::package_folder(&path.value(), path.span().unwrap().local_file());
        Ok((Input::file_in(root, path.value()), bindings, path.span()))
    })
}

/// `$crate hooks { ... } TEXT`
#[proc_macro]
pub fn target_in_place(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input, |input| {
        let bindings = if input.peek(keyword::hooks) { hook_bindings(input)? } else { Vec::new() };
        let span = input.span();
        let tokens: TokenStream = input.parse()?;
        let (first_line, text) = text::as_written(&tokens).unwrap_or_else(|| (1, tokens.to_string()));
        let file = span.unwrap().local_file();
        let folder =
            file.and_then(|file| Some(file.parent()?.to_owned())).unwrap_or_else(files::manifest_folder);
        Ok((Input::text(&span.unwrap().file(), first_line, text, folder), bindings, span))
    })
}

/// `arguments` reads what follows `$crate`, and gives the description, its hooks and the place for messages.
fn expand(
    input: proc_macro::TokenStream,
    arguments: impl FnOnce(ParseStream) -> syn::Result<(Input, Vec<Binding>, Span)>,
) -> proc_macro::TokenStream {
    let parser = |input: ParseStream| Ok((input.parse::<TokenTree>()?, arguments(input)?));
    match parser.parse(input) {
        Ok((isel, (input, bindings, span))) => {
            let bound: Vec<String> = bindings.iter().map(|binding| binding.name.to_string()).collect();
            let loaded = isel_dsl::compile(&input, Some(&bound));
            Call { isel, bindings, span }.expression(&loaded, &files::dependencies(&loaded.sources)).into()
        }
        Err(error) => error.into_compile_error().into(),
    }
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
