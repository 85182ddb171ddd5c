//! The final bytes of each section.

use assembly::set::MAX_LENGTH;
use assembly::syntax::elf;

use super::locate::Locator;
use super::relocations::{Patcher, Relocation};
use crate::draft::{Gap, GapKind, SectionId, User, extend, leb128};
use crate::{Error, MAX_ERRORS};

#[derive(Default)]
pub struct Contents {
    /// It is empty for a section that takes no room in the file.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub relocations: Vec<Relocation>,
}

pub fn render_all(locator: &Locator, errors: &mut Vec<Error>) -> Result<Vec<Contents>, Error> {
    (0..locator.draft.sections.len()).map(|index| render(locator, SectionId::new(index), errors)).collect()
}

pub fn render(locator: &Locator, id: SectionId, errors: &mut Vec<Error>) -> Result<Contents, Error> {
    let section = &locator.draft.sections[id.index()];
    let size = locator.layout.address(id, section.end());
    let mut report = |site, outcome: Result<(), String>| {
        errors.extend(
            outcome.err().filter(|_| errors.len() < MAX_ERRORS).map(|message| Error::new(site, message)),
        );
    };
    for (at, gap) in
        section.gaps.iter().enumerate().filter(|(_, gap)| !matches!(gap.kind, GapKind::Branch(_)))
    {
        report(gap.site, check_count(locator, id, at, gap));
    }
    if !section.is_stored() {
        let is_zero = |gap: &Gap| {
            matches!(
                gap.kind,
                GapKind::Align { fill: None | Some(0), .. }
                    | GapKind::Origin { fill: 0 }
                    | GapKind::Fill([0, 0, 0, 0, 0, 0, 0, 0], _)
            )
        };
        if section.bytes.iter().any(|&byte| byte != 0)
            || !section.references.is_empty()
            || !section.gaps.iter().all(is_zero)
        {
            return Err(Error::new(
                section.site,
                format!("the section `{}` can hold only zeros", section.header.name()),
            ));
        }
        return Ok(Contents { size, ..Contents::default() });
    }
    let mut patcher = Patcher::new(*locator, id, Vec::with_capacity(size as usize + MAX_LENGTH));
    let mut done = 0;
    for (at, gap) in section.gaps.iter().enumerate() {
        let bytes = &mut patcher.bytes;
        bytes.extend_from_slice(&section.bytes[done..gap.offset as usize]);
        done = gap.offset as usize;
        let (address, length, position) = locator.layout.gap(id, at, gap);
        let length = length as usize;
        match gap.kind {
            GapKind::Branch(ref choices) => {
                let choice = &choices[position];
                extend(bytes, &choice.memory, length);
                let outcome = patcher.resolve(address, User::Instruction(choice.slot), gap.value, gap.site);
                report(gap.site, outcome);
            }
            GapKind::Align { fill: None, .. } if section.header.flags & elf::EXECUTE != 0 => {
                pad(bytes, length, &locator.draft.isa.set.object.padding);
            }
            GapKind::Align { fill, .. } => bytes.resize(bytes.len() + length, fill.unwrap_or(0)),
            GapKind::Origin { fill } | GapKind::Fill([fill, ..], 1) => {
                bytes.resize(bytes.len() + length, fill)
            }
            GapKind::Fill(pattern, count) => {
                bytes.extend(pattern[..count.into()].iter().cycle().take(length))
            }
            GapKind::Leb128 { is_signed } => {
                let number = locator.number(gap.value).map_err(|message| Error::new(gap.site, message))?;
                padded_leb128(bytes, number, is_signed, length);
            }
        }
    }
    patcher.bytes.extend_from_slice(&section.bytes[done..]);
    for reference in &section.references {
        let address = locator.layout.address(id, reference.place);
        report(reference.site, patcher.resolve(address, reference.user, reference.value, reference.site));
    }
    let (bytes, relocations) = patcher.finish()?;
    Ok(Contents { bytes, size, relocations })
}

/// While sizes are being settled, a count that is too small is taken as zero.
fn check_count(locator: &Locator, id: SectionId, at: usize, gap: &Gap) -> Result<(), String> {
    match gap.kind {
        GapKind::Fill(..) if locator.number(gap.value)? < 0 => Err("the count is negative".into()),
        GapKind::Origin { .. }
            if locator.terms(gap.value)?.0.offset < locator.layout.gap(id, at, gap).0 as i64 =>
        {
            Err("this place lies before the current one".into())
        }
        _ => Ok(()),
    }
}

/// Fills a gap in code with as few instructions as it can. The longest come last, where they are aligned best, and
/// zeros take what none of them can.
fn pad(bytes: &mut Vec<u8>, length: usize, padding: &[Vec<u8>]) {
    let (start, mut left) = (bytes.len(), length);
    bytes.resize(start + length, 0);
    while let Some(longest) = padding.iter().rfind(|it| it.len() <= left) {
        left -= longest.len();
        bytes[start + left..][..longest.len()].copy_from_slice(longest);
    }
}

/// A number may have become shorter than the room that it took in an earlier round.
fn padded_leb128(bytes: &mut Vec<u8>, number: i64, is_signed: bool, length: usize) {
    const MORE: u8 = 0x80;
    let (start, extension) = (bytes.len(), if is_signed && number < 0 { 0x7f } else { 0 });
    bytes.extend_from_slice(leb128(number, is_signed).bytes());
    bytes.resize(start + length, extension);
    bytes[start..start + length - 1].iter_mut().for_each(|byte| *byte |= MORE);
}
