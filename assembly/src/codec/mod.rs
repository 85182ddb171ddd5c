//! Operands to bits and back, without any text. The layouts of an instruction are worked out when they are first needed.

pub mod layout;
mod slot;

use std::sync::OnceLock;

use dag_core::description::Description;
use dag_core::evaluate::{Environment, evaluate};
use dag_core::expr::{Expr, HookFn};
use dag_core::id::{FeatureId, HookId, ImmId, VarId};
use dag_core::lazy::LazyList;
use dag_core::packed::{PackedList, Unpacker};
use dag_core::ty::sign_extend;
use smallvec::SmallVec;

use self::layout::Variant;
pub(crate) use self::slot::StoredSlot;
pub use self::slot::{Choice, Slot};
use crate::set::*;

/// An instruction set together with its description. It can be shared among threads.
pub struct Codec<'a> {
    pub description: &'a Description,
    pub set: &'a InstructionSet,
    hooks: &'a [HookFn],
    /// For each instruction, one for each choice of its operands' forms. Recipes need none of them.
    variants: OnceLock<LazyList<LazyList<Variant>>>,
    pub(crate) recipes: RecipeBook<'a>,
}

/// The set's [`Recipes`], where every instruction finds them in one step.
pub(crate) struct RecipeBook<'a> {
    pub roots: &'a [u8],
    pub pool: &'a [u8],
    pub slots: PackedList<StoredSlot>,
}

/// An instruction with a form chosen for each of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariantId {
    pub instruction: InstructionId,
    /// The position of each form among those of its operand, as the digits of one number, the first lowest.
    pub choice: u16,
}

/// What a guard or a computed field may ask.
struct Questions<'q> {
    hooks: &'q [HookFn],
    mode: u128,
    /// The value and the width of each variable.
    variable: &'q dyn Fn(usize) -> Option<(i64, u32)>,
}

impl Environment for Questions<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        (self.variable)(var.index()).map(|(value, bits)| (i128::from(value) as u128, bits))
    }

    fn feature(&self, feature: FeatureId) -> Option<bool> {
        Some(self.mode.checked_shr(feature.0.into())? & 1 != 0)
    }

    fn hook(&self, hook: HookId, arguments: &[i128]) -> Option<i128> {
        self.hooks.get(hook.index())?(arguments)
    }
}

impl<'a> Codec<'a> {
    pub fn new(description: &'a Description, set: &'a InstructionSet, hooks: &'a [HookFn]) -> Self {
        let Recipes { roots, pool, slots } = &set.recipes;
        let recipes = RecipeBook { roots, pool, slots: Unpacker(slots.clone()).list().unwrap_or_default() };
        Codec { description, set, hooks, variants: OnceLock::new(), recipes }
    }

    /// The features and options that are on at the start of a file.
    pub fn mode(&self, features: u128) -> u128 {
        features | self.set.default_options
    }

    /// The bits of a mode that are options, and not features.
    pub fn option_bits(&self) -> u128 {
        u128::MAX.checked_shl(self.description.features.len() as u32).unwrap_or(0)
    }

    #[inline]
    pub fn variant(&self, id: VariantId) -> &Variant {
        let all = self
            .variants
            .get_or_init(|| LazyList::new(self.set.instructions.len()))
            .get_or_init(id.instruction.index(), || LazyList::new(self.variants_of(id.instruction).count()));
        all.get_or_init(id.choice.into(), || Variant::new(self.set, self.description, id, self.forms_of(id)))
    }

    pub fn variants_of(&self, instruction: InstructionId) -> impl Iterator<Item = VariantId> + use<> {
        let operands = self.set[instruction].definition.operands();
        let count: usize = operands.map(|(_, operand, _)| self.set[operand].forms.len()).product();
        (0..count).map(move |choice| VariantId { instruction, choice: choice as u16 })
    }

    pub fn all_variants(&self) -> impl Iterator<Item = VariantId> {
        (0..self.set.instructions.len()).flat_map(|index| self.variants_of(InstructionId::new(index)))
    }

    fn forms_of(&self, id: VariantId) -> SmallVec<[FormId; 2]> {
        let mut rest = usize::from(id.choice);
        let choose = |(_, operand, _): (_, OperandId, _)| {
            let forms = &self.set[operand].forms;
            let form = forms[rest % forms.len()];
            rest /= forms.len();
            form
        };
        self.set[id.instruction].definition.operands().map(choose).collect()
    }

