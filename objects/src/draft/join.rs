//! Joins the parts of a file, which threads have made apart.

use assembly::{SymbolId, Value};

use super::{Definition, Draft, Place, Section, SectionId, Symbol, Symbols, User, over_limit};
use crate::{Error, MAX_OBJECT_BYTES};

/// What the symbols and the sections of a part are in the whole.
struct Renaming {
    symbols: Vec<SymbolId>,
    /// Each section, and where the part's contents start in it.
    sections: Vec<(SectionId, Place)>,
    first_gap_form: u32,
    first_reference_form: u32,
}

impl Renaming {
    fn symbol(&self, id: SymbolId) -> SymbolId {
        self.symbols[id.index()]
    }

    #[inline]
    fn value(&self, value: &mut Value) {
        value.plus = value.plus.map(|id| self.symbol(id));
        value.minus = value.minus.map(|id| self.symbol(id));
    }

    #[inline]
    fn apply_to(&self, symbol: &mut Symbol) {
        symbol.attributes.iter_mut().flat_map(|it| &mut it.size).for_each(|size| self.value(size));
        match &mut symbol.definition {
            Definition::At(section, place) => {
                let (whole, start) = self.sections[section.index()];
                (*section, *place) = (whole, place.after(start));
            }
            Definition::Equal(value) => self.value(value),
            Definition::Computed(operation) => operation.operands.iter_mut().for_each(|it| self.value(it)),
            Definition::WeakAlias(target) => *target = self.symbol(*target),
            Definition::Absent | Definition::Common { .. } => {}
        }
    }
}

impl Place {
    #[inline]
    fn after(self, start: Place) -> Place {
        Place { bytes: start.bytes + self.bytes, gaps: start.gaps + self.gaps }
    }
}

impl<'i> Draft<'i> {
    /// Adds a part after all that `whole` holds, if that is anything yet.
    pub fn join(whole: &mut Option<Draft<'i>>, part: Draft<'i>) {
        match whole {
            Some(whole) => whole.append(part),
            None => *whole = Some(part),
        }
    }

    fn append(&mut self, mut part: Draft<'i>) {
        part.errors.drain(..).for_each(|error| self.report(error));
        let mut renaming = Renaming {
            symbols: self.match_symbols(&mut part),
            sections: Vec::new(),
            first_gap_form: self.gap_forms.all.len() as u32,
            first_reference_form: self.reference_forms.all.len() as u32,
        };
        part.gap_forms.all.iter_mut().for_each(|(_, value)| renaming.value(value));
        self.gap_forms.all.append(&mut part.gap_forms.all);
        for (user, value) in &mut part.reference_forms.all {
            renaming.value(value);
            if let User::Directive(_, Some(place)) = user {
                *place = renaming.symbol(*place);
            }
        }
        self.reference_forms.all.append(&mut part.reference_forms.all);
        for section in &mut part.sections {
            let key = &mut section.header.key;
            key.link = key.link.map(|link| renaming.symbol(link));
            let id = *self.section_ids.entry(key.clone()).or_insert(SectionId::new(self.sections.len()));
            if id.index() == self.sections.len() {
                self.sections.push(Section::new(section.header.clone(), section.site));
            }
            let whole = &self.sections[id.index()];
            renaming.sections.push((id, whole.end()));
            if (whole.bytes.len() + section.bytes.len()) as u64 > MAX_OBJECT_BYTES {
                return self.report(Error::new(section.site, over_limit()));
            }
            self.site = section.site;
            self.check(self.sections[id.index()].header.check_agrees(&section.header));
        }
        for (symbol, &id) in part.symbols.all.into_iter().zip(&renaming.symbols) {
            self.merge_symbol(id, symbol, &renaming);
        }
        for (section, &(id, _)) in part.sections.into_iter().zip(&renaming.sections) {
            self.sections[id.index()].append(section, &renaming);
        }
        self.source_name = self.source_name.take().or(part.source_name);
        self.source_files.extend(part.source_files);
    }

    fn match_symbols(&mut self, part: &mut Draft) -> Vec<SymbolId> {
        let mut ids = vec![None; part.symbols.all.len()];
        let Symbols { all, names, .. } = &mut self.symbols;
        names.pair_with(std::mem::take(&mut part.symbols.names), |entry, id| {
            let Symbol { ref definition, site, .. } = part.symbols.all[id.index()];
            let known = entry.get_or_insert_with(|| Symbols::add_to(all, site));
            if let Definition::Equal(_) = definition {
                *known = Symbols::to_equate(all, *known, site);
            }
            ids[id.index()] = Some(*known);
        });
        for (label, id) in part.symbols.by_label.drain() {
            ids[id.index()] = Some(self.symbols.labelled(label, part.symbols.all[id.index()].site));
        }
        // Those without a name are new, and are added in this order.
        let mut fresh = (self.symbols.all.len()..).map(SymbolId::new);
        ids.into_iter().filter_map(|id| id.or_else(|| fresh.next())).collect()
    }

    #[inline]
    fn merge_symbol(&mut self, id: SymbolId, mut symbol: Symbol, renaming: &Renaming) {
        renaming.apply_to(&mut symbol);
        if id.index() == self.symbols.all.len() {
            return self.symbols.all.push(symbol);
        }
        if let Some(attributes) = symbol.attributes.take() {
            self.symbols[id].add_attributes(attributes);
        }
        if let Definition::Absent = symbol.definition {
            return;
        }
        self.site = symbol.site;
        let outcome = self.symbols.define(id, symbol.definition, symbol.site);
        self.check(outcome);
    }
}

impl Section {
    fn append(&mut self, mut part: Section, renaming: &Renaming) {
        let start = self.end();
        for gap in &mut part.gaps {
            gap.offset += start.bytes;
            gap.form.0 += renaming.first_gap_form;
            gap.symbol = gap.symbol.map(|id| renaming.symbol(id));
        }
        part.references.iter_mut().for_each(|reference| {
            reference.place = reference.place.after(start);
            reference.form.0 += renaming.first_reference_form;
            reference.symbol = reference.symbol.map(|id| renaming.symbol(id));
        });
        for step in part.frame_steps.iter_mut() {
            (step.place, step.symbol) = (step.place.after(start), step.symbol.map(|id| renaming.symbol(id)));
        }
        part.rows.iter_mut().for_each(|(place, ..)| *place = place.after(start));
        self.align_log2 = self.align_log2.max(part.align_log2);
        self.bytes.append(&mut part.bytes);
        self.gaps.append(&mut part.gaps);
        self.references.append(part.references);
        self.rows.append(part.rows);
        self.frame_steps.append(part.frame_steps);
    }
}
