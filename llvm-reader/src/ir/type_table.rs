//! Arrays and structures, and the size and alignment of every type.

use crate::limits::{MAX_NESTING, MAX_TYPE_BYTES};
use crate::{Align, DataLayout, Type, TypeKind};
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

/// The types of a module. Bodies add to it as they are read, from any thread.
#[derive(Debug)]
pub struct Types {
    pub layout: DataLayout,
    aggregates: boxcar::Vec<Entry>,
    interned: Mutex<FxHashMap<Aggregate, Type>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Array {
        element: Type,
        len: u64,
    },
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// `type opaque`, which has no size. Only a declared global has such a type.
    Opaque,
}

#[derive(Debug)]
struct Entry {
    shape: Aggregate,
    offsets: Box<[u64]>,
    facts: Facts,
}

#[derive(Clone, Copy, Debug)]
struct Facts {
    size: u64,
    align: Align,
    scalars: u64,
    depth: u32,
    sized: bool,
    scalable: bool,
}

impl Types {
    /// The shape of an array or structure type.
    pub fn aggregate(&self, ty: Type) -> Option<&Aggregate> {
        self.entry(ty).map(|entry| &entry.shape)
    }

    /// The type and byte offset of one member of an array or structure.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let entry = self.entry(ty)?;
        match &entry.shape {
            &Aggregate::Array { element, len } => {
                (index < len).then(|| (element, index * self.size_of(element)))
            }
            Aggregate::Struct { fields, .. } => {
                let index = usize::try_from(index).ok()?;
                Some((*fields.get(index)?, entry.offsets[index]))
            }
            Aggregate::Opaque => None,
        }
    }

    /// The bytes between neighbours in an array; for a scalable type, when `vscale` is 1.
    pub fn size_of(&self, ty: Type) -> u64 {
        self.align_of(ty).round_up(self.store_size_of(ty))
    }

    /// The bytes that a store may write.
    #[inline]
    pub fn store_size_of(&self, ty: Type) -> u64 {
        self.entry(ty).map_or_else(|| self.layout.bits_of(ty).div_ceil(8), |entry| entry.facts.size)
    }

    /// The alignment that the ABI requires.
    #[inline]
    pub fn align_of(&self, ty: Type) -> Align {
        self.entry(ty).map_or_else(|| self.layout.alignments(ty).abi, |entry| entry.facts.align)
    }

    /// The alignment of a global or an `alloca` that states none.
    pub fn preferred_align_of(&self, ty: Type) -> Align {
        match self.aggregate(ty) {
            Some(&Aggregate::Array { element, .. }) => self.preferred_align_of(element),
            _ => self.layout.alignments(ty).preferred.max(self.align_of(ty)),
        }
    }

    /// Whether the size is a multiple of `vscale`.
    pub fn is_scalable(&self, ty: Type) -> bool {
        self.entry(ty).map_or(ty.is_scalable_vector(), |entry| entry.facts.scalable)
    }

    pub fn is_sized(&self, ty: Type) -> bool {
        self.entry(ty).map_or(ty.has_scalars(), |entry| entry.facts.sized)
    }

    /// The IR spelling for a message, cut short when it is long.
    pub fn display(&self, ty: Type) -> String {
        let mut text = String::new();
        self.spell(ty, &mut text);
        text
    }
}

impl Types {
    pub(crate) fn new(layout: DataLayout) -> Self {
        Self { layout, aggregates: boxcar::Vec::new(), interned: Mutex::default() }
    }

    #[inline]
    fn entry(&self, ty: Type) -> Option<&Entry> {
        self.aggregates.get(ty.aggregate_index()?)
    }

    /// The type of a member that is known to be in range.
    pub(crate) fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.aggregate(ty)? {
            Aggregate::Array { element, .. } => Some(*element),
            _ => Some(self.member(ty, index)?.0),
        }
    }

    /// How many scalars a value of this type holds. An empty aggregate is one, and so is each 64 bits of a scalar.
    pub fn scalar_count(&self, ty: Type) -> u64 {
        let in_lanes =
            || ty.lanes().map_or(1, u64::from) * self.layout.bits_of(ty.scalar()).div_ceil(64).max(1);
        self.entry(ty).map_or_else(in_lanes, |entry| entry.facts.scalars)
    }

    pub fn intern(&self, shape: Aggregate) -> Result<Type, String> {
        let mut interned = self.interned.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&ty) = interned.get(&shape) {
            return Ok(ty);
        }
        let ty = Type::from_aggregate_index(self.aggregates.push(self.lay_out(shape.clone())?));
        interned.insert(shape, ty);
        Ok(ty)
    }

    fn lay_out(&self, shape: Aggregate) -> Result<Entry, String> {
        let (members, repeat, packed) = match &shape {
            Aggregate::Array { element, len } => (std::slice::from_ref(element), *len, false),
            Aggregate::Struct { fields, packed } => (&fields[..], 1, *packed),
            Aggregate::Opaque => (&[][..], 0, false),
        };
        let sized = shape != Aggregate::Opaque;
        let scalable = members.iter().any(|&member| self.is_scalable(member));
        let mut facts = Facts { size: 0, align: Align::ONE, scalars: 0, depth: 1, sized, scalable };
        let mut offsets = Vec::with_capacity(members.len());
        for &member in members {
            let align = if packed { Align::ONE } else { self.align_of(member) };
            let offset = align.round_up(facts.size);
            offsets.push(offset);
            facts.size = self.size_of(member).saturating_mul(repeat).saturating_add(offset);
            if facts.size > MAX_TYPE_BYTES {
                return Err(format!("this type is larger than the limit of {MAX_TYPE_BYTES} bytes"));
            }
            facts.align = facts.align.max(align);
            facts.scalars = self.scalar_count(member).saturating_mul(repeat).saturating_add(facts.scalars);
            facts.depth = facts.depth.max(self.entry(member).map_or(1, |entry| entry.facts.depth + 1));
            // A mixture of fixed and scalable members has no offsets.
            facts.sized &= self.is_sized(member) && self.is_scalable(member) == scalable;
        }
        if facts.depth > MAX_NESTING {
            return Err(format!("this type nests deeper than the limit of {MAX_NESTING}"));
        }
        if matches!(shape, Aggregate::Struct { packed: false, .. }) {
            facts.size = facts.align.round_up(facts.size);
            facts.align = facts.align.max(self.layout.aggregate_align());
        }
        facts.scalars = facts.scalars.max(1);
        Ok(Entry { shape, offsets: offsets.into(), facts })
    }

    fn spell(&self, ty: Type, text: &mut String) {
        const LONG: usize = 100;
        match (ty.kind(), self.aggregate(ty)) {
            (TypeKind::Aggregate, _) if text.len() > LONG => text.push_str("..."),
            (_, Some(&Aggregate::Array { element, len })) => {
                _ = write!(text, "[{len} x ");
                self.spell(element, text);
                text.push(']');
            }
            (_, Some(Aggregate::Struct { fields, packed })) => {
                text.push_str(if *packed { "<{" } else { "{" });
                for (index, &field) in fields.iter().enumerate() {
                    text.push_str(if index == 0 { " " } else { ", " });
                    if text.len() > LONG {
                        text.push_str("...");
                        break;
                    }
                    self.spell(field, text);
                }
                text.push_str(if *packed { " }>" } else { " }" });
            }
            (_, Some(Aggregate::Opaque)) => text.push_str("opaque"),
            (_, None) => _ = write!(text, "{ty:?}"),
        }
    }
}
