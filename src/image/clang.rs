//! Which clang to run, and what to tell it about the processor.

use std::ffi::OsString;

use dag_core::description::Description;

/// Debian names each version. These are the ones whose IR is read.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

pub const TO_IR: [&str; 2] = ["-S", "-emit-llvm"];

/// The names to try, in order.
pub fn usual_names() -> impl Iterator<Item = OsString> {
    VERSIONS.rev().map(|version| format!("clang-{version}").into()).chain(["clang".into()])
}

/// The flags that give C the types of the processor.
pub fn front_end(description: &Description, is_bare: bool) -> Result<Vec<String>, String> {
    let (name, stated) = (&description.name, &description.clang_flags);
    let system = if is_bare { "unknown-elf" } else { "linux-gnu" };
    let of_pattern = |pattern: &String| {
        let triple =
            pattern.strip_suffix("-*").map_or(pattern.clone(), |processor| format!("{processor}-{system}"));
        (!triple.contains('*')).then(|| format!("--target={triple}"))
    };
    // Up to 32 bits, these leave `va_arg` to the back end, so it follows the description's own convention.
    let chosen = match (description.pointer.bits(), description.big_endian) {
        _ if stated.iter().any(|flag| flag.starts_with("--target=")) => Vec::new(),
        _ if !description.triples.is_empty() => {
            let flag = description.triples.iter().find_map(of_pattern);
            vec![flag.ok_or_else(|| format!("none of the `triples` of `{name}` names one processor"))?]
        }
        (16, false) => vec!["--target=msp430".into()],
        (32, false) => vec!["--target=sparcel-unknown-elf".into()],
        (32, true) => vec!["--target=sparc-unknown-elf".into()],
        (64, false) => vec!["--target=riscv64-unknown-elf".into(), "-march=rv64i".into()],
        (64, true) => vec!["--target=sparc64-unknown-elf".into()],
        (bits, _) => {
            return Err(format!(
                "clang has no {bits}-bit, big-endian processor that could stand in for `{name}`"
            ));
        }
    };
    Ok(chosen.into_iter().chain(stated.iter().cloned()).collect())
}
