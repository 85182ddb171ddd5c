//! What becomes of each attribute, module flag and kind of metadata, as `vocabulary/names.txt` lists them.

use std::sync::LazyLock;

use super::table::{Patterns, entries};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Attribute,
    ModuleFlag,
    Metadata,
    NamedMetadata,
    Property,
    DataLayout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Honoured,
    Ignored,
    Refused,
    RefusedInCalls,
}

impl NameKind {
    const ALL: [NameKind; 6] = {
        use NameKind::*;
        [Attribute, ModuleFlag, Metadata, NamedMetadata, Property, DataLayout]
    };

    /// As its section and the messages call it.
    pub fn noun(self) -> &'static str {
        match self {
            NameKind::Attribute => "attribute",
            NameKind::ModuleFlag => "module flag",
            NameKind::Metadata => "metadata",
            NameKind::NamedMetadata => "named metadata",
            NameKind::Property => "property of a global",
            NameKind::DataLayout => "data layout",
        }
    }

    /// Gives nothing for a name that no LLVM up to 22 knows.
    pub fn treatment(self, name: &str) -> Option<Treatment> {
        static TABLES: LazyLock<[Patterns<Treatment>; 6]> = LazyLock::new(|| NameKind::ALL.map(read_section));
        TABLES[self as usize].get(name)
    }

    /// Whether the name, with this value, asks for something that only a description can provide.
    pub fn is_demand(self, name: &str, value: &str) -> bool {
        let refuses = |treatment| matches!(treatment, Treatment::Refused | Treatment::RefusedInCalls);
        self.treatment(name).is_some_and(refuses)
            && !asks_for_nothing(value)
            && self.treatment(&format!("{name}={value}")).is_none_or(refuses)
    }
}

pub fn asks_for_nothing(value: &str) -> bool {
    matches!(value, "false" | "none" | "0" | "skip" | "xray-never")
}

fn read_section(kind: NameKind) -> Patterns<Treatment> {
    let mut patterns = Patterns::default();
    for entry in entries(include_str!("../../vocabulary/names.txt")).filter(|it| it.section == kind.noun()) {
        let treatment = match entry.key {
            "honoured" => Treatment::Honoured,
            "ignored" => Treatment::Ignored,
            "refused" => Treatment::Refused,
            "refused in calls" => Treatment::RefusedInCalls,
            key => unreachable!("`{key}` is no treatment"),
        };
        entry.words().for_each(|name| patterns.insert(name, treatment));
    }
    patterns
}
