//! The final bytes of each section.

use assembly::syntax::elf;

use super::locate::Locator;
use super::relocations::{Patcher, Relocation};
use crate::draft::{Alignment, Gap, GapKind, SectionId, User, extend, leb128};
use crate::{Error, MAX_ERRORS};

/// Most runs of fixed bytes between two branches are no longer than this.
pub const SHORT_RUN: usize = 64;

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
    let (section, forms) = (&locator.draft.sections[id.index()], &locator.draft.gap_forms);
    let size = locator.layout.address(id, section.end());
    let mut report = |site, outcome: Result<(), String>| {
        if let Err(message) = outcome {
            errors.extend((errors.len() < MAX_ERRORS).then(|| Error::new(site, message)));
        }
    };
    if !section.is_stored() {
        let is_zero = |gap: &Gap| {
            matches!(
                forms[gap],
                GapKind::Align(Alignment { fill: None | Some(0), .. })
                    | GapKind::Origin { fill: 0 }
                    | GapKind::Fill([0, 0, 0, 0, 0, 0, 0, 0], _)
            )
        };
        (0..).zip(&section.gaps).for_each(|(at, gap)| report(gap.site, check_count(locator, id, at, gap)));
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
    let mut patcher = Patcher::new(*locator, id, size as usize);
    let mut done = 0;
    for (at, gap) in section.gaps.iter().enumerate() {
        let bytes = &mut patcher.bytes;
        let (rest, count) = (&section.bytes[done..], gap.offset as usize - done);
        match rest.first_chunk::<SHORT_RUN>() {
            Some(run) if count <= SHORT_RUN => extend(bytes, run, count),
            _ => bytes.extend_from_slice(&rest[..count]),
        }
        done += count;
        let (address, length, position) = locator.layout.gap(id, at, gap);
        let (length, value) = (length as usize, forms.value(gap));
        match forms[gap] {
            GapKind::Branch(ref choices) => {
                let choice = &choices[position];
                extend(bytes, &choice.memory, length);
                report(gap.site, patcher.resolve(address, User::Instruction(choice.slot), value, gap.site));
                continue;
            }
            GapKind::Align(Alignment { fill: None, .. }) if section.header.flags & elf::EXECUTE != 0 => {
                pad(bytes, length, &locator.draft.isa.set.object.padding);
            }
            GapKind::Align(Alignment { fill, .. }) => bytes.resize(bytes.len() + length, fill.unwrap_or(0)),
            GapKind::Origin { fill } | GapKind::Fill([fill, ..], 1) => {
                bytes.resize(bytes.len() + length, fill)
            }
            GapKind::Fill(pattern, count) => {
                bytes.extend(pattern[..count.into()].iter().cycle().take(length))
            }
            GapKind::Leb128 { is_signed } => {
                let number = locator.number(value).map_err(|message| Error::new(gap.site, message))?;
                padded_leb128(bytes, number, is_signed, length);
            }
        }
        report(gap.site, check_count(locator, id, at, gap));
    }
    patcher.bytes.extend_from_slice(&section.bytes[done..]);
    section.references.iter().for_each(|reference| {
        let address = locator.layout.address(id, reference.place);
        let (user, value) = locator.draft.reference_forms.user_and_value(reference);
        report(reference.site, patcher.resolve(address, user, value, reference.site));
    });
    let (bytes, relocations) = patcher.finish()?;
    Ok(Contents { bytes, size, relocations })
}

/// While sizes are being settled, a count that is too small is taken as zero.
fn check_count(locator: &Locator, id: SectionId, at: usize, gap: &Gap) -> Result<(), String> {
    let value = locator.draft.gap_forms.value(gap);
    match locator.draft.gap_forms[gap] {
        GapKind::Fill(..) if locator.number(value)? < 0 => Err("the count is negative".into()),
        GapKind::Origin { .. }
            if locator.terms(value)?.0.offset < locator.layout.gap(id, at, gap).0 as i64 =>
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
