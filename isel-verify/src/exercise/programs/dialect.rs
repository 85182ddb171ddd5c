//! How the two halves of a program name a calling convention.

use dag_core::description::Convention;

const DIALECTS: &str = include_str!("dialects.txt");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    /// The keyword in the IR.
    pub ir: &'static str,
    attribute: &'static str,
}

impl Dialect {
    pub const C: Dialect = Dialect { ir: "ccc", attribute: "" };

    /// There is none for a convention that C can't ask for.
    pub fn of(convention: &Convention) -> Option<Dialect> {
        let rows = DIALECTS.lines().filter_map(|line| line.split_once(' '));
        let listed = rows.map(|(ir, attribute)| Dialect { ir, attribute: attribute.trim() });
        let mut all = [Dialect::C].into_iter().chain(listed);
        all.find(|dialect| convention.names.iter().any(|name| name == dialect.ir))
    }

    /// C text that defines `CONVENTION`, which marks a function as having it.
    pub fn definition(self) -> String {
        let attribute = self.attribute;
        let definition = format!("#define CONVENTION __attribute__(({attribute}))\n");
        if self == Dialect::C {
            return definition;
        }
        // A compiler ignores an attribute that it lacks.
        let name = attribute.split('(').next().unwrap_or_default();
        format!("#if !__has_attribute({name})\n#error it has no attribute `{name}`\n#endif\n{definition}")
    }
}
