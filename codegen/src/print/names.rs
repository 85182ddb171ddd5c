//! How GNU as is given a name from the input, so that it reads nothing else into it.

use std::borrow::Cow;

use dag_core::description::Description;
use llvm_reader::Module;
use rustc_hash::FxHashSet;

use super::text::{Put, Quoted, Text};

/// How the names start of the sections that the assembler or this crate may add to any file.
const SECTION_STEMS: [&str; 12] = [
    ".text",
    ".data",
    ".bss",
    ".rodata",
    ".tdata",
    ".tbss",
    ".init_array",
    ".fini_array",
    ".eh_frame",
    ".gcc_except_table",
    ".debug_",
    ".note.",
];

/// An assembler knows more registers than a description lists, but none with a longer name.
const LONGEST_REGISTER: usize = "%fs.base".len();

/// The names that mean something else to the assembler, even in quotes.
pub struct Reserved<'a> {
    label_prefix: &'a str,
    /// What the names of registers start with, if that sets them apart.
    register_sigil: Option<char>,
    sections: FxHashSet<&'a str>,
}

impl<'a> Reserved<'a> {
    pub fn new(module: &'a Module, description: &'a Description) -> Self {
        let first_register = description.registers.first().map_or("", |register| register.asm_at(0));
        let defined = module.globals.iter().filter(|global| !global.is_declaration());
        Reserved {
            label_prefix: &description.assembler.private_prefix,
            register_sigil: first_register.chars().next().filter(char::is_ascii_punctuation),
            sections: defined.filter_map(|global| global.section.as_deref()).collect(),
        }
    }

    /// Why a symbol can't have this name, if it can't.
    pub fn check(&self, name: &str) -> Result<(), &'static str> {
        let is_standard_section = || SECTION_STEMS.iter().any(|stem| name.starts_with(stem));
        if name.is_empty() || name == "." || name.bytes().any(|byte| byte.is_ascii_control()) {
            Err("the assembler has no way to write it")
        } else if !self.label_prefix.is_empty() && name.starts_with(self.label_prefix) {
            Err("the assembler keeps names that start like this for labels")
        } else if name.len() <= LONGEST_REGISTER && name.chars().next() == self.register_sigil {
            Err("the assembler may take it for a register")
        } else if name.starts_with('.') && is_standard_section() || self.sections.contains(name) {
            Err("the assembler would take it for the section of that name")
        } else {
            Ok(())
        }
    }
}

pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '.')
        && name != "."
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
}

/// Directives respect quotes, but the parser of an instruction may find its own syntax inside them.
pub fn misleads_operands(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_punctuation() && !matches!(byte, b'_' | b'.' | b'$' | b'-'))
}

/// A symbol's name has only two escapes.
pub fn spell_symbol(name: &str) -> Cow<'_, str> {
    if is_plain(name) {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")).into()
}

/// The name of a section or of a group is a string, with all the escapes of one.
pub fn spell_section(name: &str) -> Cow<'_, str> {
    if is_plain(name) {
        return name.into();
    }
    let mut text = Text::default();
    Quoted(name.as_bytes()).put_in(&mut text);
    text.bytes.into_iter().map(char::from).collect()
}