    /// The value of an expression over variables, if it has one that 64 bits hold.
    pub fn evaluate(
        &self,
        expr: &Expr,
        mode: u128,
        variable: &dyn Fn(usize) -> Option<(i64, u32)>,
    ) -> Option<i64> {
        narrow(evaluate(
            expr,
            &self.description.functions,
            &[],
            &Questions { hooks: self.hooks, mode, variable },
        )?)
    }

    /// Calls one of the functions of an `Imm` or a `Fixup`. An absent one changes nothing.
    #[inline]
    pub fn call(&self, function: &Option<Expr>, argument: i64) -> Option<i64> {
        function.as_ref().map_or(Some(argument), |function| self.apply(function, argument))
    }

    /// The least argument for which a function gives `result`. The search finds it if the function never falls, as
    /// one that scales or offsets a distance doesn't.
    pub fn argument_for(&self, function: &Option<Expr>, result: i64) -> Option<i64> {
        const REACH: i64 = 1 << 48;
        let Some(function) = function else { return Some(result) };
        let (mut low, mut high) = (-REACH, REACH);
        while low < high {
            let middle = (low + high) >> 1;
            if self.apply(function, middle)? < result { low = middle + 1 } else { high = middle }
        }
        (self.apply(function, low) == Some(result)).then_some(low)
    }

    fn apply(&self, function: &Expr, argument: i64) -> Option<i64> {
        let questions = Questions { hooks: self.hooks, mode: 0, variable: &|_| None };
        narrow(evaluate(function, &self.description.functions, &[argument.into()], &questions)?)
    }

    #[inline]
    pub fn accepts(&self, imm: ImmId, value: i64) -> bool {
        match self.set[imm].bounds {
            Some((least, most)) => (least..=most).contains(&value),
            None => {
                wrap(value, self.description[imm].ty.bits()) == Some(value)
                    && self.apply(&self.description[imm].accepts, value).is_some_and(|holds| holds != 0)
            }
        }
    }

    /// The constant that a number in the text stands for, whether the `Imm` accepts it or not.
    #[inline]
    pub fn read_immediate(&self, imm: ImmId, written: i64) -> Option<i64> {
        let value = wrap(self.call(&self.set[imm].parse, written)?, self.description[imm].ty.bits())?;
        let is_faithful =
            self.set[imm].parse.is_none() || self.call(&self.description[imm].print, value) == Some(written);
        is_faithful.then_some(value)
    }

    /// The bytes of an instruction's image, in the order of their addresses from the lowest up.
    #[inline]
    pub fn in_memory(&self, image: u128, length: u8) -> u128 {
        if self.description.big_endian { reversed(image, length) } else { image }
    }

    /// The image of the instruction that starts `bytes`, if there are enough of them.
    pub fn image(&self, bytes: &[u8], length: u8) -> Option<u128> {
        let mut buffer = [0; MAX_LENGTH];
        buffer[..length.into()].copy_from_slice(bytes.get(..length.into())?);
        Some(self.in_memory(u128::from_le_bytes(buffer), length))
    }

    /// The name of a feature or an option, by its bit in a mode.
    pub fn mode_name(&self, bit: u32) -> &'a str {
        let features = &self.description.features;
        features
            .get(bit as usize)
            .map_or_else(|| &self.set.options[bit as usize - features.len()], |it| &it.name)
    }
}

fn reversed(image: u128, length: u8) -> u128 {
    image.swap_bytes().checked_shr(128 - 8 * u32::from(length)).unwrap_or(0)
}

fn narrow(value: i128) -> Option<i64> {
    i64::try_from(value).ok().or_else(|| u64::try_from(value).ok().map(u64::cast_signed))
}

/// Reads a number as a signed one of so many bits, if it fits in them with or without a sign.
#[inline]
pub fn wrap(value: i64, bits: u32) -> Option<i64> {
    if bits >= 64 {
        return Some(value);
    }
    (value >> bits == 0 || value >> (bits - 1) == -1).then(|| sign_extend(value as u128, bits) as i64)
}
