//! Reads a function's debug records: which variables there are, and what each is bound to from where on.

use llvm_reader::{Body, DebugRecord, DebugRecordKind, InstId, MetadataRef, Op};
use rustc_hash::FxHashMap;

use super::expression::{Compiler, DiExpression, Recipes};
use super::fields::{self, Fields};
use super::recipe::{Piece, Recipe};
use super::scopes::Scopes;
use crate::Unit;
use machine::mir::Function;

/// How many of a variable's places in memory are searched for one that has a member.
const MAX_HOMES: usize = 16;

pub struct Variable {
    pub node: MetadataRef,
    pub scope: usize,
    pub whole: Piece,
    /// The bindings of one that never leaves its place in the frame, in order.
    pub fixed: Option<Vec<u32>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Binding {
    pub variable: u32,
    pub piece: Piece,
    /// Absent if the piece is lost.
    pub recipe: Option<Recipe>,
    /// The recipe names the memory that the variable was declared in.
    pub is_home: bool,
}

/// A piece of a variable follows a binding. Only one at home may be wider than the piece.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bound {
    pub variable: u32,
    pub piece: Piece,
    pub binding: u32,
}

#[derive(Default)]
pub struct Bindings {
    pub variables: Vec<Variable>,
    /// Without repeats.
    pub all: Vec<Binding>,
    /// Each binding that isn't fixed, after the instruction before which it starts to hold. In order.
    pub changes: Vec<(InstId, Bound)>,
}

struct Reader<'a, 'm> {
    unit: &'a Unit<'a>,
    body: &'a Body<'a>,
    compiler: Compiler<'a>,
    scopes: &'a mut Scopes<'m>,
    variables: FxHashMap<(MetadataRef, Option<MetadataRef>), Option<u32>>,
    sizes: FxHashMap<MetadataRef, Option<u32>>,
    ids: FxHashMap<Binding, u32>,
    /// The last instruction that has each `DIAssignID`.
    assignments: FxHashMap<MetadataRef, InstId>,
    /// For each variable, the memory that its assignments go to.
    homes: FxHashMap<u32, Vec<u32>>,
    found: Bindings,
}

impl Bindings {
    pub fn read(unit: &Unit, body: &Body, function: &Function, scopes: &mut Scopes) -> Self {
        let (variables, sizes, ids, homes, found) = Default::default();
        let (compiler, assignments) =
            (Compiler::new(unit, Some((body, function))), body.assignments.iter().copied().collect());
        let mut reader =
            Reader { unit, body, compiler, scopes, variables, sizes, ids, assignments, homes, found };
        for record in &body.debug_records {
            if function.source_map.blocks.get(record.before.index()).is_some_and(Option::is_some) {
                reader.record(record);
            }
        }
        let mut found = reader.found;
        found.find_fixed();
        found.changes.sort_by_key(|&(before, _)| before);
        found
    }

    fn find_fixed(&mut self) {
        let Bindings { variables, all, changes } = self;
        let mut order: Vec<u32> = (0..all.len() as u32).collect();
        let binding = |id: u32| &all[id as usize];
        order.sort_by_key(|&id| (binding(id).variable, binding(id).piece.start, !binding(id).piece.end));
        for ids in order.chunk_by(|&a, &b| binding(a).variable == binding(b).variable) {
            let mut widest: Vec<u32> = Vec::new();
            let is_fixed = ids.iter().all(|&id| {
                let Binding { piece, recipe, is_home, .. } = binding(id);
                let outer =
                    widest.last().map(|&last| binding(last).piece).filter(|last| last.overlaps(*piece));
                widest.extend(outer.is_none().then_some(id));
                *is_home
                    && recipe.as_ref().is_some_and(|recipe| recipe.registers().next().is_none())
                    && outer.is_none_or(|outer| outer != *piece && outer.contains(*piece))
            });
            variables[binding(ids[0]).variable as usize].fixed = is_fixed.then_some(widest);
        }
        changes.retain(|(_, bound)| variables[bound.variable as usize].fixed.is_none());
    }
}

