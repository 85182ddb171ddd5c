//! The final bytes of each section.

use assembly::Choice;
use assembly::syntax::elf;

use super::locate::Locator;
use super::relocations::{Patcher, Relocation};
use crate::draft::{Alignment, Gap, GapKind, Section, SectionId, User, leb128};
use crate::{Error, MAX_ERRORS};

/// Most runs of fixed bytes between two branches are no longer than this. A copy of a fixed length is quicker than an exact
/// one, so a section is rendered with so much room behind it.
const SHORT_RUN: usize = 64;

pub struct Contents {
    /// Where its bytes start among those that it was added to. A section that takes no room in the file has none.
    pub start: usize,
    pub size: u64,
    pub relocations: Vec<Relocation>,
}

/// Adds the section's bytes to `out`.
pub fn render(
    locator: &Locator,
    id: SectionId,
    out: &mut Vec<u8>,
    errors: &mut Vec<Error>,
) -> Result<Contents, Error> {
    let (section, forms) = (&locator.draft.sections[id.index()], &locator.draft.gap_forms);
    let (start, size) = (out.len(), locator.layout.size(locator.draft, id));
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
        return Ok(Contents { start, size, relocations: Vec::new() });
    }
    out.resize(start + size as usize + SHORT_RUN, 0);
    let mut patcher = Patcher::new(*locator, id, &mut out[start..]);
    // The numbers of fixed bytes that are done, and of all bytes.
    let (mut done, mut end) = (0, 0);
    for (at, gap) in section.gaps.iter().enumerate() {
        let (rest, count) = (&section.bytes[done..], gap.offset as usize - done);
        match rest.first_chunk::<SHORT_RUN>() {
            Some(run) if count <= SHORT_RUN => patcher.bytes[end..][..SHORT_RUN].copy_from_slice(run),
            _ => patcher.bytes[end..][..count].copy_from_slice(&rest[..count]),
        }
        let (address, length, position) = locator.layout.gap(id, at, gap);
        let (bytes, value) = (&mut patcher.bytes[address as usize..], forms.value(gap));
        (done, end) = (done + count, (address + length) as usize);
        if let GapKind::Branch(ref choices) = forms[gap] {
            let Choice { slot, ref memory } = choices[position];
            bytes[..memory.len()].copy_from_slice(memory);
            report(gap.site, patcher.resolve(address, User::Instruction(slot), value, gap.site));
        } else {
            fill(locator, section, gap, &mut bytes[..length as usize])?;
            report(gap.site, check_count(locator, id, at, gap));
        }
    }
    patcher.bytes[end..size as usize].copy_from_slice(&section.bytes[done..]);
    section.references.iter().for_each(|reference| {
        let address = locator.layout.address(id, reference.place);
        let (user, value) = locator.draft.reference_forms.user_and_value(reference);
        report(reference.site, patcher.resolve(address, user, value, reference.site));
    });
    let relocations = patcher.finish()?;
    out.truncate(start + size as usize);
    Ok(Contents { start, size, relocations })
}

/// Writes the bytes of a gap that is no branch.
fn fill(locator: &Locator, section: &Section, gap: &Gap, bytes: &mut [u8]) -> Result<(), Error> {
    let forms = &locator.draft.gap_forms;
    match forms[gap] {
        GapKind::Branch(_) => unreachable!("a branch has an encoding"),
        GapKind::Align(Alignment { fill: None, .. }) if section.header.flags & elf::EXECUTE != 0 => {
            pad(bytes, &locator.draft.isa.set.object.padding);
        }
        GapKind::Align(Alignment { fill, .. }) => bytes.fill(fill.unwrap_or(0)),
        GapKind::Origin { fill } | GapKind::Fill([fill, ..], 1) => bytes.fill(fill),
        GapKind::Fill(pattern, count) => {
            bytes.iter_mut().zip(pattern[..count.into()].iter().cycle()).for_each(|(byte, &it)| *byte = it)
        }
        GapKind::Leb128 { is_signed } => {
            let number = locator.number(forms.value(gap)).map_err(|message| Error::new(gap.site, message))?;
            padded_leb128(bytes, number, is_signed);
        }
    }
    Ok(())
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
fn pad(mut bytes: &mut [u8], padding: &[Vec<u8>]) {
    while let Some(longest) = padding.iter().rfind(|it| it.len() <= bytes.len()) {
        let (before, last) = bytes.split_at_mut(bytes.len() - longest.len());
        last.copy_from_slice(longest);
        bytes = before;
    }
    bytes.fill(0);
}

/// A number may have become shorter than the room that it took in an earlier round.
fn padded_leb128(bytes: &mut [u8], number: i64, is_signed: bool) {
    const MORE: u8 = 0x80;
    let (shortest, extension) = (leb128(number, is_signed), if is_signed && number < 0 { 0x7f } else { 0 });
    let last = bytes.len() - 1;
    for (at, byte) in bytes.iter_mut().enumerate() {
        *byte = shortest.bytes().get(at).unwrap_or(&extension) | if at < last { MORE } else { 0 };
    }
}
