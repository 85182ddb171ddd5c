//! The objects in a static library.

use object::read::archive::ArchiveFile;
use object::{File, Object, ObjectSymbol};

use crate::header::shown;

pub struct Member<'a> {
    pub name: String,
    pub bytes: &'a [u8],
    /// The global symbols that it defines.
    pub provides: Vec<&'a str>,
}

/// An error says what is wrong with the archive.
pub fn members(archive: &[u8]) -> Result<Vec<Member<'_>>, String> {
    let file = ArchiveFile::parse(archive).map_err(|error| error.to_string())?;
    if file.is_thin() {
        return Err("it is a thin archive, which only names its objects".into());
    }
    let members = file.members().map(|member| {
        let member = member.map_err(|error| error.to_string())?;
        let name = shown(member.name());
        let damaged = |error| format!("`{name}` is no ELF object: {error}");
        let bytes = member.data(archive).map_err(damaged)?;
        let symbols = File::parse(bytes).map_err(damaged)?;
        let defined = symbols.symbols().filter(|symbol| !symbol.is_local() && !symbol.is_undefined());
        let provides = defined.filter_map(|symbol| symbol.name().ok()).collect();
        Ok(Member { name, bytes, provides })
    });
    members.collect()
}