impl Reader<'_, '_> {
    fn record(&mut self, record: &DebugRecord) -> Option<()> {
        let variable = self.variable(record)?;
        let whole = self.found.variables[variable as usize].whole;
        let expression = DiExpression::read(self.unit, Some(record.expression), whole)?;
        let (piece, values) = (expression.piece, &self.body[record.values]);
        let at_home = |recipe| Binding { variable, piece, recipe, is_home: true };
        match record.kind {
            DebugRecordKind::Value => {}
            DebugRecordKind::Declare => {
                let recipe = self.compiler.memory(values, &expression);
                self.change(record.before, at_home(recipe));
                return Some(());
            }
            // Memory has the value if the store still exists, though one that was moved on comes too late.
            DebugRecordKind::Assign { id, address, address_expression } => {
                let recipe = address.and_then(|address| {
                    let expression = DiExpression::read(self.unit, Some(address_expression), whole)?;
                    self.compiler.memory(&[self.body[address]], &expression)
                });
                if let (Some(&store), Some(_)) = (self.assignments.get(&id), &recipe) {
                    let is_late = store >= record.before && !self.is_near(record.before, store);
                    let before = if is_late { InstId::new(store.index() + 1) } else { record.before };
                    self.assign(before, at_home(recipe));
                    if !is_late {
                        return Some(());
                    }
                }
            }
        }
        let recipes =
            if values.is_empty() { Recipes::new() } else { self.compiler.value(values, &expression) };
        if recipes.first().is_none_or(|&(first, _)| first != piece) {
            self.change(record.before, Binding { variable, piece, recipe: None, is_home: false });
        }
        for (piece, recipe) in recipes {
            self.change(record.before, Binding { variable, piece, recipe: Some(recipe), is_home: false });
        }
        Some(())
    }

    /// Whether only a few instructions, none of them a call or a branch, lie between the two.
    fn is_near(&self, from: InstId, to: InstId) -> bool {
        const FEW: usize = 4;
        let between = &self.body.insts[from.index()..to.index()];
        between.len() <= FEW
            && !between.iter().any(|it| it.op.is_terminator() || matches!(it.op, Op::Call(_)))
    }

    fn variable(&mut self, record: &DebugRecord) -> Option<u32> {
        let module = self.unit.module;
        let inlined_at = module.location(record.location?)?.inlined_at;
        *self.variables.entry((record.variable, inlined_at)).or_insert_with(|| {
            let fields = Fields::read(module, record.variable);
            let (scope, _) = self
                .scopes
                .find((fields.node("scope").filter(|_| fields.kind == "DILocalVariable")?, inlined_at));
            let size = |ty| *self.sizes.entry(ty).or_insert_with(|| fields::size_of(module, ty));
            let whole = Piece::whole(fields.node("type").and_then(size));
            self.found.variables.push(Variable { node: record.variable, scope, whole, fixed: None });
            Some(self.found.variables.len() as u32 - 1)
        })
    }

    /// An assignment to a member goes back to the home of the whole, so that the pieces can join again.
    fn assign(&mut self, before: InstId, binding: Binding) {
        let Binding { variable, piece, .. } = binding;
        let homes = self.homes.get(&variable).into_iter().flatten().take(MAX_HOMES);
        match homes.copied().find(|&id| self.found.all[id as usize].piece.contains(piece)) {
            Some(binding) => self.found.changes.push((before, Bound { variable, piece, binding })),
            None => {
                let id = self.change(before, binding);
                self.homes.entry(variable).or_default().push(id);
            }
        }
    }

    fn change(&mut self, before: InstId, binding: Binding) -> u32 {
        let Binding { variable, piece, .. } = binding;
        let id = *self.ids.entry(binding).or_insert_with_key(|binding| {
            self.found.all.push(binding.clone());
            self.found.all.len() as u32 - 1
        });
        self.found.changes.push((before, Bound { variable, piece, binding: id }));
        id
    }
}
