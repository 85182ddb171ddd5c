//! Symbols, and what a symbol table says about them.

use std::borrow::Cow;

use dag_core::id::SymbolId;

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol<'a> {
    /// `text` is the name as an object file holds it. Assembly has it in quotes unless it `is_plain`.
    Named {
        text: &'a str,
        is_plain: bool,
        /// Its position among the [listed names](crate::Sink::list_names), if that is known.
        id: Option<SymbolId>,
    },
    Label(Label),
}

impl<'a> Symbol<'a> {
    /// For a name that is seldom used. A [`Name`] remembers whether it is plain.
    pub fn named(text: &'a str) -> Self {
        Symbol::Named { text, is_plain: is_plain(text), id: None }
    }
}

impl From<Label> for Symbol<'_> {
    #[inline]
    fn from(label: Label) -> Self {
        Symbol::Label(label)
    }
}

/// A place that no other file can refer to. Two labels are the same when all their fields are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The number of the function that it belongs to, if it belongs to one.
    pub function: Option<u32>,
    /// What it marks, as a word without digits. A basic block has an empty stem.
    pub stem: &'static str,
    pub number: Option<u32>,
}

impl Label {
    /// The one label with this stem in the file.
    pub fn of_file(stem: &'static str) -> Label {
        Label { function: None, stem, number: None }
    }

    /// The one label with this stem in a function.
    #[inline]
    pub fn of_function(function: usize, stem: &'static str) -> Label {
        Label { function: Some(function as u32), stem, number: None }
    }

    /// One of several labels with the same stem.
    #[inline]
    pub fn numbered(self, number: usize) -> Label {
        Label { number: Some(number as u32), ..self }
    }
}

/// The name of a symbol, examined once so that each use of it is a plain copy.
#[derive(Clone, Debug, Default)]
pub struct Name<'a> {
    text: Cow<'a, str>,
    quoted: Option<Box<str>>,
}

impl<'a> Name<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        Name { quoted: (!is_plain(&text)).then(|| quote(&text).into()), text }
    }

    /// A name that starts with the description's `private_prefix`, and so stays out of the symbol table.
    pub fn private(text: String) -> Self {
        Name { text: text.into(), quoted: None }
    }

    #[inline]
    pub fn symbol(&self, id: Option<SymbolId>) -> Symbol<'_> {
        Symbol::Named { text: &self.text, is_plain: self.quoted.is_none(), id }
    }

    /// The name as an object file holds it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The name as assembly has it.
    pub fn spelling(&self) -> &str {
        self.quoted.as_deref().unwrap_or(&self.text)
    }
}

/// Whether assembly can have the name without quotes.
pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '.')
        && name != "."
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
}

/// Unlike a string, the quoted name of a symbol has only two escapes.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// A symbol's binding, visibility, type or size. Without any, it is local and has the default visibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Global,
    Weak,
    Hidden,
    Protected,
    Type(SymbolType),
    Size(u64),
    /// Its size is the distance from it to the current place.
    EndsHere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolType {
    Function,
    Object,
    /// A function that the dynamic linker calls, to learn the address that the symbol stands for.
    IndirectFunction,
}
