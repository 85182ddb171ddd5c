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
        let (symbols, first_gap_form) = (self.match_symbols(&mut part), self.gap_forms.all.len() as u32);
        let mut renaming = Renaming { symbols, sections: Vec::new(), first_gap_form };
        part.gap_forms.all.iter_mut().for_each(|(_, value)| renaming.value(value));
        self.gap_forms.all.append(&mut part.gap_forms.all);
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
        ids.into_iter()
            .zip(&part.symbols.all)
            .map(|(id, it)| id.unwrap_or_else(|| self.symbols.add(it.site)))
            .collect()
    }

    #[inline]
    fn merge_symbol(&mut self, id: SymbolId, mut symbol: Symbol, renaming: &Renaming) {
        if let Some(mut attributes) = symbol.take_attributes() {
            attributes.size.iter_mut().for_each(|size| renaming.value(size));
            self.symbols[id].add_attributes(attributes);
        }
        match &mut symbol.definition {
            Definition::Absent => return,
            Definition::At(section, place) => {
                let (whole, start) = renaming.sections[section.index()];
                (*section, *place) = (whole, place.after(start));
            }
            Definition::Equal(value) => renaming.value(value),
            Definition::Computed(operation) => {
                operation.operands.iter_mut().for_each(|it| renaming.value(it))
            }
            Definition::WeakAlias(target) => *target = renaming.symbol(*target),
            Definition::Common { .. } => {}
        }
        self.site = symbol.site;
        let outcome = self.symbols.define(id, symbol.definition, symbol.site);
        self.check(outcome);
    }
}

impl<'i> Section<'i> {
    fn append(&mut self, mut part: Section<'i>, renaming: &Renaming) {
        let start = self.end();
        for gap in &mut part.gaps {
            gap.offset += start.bytes;
            gap.form.0 += renaming.first_gap_form;
            gap.symbol = gap.symbol.map(|id| renaming.symbol(id));
        }
        for reference in part.references.iter_mut() {
            reference.place = reference.place.after(start);
            renaming.value(&mut reference.value);
            if let User::Directive(_, Some(place)) = &mut reference.user {
                *place = renaming.symbol(*place);
            }
        }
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
