//! Everything that compiling for a processor needs.

use crate::description::Description;
use crate::digest::Digest;
use crate::evaluate::{Environment, evaluate};
use crate::expr::{Expr, HookFn, SizeGoal};
use crate::id::{FeatureId, HookId, ImmId};
use crate::key::Key;
use crate::packed::{Bytes, Packer, Unpacker};
use crate::tables::{Support, Tables, op_index};
use crate::trees::Trees;

#[derive(Clone, Debug)]
pub struct Target {
    pub description: Description,
    pub digest: Digest,
    pub tables: Tables,
    /// One for each of the description's hooks. A rule that calls one that is missing doesn't apply.
    pub hooks: Vec<HookFn>,
    /// Its encodings, which stay packed until an object is wanted. It is empty if the description has none.
    pub instruction_set: Bytes,
    /// The bytes in the program that all this is read from. It is empty if the target was made in this process.
    pub stored: &'static [u8],
}

/// How a function is being compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// A bit for each `FeatureId`.
    pub features: u128,
    pub pic: bool,
    pub optimize: bool,
    pub size: SizeGoal,
}

impl Mode {
    pub const MAX_FEATURES: usize = 128;

    /// With the default features.
    pub fn new(description: &Description, pic: bool, optimize: bool) -> Mode {
        let mut mode = Mode { features: 0, pic, optimize, size: SizeGoal::None };
        for (index, _) in description.features.iter().enumerate().filter(|(_, feature)| feature.default) {
            mode.enable(description, FeatureId::new(index));
        }
        mode
    }

    pub fn is_small(&self) -> bool {
        self.size != SizeGoal::None
    }

    pub fn has(&self, feature: FeatureId) -> bool {
        feature.index() < Mode::MAX_FEATURES && self.features >> feature.0 & 1 != 0
    }

    /// Turns on a feature and those that it implies.
    pub fn enable(&mut self, description: &Description, feature: FeatureId) {
        if feature.index() < Mode::MAX_FEATURES && !self.has(feature) {
            self.features |= 1 << feature.0;
            description[feature].implies.iter().for_each(|&implied| self.enable(description, implied));
        }
    }

    /// Turns off a feature and those that imply it.
    pub fn disable(&mut self, description: &Description, feature: FeatureId) {
        for other in (0..description.features.len()).map(FeatureId::new) {
            let mut implied = Mode::default();
            implied.enable(description, other);
            self.features &= !(u128::from(implied.has(feature)) << other.0);
        }
    }
}

impl Environment for Mode {
    fn feature(&self, feature: FeatureId) -> Option<bool> {
        Some(self.has(feature))
    }

    fn pic(&self) -> Option<bool> {
        Some(self.pic)
    }

    fn size_goal(&self) -> Option<SizeGoal> {
        Some(self.size)
    }
}

/// Answers calls of hooks, and questions about the mode.
struct Setting<'a>(&'a Target, Mode);

impl Environment for Setting<'_> {
    fn feature(&self, feature: FeatureId) -> Option<bool> {
        self.1.feature(feature)
    }

    fn pic(&self) -> Option<bool> {
        self.1.pic()
    }

    fn hook(&self, hook: HookId, arguments: &[i128]) -> Option<i128> {
        self.0.call_hook(hook, arguments)
    }
}

impl Target {
    pub fn new(description: Description, tables: Tables, instruction_set: Bytes) -> Target {
        let digest = Digest::new(&description);
        Target { description, digest, tables, hooks: Vec::new(), instruction_set, stored: &[] }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (Target { description, digest, tables, .. }, mut packer) = (self, Packer::default());
        packer.value(&(description, digest, tables));
        packer.list(&description.customs);
        packer.list(&description.insts);
        packer.list(&description.imms);
        packer.list(&description.functions);
        packer.list(&description.assembler.constraints);
        packer.rows(&digest.insts);
        packer.rows(&digest.register_forms);
        packer.list(&digest.callees);
        packer.bytes(&tables.trees.0);
        packer.list(&tables.outcomes);
        packer.list(&tables.exprs);
        packer.list(&tables.rules);
        packer.list(&tables.support);
        packer.0.extend_from_slice(&self.instruction_set);
        packer.0
    }

    /// Reads what `to_bytes` of this same version wrote.
    pub fn from_bytes(bytes: &'static [u8], hooks: &[HookFn]) -> Option<Target> {
        let mut unpacker = Unpacker(bytes.into());
        let (mut description, mut digest, mut tables): (Description, Digest, Tables) = unpacker.value()?;
        description.customs = unpacker.list()?;
        description.insts = unpacker.list()?;
        description.imms = unpacker.list()?;
        description.functions = unpacker.list()?;
        description.assembler.constraints = unpacker.list()?;
        digest.insts = unpacker.rows()?;
        digest.register_forms = unpacker.rows()?;
        digest.callees = unpacker.list()?;
        tables.trees = Trees(unpacker.bytes()?);
        tables.outcomes = unpacker.list()?;
        tables.exprs = unpacker.list()?;
        tables.rules = unpacker.list()?;
        tables.support = unpacker.list()?;
        Some(Target {
            description,
            digest,
            tables,
            hooks: hooks.to_vec(),
            instruction_set: unpacker.0,
            stored: bytes,
        })
    }

    pub fn call_hook(&self, hook: HookId, arguments: &[i128]) -> Option<i128> {
        self.hooks.get(hook.index())?(arguments)
    }

    /// The value of an expression that names no variable.
    pub fn evaluate(&self, expr: &Expr, locals: &[i128], mode: Mode) -> Option<i128> {
        evaluate(expr, &self.description.functions, locals, &Setting(self, mode))
    }

    /// Whether a guard over the mode holds. An absent guard always holds.
    pub fn holds(&self, guard: &Option<Expr>, mode: Mode) -> bool {
        guard.as_ref().is_none_or(|guard| self.evaluate(guard, &[], mode).is_some_and(|holds| holds != 0))
    }

    /// Whether an `Imm` accepts a constant, which is read as signed.
    pub fn imm_accepts(&self, imm: ImmId, value: i128, mode: Mode) -> bool {
        self.evaluate(&self.description[imm].accepts, &[value], mode).is_some_and(|fits| fits != 0)
    }

    /// Whether every node with this key can be compiled, by a pattern, a lowering or a library routine.
    #[inline]
    pub fn supports(&self, key: Key, mode: Mode) -> bool {
        self.has_support(key, mode, false)
    }

    /// Whether a pattern takes every node with this key as it is.
    #[inline]
    pub fn covers(&self, key: Key, mode: Mode) -> bool {
        self.has_support(key, mode, true)
    }

    #[inline(always)]
    fn has_support(&self, key: Key, mode: Mode, must_cover: bool) -> bool {
        let Some(list) = op_index(key.op).and_then(|index| self.tables.support.get(index)) else {
            return false;
        };
        for Support { key: known, covered, condition } in list {
            if (known.subject, known.second) == (key.subject, key.second)
                && (*covered || !must_cover)
                && (known.access == key.access || known.access.includes(key.access))
                && condition.is_none_or(|condition| self.condition_holds(condition, mode))
            {
                return true;
            }
        }
        false
    }

    #[inline(never)]
    fn condition_holds(&self, condition: u32, mode: Mode) -> bool {
        self.evaluate(&self.tables.exprs[condition as usize], &[], mode).is_some_and(|holds| holds != 0)
    }
}
