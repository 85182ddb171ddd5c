//! What a driver gets from an object.

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

/// The bytes of each symbol in `.text`, with llc's relocations applied, and then those of `.AMDGPU.config`.
pub fn loaded(object: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    let file = object::File::parse(object)?;
    let section = |name| file.section_by_name(name).with_context(|| format!("there is no {name}"));
    let text = section(".text")?;
    let mut bytes = text.data()?.to_vec();
    for (offset, relocation) in text.relocations() {
        let RelocationTarget::Symbol(target) = relocation.target() else { continue };
        let word = bytes[offset as usize..].first_chunk_mut().context("a relocation is outside .text")?;
        *word = (u32::from_le_bytes(*word) + file.symbol_by_index(target)?.address() as u32).to_le_bytes();
    }
    let mut parts = Vec::new();
    for symbol in
        file.symbols().filter(|symbol| symbol.section_index() == Some(text.index()) && symbol.size() > 0)
    {
        parts.push((
            symbol.name()?.into(),
            bytes[symbol.address() as usize..][..symbol.size() as usize].into(),
        ));
    }
    parts.sort();
    parts.push(("config".into(), section(".AMDGPU.config")?.data()?.into()));
    Ok(parts)
}
