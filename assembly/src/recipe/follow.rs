//! Encodes an instruction by its recipes.

use dag_core::id::InstId;
use smallvec::SmallVec;

use super::format::*;
use super::packing::packed_image;
use crate::plan::Shape;
use crate::set::{FixupId, ModifierId};
use crate::{Choice, Codec, Emitter, Value};

/// The operands of an instruction, by position.
pub trait Operands<E> {
    fn shape(&self, position: usize) -> Shape;

    /// The value of an immediate, or the id of a register.
    fn number(&self, position: usize) -> Option<i64>;

    /// The value of a symbol or a label.
    fn address(&mut self, position: usize, emitter: &mut E) -> Option<Value>;
}

/// What recipes need of an emitter besides.
pub trait RecipeEmitter<'i>: Emitter<'i> {
    /// Emits a branch with the same choices as the last one that had this key, if it remembers that.
    fn repeat_branch(&mut self, _: BranchKey, _target: Value) -> Option<()> {
        None
    }

    /// Emits a branch, and may remember its choices.
    fn keyed_branch(&mut self, _: BranchKey, choices: &[Choice<'i>], target: Value) {
        self.branch(choices, target);
    }

    /// A relocation that changes no bytes.
    fn relocation(&mut self, fixup: FixupId, value: Value);
}

/// All that the choices of a branch depend on, if it has no immediate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BranchKey {
    /// The bytes of the pool that follow its recipe.
    rest: usize,
    indices: u64,
    opcodes: Link,
    ways: Ways,
}

/// A recipe whose tests have been made.
#[derive(Clone, Copy)]
struct Tested<'a> {
    links: Reader<'a>,
    /// A byte for each lookup, the last one lowest.
    indices: u64,
    opcodes: Link,
    ways: Ways,
    lookups: u8,
}

impl<'i> Codec<'i> {
    /// Emits as much of an instruction as its recipes decide. If that isn't all, it gives the first step that is left of
    /// the template's plan.
    #[inline(always)]
    pub fn follow_recipes<E: RecipeEmitter<'i>>(
        &'i self,
        inst: InstId,
        mode: &u128,
        operands: &mut impl Operands<E>,
        to: &mut E,
    ) -> Option<usize> {
        let (pool, mut step) = (Reader(self.recipes.pool), 0);
        let Some(root) = self.recipes.roots.get(inst.index() * Root::BYTES..(inst.index() + 1) * Root::BYTES)
        else {
            return Some(0);
        };
        let Root { mut node, opcodes, packing } = Root::read(root);
        if packing != UNDECIDED
            && let Some((image, length)) = packed_image(pool, packing, operands)
        {
            to.instruction(self.in_memory(image.into(), length), length);
            return None;
        }
        while node < DONE {
            let mut reader = pool.at(node);
            let Node { position, arms } = reader.one();
            if arms > 0 {
                let shape = code(operands.shape(position.into()));
                node =
                    reader.many::<Arm>(arms).find(|arm| arm.shape == shape).map_or(UNDECIDED, |arm| arm.node);
                continue;
            }
            let Recipe { next, symbol, .. } = reader.item(0, 0);
            let emitted = match symbol {
                UNDECIDED => self.emit_known(reader, opcodes, mode, operands, to),
                _ => self.emit_symbolic(reader, opcodes, mode, operands, to),
            };
            if emitted.is_none() {
                break;
            }
            (node, step) = (next, step + 1);
        }
        (node != DONE).then_some(step)
    }

    /// Follows the recipe that `reader` is at.
    #[inline(always)]
    fn emit_known<E: RecipeEmitter<'i>>(
        &'i self,
        reader: Reader,
        opcodes: Link,
        mode: &u128,
        operands: &impl Operands<E>,
        to: &mut E,
    ) -> Option<()> {
        let pool = Reader(self.recipes.pool);
        let tested = Tested::new(pool, opcodes, reader, mode, operands)?;
        let Way { image, length, .. } = tested.first_of(tested.ways, pool, operands)?;
        to.instruction(self.in_memory(image, length), length);
        Some(())
    }

    #[inline(never)]
    fn emit_symbolic<E: RecipeEmitter<'i>>(
        &'i self,
        reader: Reader,
        opcodes: Link,
        mode: &u128,
        operands: &mut impl Operands<E>,
        to: &mut E,
    ) -> Option<()> {
        let pool = Reader(self.recipes.pool);
        let (recipe, tested) =
            (reader.item::<Recipe>(0, 0), Tested::new(pool, opcodes, reader, mode, operands)?);
        let used: SymbolUse = pool.item(recipe.symbol, 0);
        let symbol = operands.address(used.position.into(), to)?;
        let modifier = used.modifier.checked_sub(1).map(ModifierId);
        let value = Value { modifier, addend: symbol.addend.wrapping_add(used.addend), ..symbol };
        if recipe.ways == 0 {
            to.relocation(FixupId(used.fixup), value);
            return Some(());
        }
        if used.is_branch != 0 && tested.ways.count_ones() > 1 {
            // Every number that goes into an image is tested, and the key holds none.
            let Tested { links, indices, opcodes, ways, .. } = tested;
            let key = (recipe.number_tests == 0).then_some(BranchKey {
                rest: links.0.len(),
                indices,
                opcodes,
                ways,
            });
            if key.and_then(|key| to.repeat_branch(key, value)).is_some() {
                return Some(());
            }
            let choices = self.choices(tested, operands)?;
            if choices.len() > 1 {
                match key {
                    Some(key) => to.keyed_branch(key, &choices, value),
                    None => to.branch(&choices, value),
                }
                return Some(());
            }
        }
        let Way { image, length, slot, .. } = tested.first_of(tested.ways, pool, operands)?;
        to.reference(self.recipes.slots[slot.into()].slot(), value);
        to.instruction(self.in_memory(image, length), length);
        Some(())
    }

    #[inline(never)]
    fn choices<E>(
        &'i self,
        tested: Tested,
        operands: &impl Operands<E>,
    ) -> Option<SmallVec<[Choice<'i>; 4]>> {
        let (mut choices, mut ways) = (SmallVec::new(), tested.ways);
        while ways != 0 {
            let Way { image, length, slot, .. } =
                tested.first_of(ways, Reader(self.recipes.pool), operands)?;
            let (slot, memory) =
                (self.recipes.slots[slot.into()].slot(), self.in_memory(image, length).to_le_bytes());
            Choice { slot, memory }.add_if_further(&mut choices);
            ways &= ways - 1;
        }
        Some(choices)
    }
}

