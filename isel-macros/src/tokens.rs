//! The Rust expression that a macro expands to.

use dag_core::Target;
use dag_core::expr::Hook;
use isel_dsl::{Diagnostic, Loaded, Sources};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};

/// `name = function`, as the macro was given it.
pub struct Binding {
    pub name: Ident,
    pub function: TokenStream,
}

/// An `isel::Target` with its warnings, or the errors. rustc reports both at `span`.
pub fn expression(loaded: &Loaded, bindings: &[Binding], span: Span) -> TokenStream {
    // Cargo rebuilds the crate when a file that it includes changes.
    let paths = loaded.sources.files().iter().filter_map(|file| file.path.as_ref()?.to_str());
    let value = match &loaded.target {
        Some(target) => {
            let mut value = warnings(&loaded.diagnostics, &loaded.sources, span);
            value.extend(construction(target, bindings));
            value
        }
        None => errors(&loaded.diagnostics, &loaded.sources, span),
    };
    quote!({
        #(const _: &[u8] = ::core::include_bytes!(#paths);)*
        #value
    })
}

fn construction(target: &Target, bindings: &[Binding]) -> TokenStream {
    let hooks = &target.description.hooks;
    let declares = |binding: &&Binding| hooks.iter().any(|hook| binding.name == hook.name);
    if let Some(Binding { name, .. }) = bindings.iter().find(|binding| !declares(binding)) {
        let message = format!("`{}` declares no hook named `{name}`", target.description.name);
        return quote_spanned!(name.span()=> ::core::compile_error!(#message));
    }
    let bytes = Literal::byte_string(&target.to_bytes());
    let adapters = hooks
        .iter()
        .filter_map(|hook| Some(adapter(hook, bindings.iter().find(|binding| binding.name == hook.name)?)));
    quote!(::isel::__private::target(#bytes, &[#(#adapters),*]))
}

/// Calls the function through a pointer of the declared type, so that any other signature fails the build.
fn adapter(hook: &Hook, Binding { function, .. }: &Binding) -> TokenStream {
    let [pointer, arguments] = ["function", "arguments"].map(|name| Ident::new(name, Span::mixed_site()));
    let primitive = |name: &String| {
        let name = Ident::new(name, Span::call_site());
        quote!(::core::primitive::#name)
    };
    let (parameters, result) = (hook.parameters.iter().map(primitive), primitive(&hook.result));
    let values = hook.parameters.iter().enumerate().map(|(index, ty)| match &**ty {
        "bool" => {
            quote!(*[false, true].get(::core::convert::TryInto::<usize>::try_into(#arguments[#index]).ok()?)?)
        }
        _ => quote!(::core::convert::TryInto::try_into(#arguments[#index]).ok()?),
    });
    quote!(|#arguments| {
        let #pointer: fn(#(#parameters),*) -> #result = #function;
        ::core::option::Option::Some(::core::convert::From::from(#pointer(#(#values),*)))
    })
}

fn errors(diagnostics: &[Diagnostic], sources: &Sources, span: Span) -> TokenStream {
    let messages = diagnostics.iter().map(|diagnostic| message(diagnostic, sources));
    let each = messages.map(|message| quote_spanned!(span=> ::core::compile_error!(#message)));
    quote!(#(#each);*)
}

/// On stable Rust, the only way for a macro to warn is to use an item that is deprecated.
fn warnings(diagnostics: &[Diagnostic], sources: &Sources, span: Span) -> TokenStream {
    let messages = diagnostics.iter().map(|diagnostic| message(diagnostic, sources));
    let each = messages.map(|message| {
        quote_spanned!(span=> {
            #[deprecated = #message]
            const WARNING: () = ();
            const _: () = WARNING;
        })
    });
    each.collect()
}

/// A macro can't point into another file, so each message carries its own drawing.
fn message(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let drawn = diagnostic.draw(sources, false);
    // rustc writes "error: " or "warning: " itself.
    let text = drawn.split_once(": ").map_or(&*drawn, |(_, text)| text);
    match diagnostic.code {
        Some(code) => format!("[isel {}] {text}\n", code.as_str()),
        None => format!("{text}\n"),
    }
}
