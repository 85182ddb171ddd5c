//! Adds instructions, data and symbols to a draft.

use assembly::recipe::{BranchKey, RecipeEmitter};
use assembly::set::FixupId;
use assembly::syntax::{self, Attribute, Binding, Directive, Operation, SymbolType};
use assembly::{Choice, Emitter, Slot, SymbolId, Value, wrap};
use gimli::leb128::write::Leb128;

use super::{
    Alignment, Attributes, Definition, Draft, FrameStep, Gap, GapFormId, GapKind, Reference, User, extend,
};
use crate::MAX_OBJECT_BYTES;

/// Repeated data of up to this many bytes is written out at once, so that distances across it are known.
const MOST_WRITTEN_OUT: u64 = 4096;
/// A common symbol that states no alignment gets that of its size, up to this.
const MOST_NATURAL_ALIGN: u64 = 16;

impl<'i> Emitter<'i> for Draft<'i> {
    #[inline]
    fn symbol(&mut self, name: &str) -> SymbolId {
        self.symbols.named(name, self.site)
    }

    #[inline]
    fn temporary(&mut self) -> SymbolId {
        self.symbols.add(self.site)
    }

    #[inline]
    fn define(&mut self, symbol: SymbolId) -> Result<(), String> {
        let place = Definition::At(self.current_id(), self.section().end());
        self.symbols.define(symbol, place, self.site)
    }

    fn label(&mut self, symbol: SymbolId) -> Result<(), String> {
        self.define(symbol)?;
        if self.isa.set.object.aligns_data {
            self.keep_labels_here();
            self.last_labels.push(symbol);
        }
        Ok(())
    }

    fn compute(&mut self, operation: Operation<Value>) -> SymbolId {
        let symbol = self.temporary();
        self.symbols[symbol].definition = Definition::Computed(Box::new(operation));
        symbol
    }

    fn equate(&mut self, name: &str, value: Value) -> Result<(), String> {
        match value.modifier {
            Some(_) => Err("a symbol can't stand for a value with a modifier".into()),
            None => self.symbols.equate(name, value, self.site),
        }
    }

    #[inline]
    fn instruction(&mut self, memory: u128, length: u8) {
        extend(&mut self.section().bytes, &memory.to_le_bytes(), length.into());
    }

    #[inline(always)]
    fn reference(&mut self, slot: Slot<'i>, value: Value) {
        self.refer(User::Instruction(slot), value);
    }

    #[inline]
    fn branch(&mut self, choices: &[Choice<'i>], target: Value) {
        self.add_gap(GapKind::Branch(choices.into()), target);
    }

    fn directive(&mut self, directive: &Directive, values: &[Value]) -> Result<(), String> {
        let (site, first) = (self.site, values.first().copied().unwrap_or_default());
        let symbol =
            |value: Value| value.plus.filter(|&it| value == Value::address(it, 0)).ok_or("expected a symbol");
        match *directive {
            Directive::Section { ref section, saves_current } => {
                let id = self.section_id(section, first.plus)?;
                self.saved_sections.extend(saves_current.then_some([self.current, self.previous]));
                self.enter(id);
            }
            Directive::PopSection => {
                [self.current, self.previous] =
                    self.saved_sections.pop().ok_or("no `.pushsection` comes before this")?;
            }
            Directive::PreviousSection => std::mem::swap(&mut self.current, &mut self.previous),
            Directive::Align { log2, fill, most, moves_labels: false } => self.align(log2, fill, most),
            Directive::Align { log2, fill, most, moves_labels: true } => {
                self.packs_data = log2 == 0;
                self.align_with_labels(log2, fill, most);
            }
            Directive::AlignData(log2) if self.packs_data || self.is_aligned(log2) => {}
            Directive::AlignData(log2) => self.align_with_labels(log2, None, None),
            Directive::Origin { fill } => self.add_gap(GapKind::Origin { fill }, first),
            Directive::Data(size) => self.datum(size, first)?,
            Directive::Leb128 { is_signed } => self.leb128(is_signed, first),
            Directive::Bytes(ref bytes) => self.section().bytes.extend_from_slice(bytes),
            Directive::Fill(ref pattern) => self.fill(pattern, first),
            Directive::Attribute(attribute) => self.set_attribute(symbol(first)?, attribute),
            Directive::Size => self.symbols[symbol(first)?].attributes_mut().size = Some(values[1]),
            Directive::WeakReference => {
                self.symbols.define(symbol(first)?, Definition::WeakAlias(symbol(values[1])?), site)?
            }
            Directive::Common { size, align, is_local } => {
                self.common(symbol(first)?, size, align, is_local)?
            }
            Directive::Relocation(fixup) => {
                symbol(Value { addend: 0, ..first })?;
                let place = self.temporary();
                self.symbols[place].definition = Definition::Equal(Box::new(first));
                self.refer(User::Directive(fixup, Some(place)), values[1]);
            }
            Directive::SourceName(ref name) => _ = self.source_name.get_or_insert_with(|| name.clone()),
            Directive::SourceFile(number, ref path) => self.source_files.push((number, path.clone(), site)),
            Directive::SourceLine(row) => self.add_row(row),
            Directive::Frame(step) => {
                self.add_frame_step(step, values.first().copied().map(symbol).transpose()?)
            }
            Directive::Dialect(dialect) => self.dialect = dialect,
        }
        Ok(())
    }
}

