//! The names that GNU as would read something else into.

use std::collections::HashSet;

use dag_core::description::Description;

/// How the names start of the sections that the assembler or a back end may add to any file.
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

/// The names that mean something else to the assembler, even in quotes.
pub struct ReservedNames<'a> {
    label_prefix: &'a str,
    /// What the names of registers start with, if that sets them apart.
    register_sigil: Option<char>,
    longest_register: usize,
    sections: HashSet<&'a str>,
}

impl<'a> ReservedNames<'a> {
    /// `sections` are the names of the sections that the program itself asks for.
    pub fn new(description: &'a Description, sections: impl Iterator<Item = &'a str>) -> Self {
        let first_register = description.registers.first().map_or("", |register| register.asm_at(0));
        ReservedNames {
            label_prefix: &description.assembler.private_prefix,
            register_sigil: first_register.chars().next().filter(char::is_ascii_punctuation),
            longest_register: description.assembler.longest_register_name as usize,
            sections: sections.collect(),
        }
    }

    /// Why a symbol can't have this name, if it can't.
    pub fn check(&self, name: &str) -> Result<(), &'static str> {
        let is_standard_section = || SECTION_STEMS.iter().any(|stem| name.starts_with(stem));
        if name.is_empty() || name == "." || name.bytes().any(|byte| byte.is_ascii_control()) {
            Err("the assembler has no way to write it")
        } else if !self.label_prefix.is_empty() && name.starts_with(self.label_prefix) {
            Err("the assembler keeps names that start like this for labels")
        } else if name.len() <= self.longest_register && name.chars().next() == self.register_sigil {
            Err("the assembler may take it for a register")
        } else if name.starts_with('.') && is_standard_section() || self.sections.contains(name) {
            Err("the assembler would take it for the section of that name")
        } else {
            Ok(())
        }
    }
}

/// Directives respect quotes, but the parser of an instruction may find its own syntax inside them.
pub fn misleads_operands(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_punctuation() && !matches!(byte, b'_' | b'.' | b'$' | b'-'))
}
