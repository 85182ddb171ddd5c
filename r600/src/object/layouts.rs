//! Puts fields into the description's layouts, and takes them out again.

use dag_core::description::{Description, FinisherObject, Layout};
use dag_core::id::InstId;
use rustc_hash::FxHashMap;

use crate::isa::{Isa, selector_bits};

/// The bits of a description, by the names of their records.
pub struct Layouts<'a> {
    pub isa: &'a Isa<'a>,
    pub object: &'a FinisherObject,
    by_name: FxHashMap<&'a str, &'a Layout>,
    /// The instructions that have bits, in the order of their definitions.
    pub instructions: Vec<(InstId, &'a Layout)>,
    /// The constants that have a selector of their own.
    pub inline: Vec<(u32, &'a Layout)>,
}

/// Bits that are known to have a layout.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    layout: &'a Layout,
    bits: u128,
}

/// What the description says about objects.
pub fn object_of(description: &Description) -> Result<&FinisherObject, String> {
    let object = description.finisher.as_ref().and_then(|finisher| finisher.object.as_ref());
    let name = &description.name;
    object.ok_or_else(|| format!("the target `{name}` has no encodings, so it reads and writes only text"))
}

impl<'a> Layouts<'a> {
    pub fn new(isa: &'a Isa<'a>) -> Result<Self, String> {
        let (description, object) = (isa.description, object_of(isa.description)?);
        let by_name: FxHashMap<_, _> = object.layouts.iter().map(|layout| (&*layout.name, layout)).collect();
        let find = |name: &str| by_name.get(name).copied();
        let instructions = description.insts.iter().enumerate();
        let instructions =
            instructions.filter_map(|(id, inst)| Some((InstId::new(id), find(&inst.name)?))).collect();
        let inline =
            description.forms.iter().filter_map(|form| selector_bits(form).zip(find(&form.name))).collect();
        Ok(Layouts { isa, object, by_name, instructions, inline })
    }

    pub fn named(&self, name: &str) -> Result<&'a Layout, String> {
        self.by_name.get(name).copied().ok_or_else(|| format!("the description gives no bits for `{name}`"))
    }

    pub fn of(&self, inst: InstId) -> Result<&'a Layout, String> {
        self.named(&self.isa.description[inst].name)
    }

    /// The fields of `bits`, if they have the layout of this name.
    pub fn unpack(&self, name: &str, bits: u128) -> Option<Fields<'a>> {
        unpack(self.by_name.get(name)?, bits)
    }
}

/// Each value must be one that can be read back, so a field that the layout lacks must be 0.
pub fn pack(layout: &Layout, values: &[(&str, u32)]) -> Result<u128, String> {
    let (name, mut bits) = (&layout.name, layout.constant);
    for run in &layout.runs {
        let value = values.iter().find(|(field, _)| *field == run.field);
        let &(_, value) =
            value.ok_or_else(|| format!("`{name}` has a field `{}` that nothing fills", run.field))?;
        let value = u128::from(value);
        bits |= (if run.inverted { !value } else { value } >> run.from & mask(run.width)) << run.to;
    }
    match values.iter().find(|&&(field, value)| Fields { layout, bits }.get(field) != value) {
        Some((field, value)) => Err(format!("the bits of `{name}` can't hold {value} as `{field}`")),
        None => Ok(bits),
    }
}

pub fn unpack(layout: &Layout, bits: u128) -> Option<Fields<'_>> {
    (bits & layout.fixed == layout.constant).then_some(Fields { layout, bits })
}

fn mask(width: u8) -> u128 {
    (1 << width) - 1
}

impl Fields<'_> {
    pub fn has(self, field: &str) -> bool {
        self.layout.runs.iter().any(|run| run.field == field)
    }

    /// Bits that aren't stored are zero.
    pub fn get(self, field: &str) -> u32 {
        self.layout.runs.iter().filter(|run| run.field == field).fold(0, |value, run| {
            let bits = if run.inverted { !self.bits } else { self.bits };
            value | ((bits >> run.to & mask(run.width)) << run.from) as u32
        })
    }

    pub fn is_set(self, field: &str) -> bool {
        self.get(field) != 0
    }
}