impl<'i> RecipeEmitter<'i> for Draft<'i> {
    #[inline]
    fn repeat_branch(&mut self, key: BranchKey, target: Value) -> Option<()> {
        self.gap_forms.known_branch(key, target).map(|form| self.add_gap_of(form, target.plus))
    }

    fn keyed_branch(&mut self, key: BranchKey, choices: &[Choice<'i>], target: Value) {
        let form = self.gap_forms.add_branch(key, choices, target);
        self.add_gap_of(form, target.plus);
    }

    #[inline(always)]
    fn relocation(&mut self, fixup: FixupId, value: Value) {
        self.refer(User::Directive(fixup, None), value);
    }
}

impl<'i> Draft<'i> {
    fn add_gap(&mut self, kind: GapKind<'i>, value: Value) {
        let form = self.gap_forms.add(kind, value);
        self.add_gap_of(form, value.plus);
    }

    #[inline]
    fn add_gap_of(&mut self, form: GapFormId, symbol: Option<SymbolId>) {
        let (site, section) = (self.site, self.section());
        section.gaps.push(Gap { offset: section.bytes.len() as u32, site, form, symbol });
    }

    #[inline(always)]
    fn refer(&mut self, user: User<'i>, value: Value) {
        let form = self.reference_forms.find_or_add(user, value);
        let (site, section) = (self.site, self.section());
        section.references.push(Reference { place: section.end(), site, form, symbol: value.plus });
    }

    pub(crate) fn align(&mut self, log2: u8, fill: Option<u8>, most: Option<u32>) {
        if log2 > 0 {
            let section = self.section();
            section.align_log2 = section.align_log2.max(log2);
            let form = self.gap_forms.of_alignment(Alignment { log2, fill, most });
            self.add_gap_of(form, None);
        }
    }

    /// Whether the current place is known to be so aligned.
    fn is_aligned(&mut self, wanted: u8) -> bool {
        let section = self.section();
        let (end, last) = (section.end().bytes, section.gaps.last().copied());
        last.is_some_and(|gap| {
            matches!(self.gap_forms[&gap], GapKind::Align(Alignment { log2, most: None, .. }) if log2 >= wanted)
                && (end - gap.offset).trailing_zeros() >= wanted.into()
        })
    }

    fn align_with_labels(&mut self, log2: u8, fill: Option<u8>, most: Option<u32>) {
        self.keep_labels_here();
        self.align(log2, fill, most);
        let (section, place) = (self.current_id(), self.section().end());
        for &label in &self.last_labels {
            self.symbols[label].definition = Definition::At(section, place);
        }
    }