impl<'a> Tested<'a> {
    /// `reader` is at the recipe.
    #[inline(always)]
    fn new<E>(
        pool: Reader,
        opcodes: Link,
        mut reader: Reader<'a>,
        mode: &u128,
        operands: &impl Operands<E>,
    ) -> Option<Self> {
        let recipe: Recipe = reader.one();
        let (mut ways, mut indices) = (recipe.ways, 0);
        if recipe.mode_tests | recipe.pair_tests != 0 {
            for ModeTest { bit, wanted, others } in reader.many(recipe.mode_tests) {
                ways &= unless((mode >> bit) as u8 & 1 == wanted, others);
            }
            for PairTest { one, other, others } in reader.many(recipe.pair_tests) {
                ways &= unless(operands.number(one.into())? == operands.number(other.into())?, others);
            }
        }
        for NumberTest { position, unused, bias, most, zeros, others } in reader.many(recipe.number_tests) {
            let biased = (operands.number(position.into())? << unused >> unused).wrapping_add(bias) as u64;
            ways &= unless((biased <= most) & (biased & zeros == 0), others);
        }
        for Lookup { position, count, least, table } in reader.many(recipe.lookups) {
            let index = operands.number(position.into())?.wrapping_sub(least) as u64;
            (index < count.into()).then_some(())?;
            ways &= pool.item::<Ways>(table, index as u32);
            indices = indices << u8::BITS | index;
        }
        Some(Tested { links: reader, indices, opcodes, ways, lookups: recipe.lookups })
    }

    /// The first of these ways, with the operands in its image.
    #[inline(always)]
    fn first_of<E>(self, ways: Ways, pool: Reader, operands: &impl Operands<E>) -> Option<Way> {
        let link: Link = self.links.item(0, (ways != 0).then(|| ways.trailing_zeros())?);
        let mut reader = Reader(pool.0.get(link as usize..)?);
        let mut way: Way = reader.one();
        let (mut low, mut indices) = (pool.item::<u64>(self.opcodes, way.opcode.into()), self.indices);
        for table in reader.many(self.lookups) {
            low ^= pool.item::<u64>(table, (indices as u8).into());
            indices >>= u8::BITS;
        }
        way.image ^= u128::from(low);
        for _ in 0..way.runs {
            let Run { position, from, to, mask } = reader.one();
            way.image ^= u128::from(operands.number(position.into())? as u64 >> from & mask) << to;
        }
        Some(way)
    }
}

/// The ways that a test leaves.
#[inline(always)]
fn unless(holds: bool, others: Ways) -> Ways {
    Ways::from(holds).wrapping_neg() | others
}
