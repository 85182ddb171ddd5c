//! Works out values, given where each section's gaps end.

use assembly::syntax::{SymbolType, calculate};
use assembly::{SymbolId, Value};
use rustc_hash::FxHashMap;

use super::layout::Layout;
use crate::draft::{Definition, Draft, SectionId, Symbol};

/// How many symbols may be followed for one value. It ends a chain of definitions that leads back to itself.
const FUEL: u32 = 256;

/// What an address is counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Absolute,
    Section(SectionId),
    /// A symbol that the linker places.
    External(SymbolId),
}

#[derive(Clone, Copy)]
pub struct Location {
    pub base: Base,
    pub offset: i64,
}

#[derive(Clone, Copy)]
pub struct Locator<'l, 'i> {
    pub draft: &'l Draft<'i>,
    pub layout: &'l Layout,
    /// A file has none, and leaves relocations for whatever needs them.
    pub addresses: Option<&'l Addresses>,
}

/// Where everything lies, for code that is finished in memory.
pub struct Addresses {
    /// A section that isn't loaded has none.
    pub sections: Vec<Option<u64>>,
    pub externals: FxHashMap<SymbolId, u64>,
}

impl<'l, 'i> Locator<'l, 'i> {
    pub fn new(draft: &'l Draft<'i>, layout: &'l Layout) -> Self {
        Locator { draft, layout, addresses: None }
    }

    pub fn address(&self, location: Location, addresses: &Addresses) -> Result<i64, String> {
        let base = match location.base {
            Base::Absolute => 0,
            Base::Section(section) => {
                addresses.sections[section.index()].ok_or("this refers to a section that isn't loaded")?
            }
            Base::External(symbol) => *addresses.externals.get(&symbol).ok_or_else(|| {
                format!("{} is defined neither here nor in this process", self.draft.symbols.describe(symbol))
            })?,
        };
        Ok(location.offset.wrapping_add_unsigned(base))
    }

    #[inline]
    pub fn symbol(&self, id: SymbolId) -> Result<Location, String> {
        self.follow(id, &mut { FUEL })
    }

    #[inline(always)]
    fn follow(&self, id: SymbolId, fuel: &mut u32) -> Result<Location, String> {
        match self.draft.symbols[id].definition {
            Definition::At(section, place) => Ok(Location {
                base: Base::Section(section),
                offset: self.layout.address(section, place) as i64,
            }),
            Definition::Absent | Definition::Common { .. } => {
                Ok(Location { base: Base::External(id), offset: 0 })
            }
            ref other => self.follow_others(other, fuel),
        }
    }

    /// For a definition in terms of other symbols.
    fn follow_others(&self, definition: &Definition, fuel: &mut u32) -> Result<Location, String> {
        match *definition {
            Definition::At(..) | Definition::Absent | Definition::Common { .. } => {
                unreachable!("these name no other")
            }
            Definition::Equal(ref value) => self.follow_value(**value, fuel),
            Definition::Computed(ref operation) => {
                match operation.operands.map(|it| self.follow_value(it, fuel)) {
                    [Err(why), _] | [_, Err(why)] => Err(why),
                    [Ok(x), Ok(y)] if x.base == Base::Absolute && y.base == Base::Absolute => {
                        Ok(Location { offset: calculate(operation.operator, x.offset, y.offset)?, ..x })
                    }
                    _ => Err(format!(
                        "`{}` takes only numbers here, and distances within one section",
                        operation.operator
                    )),
                }
            }
            Definition::WeakAlias(target) => self.follow_value(Value::address(target, 0), fuel),
        }
    }

    fn follow_value(&self, value: Value, fuel: &mut u32) -> Result<Location, String> {
        *fuel =
            fuel.checked_sub(1).ok_or("a symbol is defined by itself, or by too long a chain of others")?;
        match self.terms_with(value, fuel)? {
            (location, None) => Ok(location),
            _ => Err("the two symbols of this difference don't lie in the same section".into()),
        }
    }

    /// The value without its modifier, and what is still to be subtracted from that.
    #[inline(always)]
    pub fn terms(&self, value: Value) -> Result<(Location, Option<Location>), String> {
        self.terms_with(value, &mut { FUEL })
    }

    #[inline(always)]
    fn terms_with(&self, value: Value, fuel: &mut u32) -> Result<(Location, Option<Location>), String> {
        let mut sum = match value.plus {
            Some(id) => self.follow(id, fuel)?,
            None => Location { base: Base::Absolute, offset: 0 },
        };
        sum.offset = sum.offset.wrapping_add(value.addend);
        let Some(minus) = value.minus else { return Ok((sum, None)) };
        let minus = self.follow(minus, fuel)?;
        let offset = sum.offset.wrapping_sub(minus.offset);
        Ok(match minus.base {
            Base::Absolute => (Location { offset, ..sum }, None),
            base if base == sum.base => (Location { base: Base::Absolute, offset }, None),
            _ => (sum, Some(minus)),
        })
    }

    pub fn number(&self, value: Value) -> Result<i64, String> {
        match self.terms(value)? {
            (Location { base: Base::Absolute, offset }, None) if value.modifier.is_none() => Ok(offset),
            _ => Err("this must be a number, or the distance between two places in one section".into()),
        }
    }

    /// The symbol that a reference to `id` refers to.
    #[inline]
    pub fn referent(&self, id: SymbolId) -> SymbolId {
        if let Definition::WeakAlias(target) = self.draft.symbols[id].definition { target } else { id }
    }

    /// The symbol, then the one that it is another name for, and so on.
    pub fn aliased(&self, id: SymbolId) -> impl Iterator<Item = &'l Symbol> {
        let symbols = &self.draft.symbols;
        let next = |symbol: &&Symbol| match &symbol.definition {
            Definition::Equal(value) if value.minus.is_none() => value.plus.map(|id| &symbols[id]),
            _ => None,
        };
        std::iter::successors(Some(&symbols[id]), next).take(FUEL as usize)
    }

    /// An alias has the type of its target, unless it states one.
    #[inline]
    pub fn type_of(&self, id: SymbolId) -> SymbolType {
        let symbol = &self.draft.symbols[id];
        let mut types = self.aliased(id).map(|symbol| symbol.attributes().ty);
        match symbol.definition {
            Definition::Equal(_) => types.find(|&ty| ty != SymbolType::None).unwrap_or_default(),
            _ => symbol.attributes().ty,
        }
    }

    /// Whether a reference to the symbol surely leads to its place in this file.
    #[inline]
    pub fn is_bound_here(&self, id: SymbolId) -> bool {
        let id = self.referent(id);
        self.draft.symbols[id].is_local() && self.type_of(id) != SymbolType::IndirectFunction
    }
}