    /// Forgets the last labels if anything has come after them.
    fn keep_labels_here(&mut self) {
        let is_here = |&label: &SymbolId| matches!(self.symbols[label].definition, Definition::At(section, place) if self.position() == Some((section, place)));
        if !self.last_labels.first().is_some_and(is_here) {
            self.last_labels.clear();
        }
    }

    pub(crate) fn datum(&mut self, size: u8, value: Value) -> Result<(), String> {
        let number = match value.constant() {
            Some(number) => wrap(number, 8 * u32::from(size)).ok_or_else(|| too_large(number, size))?,
            None => {
                self.refer(User::Data(size), value);
                0
            }
        };
        self.integer(size, number as u64 & u64::MAX >> (64 - 8 * size));
        Ok(())
    }

    /// The number fits in `size` bytes.
    #[inline]
    pub(crate) fn integer(&mut self, size: u8, number: u64) {
        self.instruction(self.isa.in_memory(number.into(), size), size);
    }

    pub(crate) fn leb128(&mut self, is_signed: bool, value: Value) {
        match value.constant() {
            Some(number) => self.section().bytes.extend_from_slice(leb128(number, is_signed).bytes()),
            None => self.add_gap(GapKind::Leb128 { is_signed }, value),
        }
    }

    pub(crate) fn fill(&mut self, pattern: &[u8], count: Value) {
        let bytes =
            count.constant().and_then(|count| u64::try_from(count).ok()?.checked_mul(pattern.len() as u64));
        match bytes.filter(|&bytes| bytes <= MOST_WRITTEN_OUT && self.filled < MAX_OBJECT_BYTES / 16) {
            Some(bytes) => {
                self.filled += bytes;
                self.section().bytes.extend(pattern.iter().cycle().take(bytes as usize));
            }
            None => {
                let mut padded = [0; 8];
                padded[..pattern.len()].copy_from_slice(pattern);
                self.add_gap(GapKind::Fill(padded, pattern.len() as u8), count);
            }
        }
    }

    pub(crate) fn set_attribute(&mut self, symbol: SymbolId, attribute: Attribute) {
        self.symbols[symbol].attributes_mut().add(match attribute {
            Attribute::Binding(binding) => Attributes { binding: Some(binding), ..Attributes::default() },
            Attribute::Visibility(visibility) => Attributes { visibility, ..Attributes::default() },
            Attribute::Type(ty) => Attributes { ty, ..Attributes::default() },
        });
    }

    /// A local one gets its room in `.bss` at once.
    pub(crate) fn common(
        &mut self,
        symbol: SymbolId,
        size: u64,
        align: Option<u64>,
        is_local: bool,
    ) -> Result<(), String> {
        let align = align.unwrap_or(size.min(MOST_NATURAL_ALIGN).next_power_of_two());
        let attributes = self.symbols[symbol].attributes_mut();
        (attributes.ty, attributes.size) =
            (attributes.ty.max(SymbolType::Object), Some(Value::number(size as i64)));
        if !is_local && attributes.binding != Some(Binding::Local) {
            attributes.binding.get_or_insert(Binding::Global);
            return self.symbols.define(symbol, Definition::Common { align }, self.site);
        }
        let zeros = self.section_id(&syntax::Section::named(b".bss"), None)?;
        let outer = self.current.replace(zeros);
        self.align(align.ilog2() as u8, None, None);
        let outcome = self.define(symbol).map(|()| self.fill(&[0], Value::number(size as i64)));
        self.current = outer;
        outcome
    }

    pub(crate) fn add_row(&mut self, row: syntax::SourceLine) {
        let (site, section) = (self.site, self.section());
        section.rows.push((section.end(), row, site));
    }

    pub(crate) fn add_frame_step(&mut self, step: syntax::Frame, symbol: Option<SymbolId>) {
        let (site, section) = (self.site, self.section());
        section.frame_steps.push(FrameStep { place: section.end(), site, step, symbol });
    }
}

pub fn leb128(number: i64, is_signed: bool) -> Leb128 {
    if is_signed { Leb128::signed(number) } else { Leb128::unsigned(number as u64) }
}

pub fn too_large(number: i64, size: u8) -> String {
    format!("{number} doesn't fit in {} bits", 8 * size)
}
