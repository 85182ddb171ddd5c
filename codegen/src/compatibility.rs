//! Whether a module is meant for a target.

use dag_core::description::Description;
use llvm_reader::{Error, Module, Span};
use wildmatch::WildMatch;

pub fn check_module(module: &Module, description: &Description) -> Result<(), Error> {
    let name = &description.name;
    let refuse = |span: Span, message: String| {
        let example =
            description.triples.first().map_or(String::new(), |triple| triple.replace('*', "linux-gnu"));
        let help =
            format!("make the IR for this target, as with `clang --target={example}`, or choose another");
        Err(Error { span, message, help: Some(help) })
    };
    if let Some((triple, span)) = module.header.triple.as_ref().filter(|(triple, _)| !triple.is_empty())
        && !takes_triple(description, triple)
    {
        return refuse(
            *span,
            format!("the module is for `{}`, which the target `{name}` doesn't take", triple.escape_debug()),
        );
    }
    let (layout, span) = (&module.types.layout, module.header.data_layout.as_ref().map(|(_, span)| *span));
    let (stated, own) = (layout.pointer_bits(0), description.pointer.bits());
    if stated != own {
        let message =
            format!("the module has {stated}-bit pointers, but the target `{name}` has {own}-bit ones");
        return refuse(span.unwrap_or_default(), message);
    }
    if layout.big_endian != description.big_endian {
        let order = if layout.big_endian { "big" } else { "little" };
        let message = format!("the module is {order}-endian, but the target `{name}` is not");
        return refuse(span.unwrap_or_default(), message);
    }
    Ok(())
}

/// A description that lists no triples takes any.
pub fn takes_triple(description: &Description, triple: &str) -> bool {
    description.triples.is_empty()
        || description.triples.iter().any(|pattern| matches_triple(pattern, triple))
}

/// Whether `triple` is of a system that uses ELF, and fits a pattern in which `*` stands for any text.
pub fn matches_triple(pattern: &str, triple: &str) -> bool {
    const WITHOUT_ELF: [&str; 9] =
        ["-apple", "-darwin", "-macho", "-windows", "-win32", "-mingw", "-cygwin", "-uefi", "-aix"];
    !WITHOUT_ELF.iter().any(|system| triple.contains(system)) && WildMatch::new(pattern).matches(triple)
}
