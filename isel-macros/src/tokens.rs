//! The Rust expression that a macro expands to.

use std::path::PathBuf;

use dag_core::Target;
use dag_core::expr::Hook;
use isel_dsl::{Diagnostic, Loaded, Sources};
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// `name = function`, as the macro was given it.
pub struct Binding {
    pub name: Ident,
    pub function: TokenStream,
}

/// One use of a macro.
pub struct Call {
    /// The path of the `isel` crate.
    pub isel: TokenTree,
    pub bindings: Vec<Binding>,
    /// Where rustc reports errors and warnings.
    pub span: Span,
}

impl Call {
    /// An `isel::Target` with its warnings, or the errors.
    pub fn expression(&self, loaded: &Loaded, dependencies: &[PathBuf]) -> TokenStream {
        // Cargo rebuilds the crate when a file that it includes changes.
        let paths = dependencies.iter().filter_map(|path| path.to_str());
        let value = match &loaded.target {
            Some(target) => {
                let mut value = warnings(&loaded.diagnostics, &loaded.sources, self.span);
                value.extend(self.construction(target));
                value
            }
            None => errors(&loaded.diagnostics, &loaded.sources, self.span),
        };
        quote!({
            #(const _: &[u8] = ::core::include_bytes!(#paths);)*
            #value
        })
    }

    fn construction(&self, target: &Target) -> TokenStream {
        let (Call { isel, bindings, .. }, hooks) = (self, &target.description.hooks);
        let declares = |binding: &&Binding| hooks.iter().any(|hook| binding.name == hook.name);
        if let Some(Binding { name, .. }) = bindings.iter().find(|binding| !declares(binding)) {
            let message = format!("`{}` declares no hook named `{name}`", target.description.name);
            return quote_spanned!(name.span()=> ::core::compile_error!(#message));
        }
        let bytes = Literal::byte_string(&target.to_bytes());
        let adapters = hooks.iter().filter_map(|hook| {
            Some(adapter(hook, bindings.iter().find(|binding| binding.name == hook.name)?))
        });
        quote!(#isel::__private::target(#bytes, &[#(#adapters),*]))
    }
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
