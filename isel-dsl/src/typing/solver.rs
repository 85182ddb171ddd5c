//! Infers types: by unification where two must be equal, and then by elimination among those with registers.

use dag_core::op::Subject;
use dag_core::ty::Ty;

use super::relation::Relation;
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::failure::Outcome;
use crate::sources::Span;

const NEEDS_SHOWN: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TypeVar(usize);

struct TypeEntry {
    parent: usize,
    ty: Option<Ty>,
    /// What fixed the type, or else the term that has it.
    reason: Span,
}

#[derive(Clone, Copy)]
struct Need<'c> {
    relation: Relation,
    first: TypeVar,
    second: TypeVar,
    /// The operation, class or literal that imposes the constraint.
    needed_by: &'c str,
    span: Span,
}

pub struct TypeSolver<'c> {
    catalog: &'c Catalog,
    slots: Vec<TypeEntry>,
    needs: Vec<Need<'c>>,
    /// Types to fall back on.
    defaults: Vec<(TypeVar, Ty)>,
}

impl<'c> TypeSolver<'c> {
    pub fn new(catalog: &'c Catalog) -> TypeSolver<'c> {
        TypeSolver {
            catalog,
            slots: Vec::with_capacity(32),
            needs: Vec::with_capacity(16),
            defaults: Vec::new(),
        }
    }

    pub fn open(&mut self, reason: Span) -> TypeVar {
        let parent = self.slots.len();
        self.slots.push(TypeEntry { parent, ty: None, reason });
        TypeVar(parent)
    }

    pub fn known(&mut self, ty: Ty, reason: Span) -> TypeVar {
        let parent = self.slots.len();
        self.slots.push(TypeEntry { parent, ty: Some(ty), reason });
        TypeVar(parent)
    }

    fn root(&self, var: TypeVar) -> usize {
        let (slots, mut at) = (&self.slots[..], var.0);
        while slots[at].parent != at {
            at = slots[at].parent;
        }
        at
    }

    pub fn get(&self, var: TypeVar) -> Option<Ty> {
        self.slots[self.root(var)].ty
    }

    fn set(&mut self, var: TypeVar, ty: Ty) {
        let root = self.root(var);
        self.slots[root].ty = Some(ty);
    }

    pub fn need(
        &mut self,
        relation: Relation,
        first: TypeVar,
        second: TypeVar,
        needed_by: &'c str,
        span: Span,
    ) {
        self.needs.push(Need { relation, first, second, needed_by, span });
    }

    /// Drops the constraints on a type variable that hasn't been unified with another.
    pub fn forget(&mut self, var: TypeVar) {
        self.needs.retain(|need| need.first != var);
    }

    pub fn default_to(&mut self, var: TypeVar, ty: Ty) {
        self.defaults.push((var, ty));
    }

    /// The term at `span` has the type `found`.
    pub fn unify(&mut self, expected: TypeVar, found: TypeVar, span: Span) -> Outcome<()> {
        let (expected, found) = (self.root(expected), self.root(found));
        match (self.slots[expected].ty, self.slots[found].ty) {
            (Some(wanted), Some(actual)) if wanted != actual => {
                let (wanted, actual) = (self.catalog.type_name(wanted), self.catalog.type_name(actual));
                let error = Diagnostic::error(Code::TypeMismatch, "mismatched types")
                    .at(span, format!("expected {wanted}, found {actual}"));
                let error = self.explain(error, expected, span, format!("this asks for {wanted}"));
                return self.explain(error, found, span, format!("this makes it {actual}")).into();
            }
            (Some(_), Some(_)) => {}
            (Some(_), None) => self.slots[found].parent = expected,
            (None, Some(_)) => self.slots[expected].parent = found,
            (None, None) => self.slots[expected.max(found)].parent = expected.min(found),
        }
        Ok(())
    }

    fn explain(&self, error: Diagnostic, root: usize, primary: Span, label: String) -> Diagnostic {
        let reason = self.slots[root].reason;
        if reason.within(None) == primary.within(None) { error } else { error.also(reason, label) }
    }

    /// Settles all that follows from the types known so far.
    pub fn propagate(&mut self) -> Outcome<()> {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut index = 0;
            while index < self.needs.len() {
                let need = self.needs[index];
                match (self.get(need.first), self.get(need.second)) {
                    (Some(t), Some(u)) if need.relation.holds(t, u, self.catalog) => {}
                    (Some(t), Some(u)) => return self.violated(need, t, u).into(),
                    (Some(t), None) if let Some(u) = need.relation.implied(t, self.catalog) => {
                        let root = self.root(need.second);
                        self.slots[root] = TypeEntry { parent: root, ty: Some(u), reason: need.span };
                        changed = true;
                    }
                    _ => {
                        index += 1;
                        continue;
                    }
                }
                self.needs.remove(index);
            }
        }
        Ok(())
    }

    fn violated(&self, need: Need, t: Ty, u: Ty) -> Diagnostic {
        let (wanted, found) = (need.relation.wanted(t, self.catalog), self.catalog.type_name(u));
        let quote = if need.needed_by.contains(' ') { "" } else { "`" };
        let message = format!("{quote}{}{quote} needs {wanted}, not {found}", need.needed_by);
        let error =
            Diagnostic::error(Code::TypeMismatch, message).at(need.span, format!("expected {wanted}"));
        let error = match need.relation {
            Relation::Mask { in_graph: true } if !t.is_vector() => error
                .help(format!("a comparison gives `bool`, which is {wanted} here; extend it with `zext`")),
            Relation::Is(Subject::Int) if need.needed_by == super::INTEGER_LITERAL => {
                error.help("write a float with a point, as in `1.0`, or give its bits with `#(...)`")
            }
            _ => error,
        };
        self.explain(error, self.root(need.second), need.span, format!("this makes it {found}"))
    }

    /// Gives every type variable a type, or reports the one that is ambiguous.
    pub fn solve(&mut self, in_registers: bool) -> Outcome<()> {
        loop {
            self.propagate()?;
            let open: Vec<usize> = (0..self.slots.len())
                .filter(|&at| self.slots[at].parent == at && self.slots[at].ty.is_none())
                .collect();
            let Some(&first) = open.first() else { return Ok(()) };
            let candidates = self.candidates();
            let mut settled = false;
            for &root in open.iter().filter(|&&root| candidates[root].is_power_of_two()) {
                self.slots[root].ty = Some(self.catalog.legal[candidates[root].trailing_zeros() as usize].0);
                settled = true;
            }
            if !settled && !self.apply_default() {
                let root = open.iter().copied().find(|&root| candidates[root] == 0).unwrap_or(first);
                return self.undecided(root, candidates[root], in_registers).into();
            }
        }
    }

    /// For each open root, a bit for each type with registers that it could be.
    fn candidates(&self) -> Vec<u64> {
        let mut candidates = vec![u64::MAX >> (64 - self.catalog.legal.len()); self.slots.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for need in &self.needs {
                let (first, second) = (self.root(need.first), self.root(need.second));
                for (root, other, is_first) in [(first, second, true), (second, first, false)] {
                    // A type with no candidates may be one without registers, which rules nothing out.
                    if self.slots[root].ty.is_some()
                        || self.slots[other].ty.is_none() && candidates[other] == 0
                    {
                        continue;
                    }
                    let holds = |ty, partner| match is_first {
                        true => need.relation.holds(ty, partner, self.catalog),
                        false => need.relation.holds(partner, ty, self.catalog),
                    };
                    for (bit, ty) in self.types(candidates[root]) {
                        let fits = match self.slots[other].ty {
                            _ if root == other => holds(ty, ty),
                            Some(partner) => holds(ty, partner),
                            None => self.types(candidates[other]).any(|(_, partner)| holds(ty, partner)),
                        };
                        if !fits {
                            candidates[root] &= !bit;
                            changed = true;
                        }
                    }
                }
            }
        }
        candidates
    }

    fn types(&self, mut set: u64) -> impl Iterator<Item = (u64, Ty)> + use<'c> {
        let legal = &self.catalog.legal[..];
        std::iter::from_fn(move || {
            let (bit, &(ty, _)) = (set & set.wrapping_neg(), legal.get(set.trailing_zeros() as usize)?);
            set ^= bit;
            Some((bit, ty))
        })
    }

    fn needs_of(&self, var: TypeVar) -> impl Iterator<Item = &Need<'c>> {
        let root = self.root(var);
        self.needs.iter().filter(move |need| self.root(need.first) == root || self.root(need.second) == root)
    }

    fn could_be(&self, var: TypeVar, ty: Ty) -> bool {
        let value = |other| if self.root(other) == self.root(var) { Some(ty) } else { self.get(other) };
        self.get(var).is_none()
            && self.needs_of(var).all(|need| {
                value(need.first)
                    .zip(value(need.second))
                    .is_none_or(|(t, u)| need.relation.holds(t, u, self.catalog))
            })
    }

    fn apply_default(&mut self) -> bool {
        let truths = self.needs.iter().filter(|need| match need.relation {
            Relation::Mask { .. } => self.get(need.first).is_some(),
            relation => relation == Relation::Truth,
        });
        let truths = truths.flat_map(|need| [(need.second, self.catalog.boolean), (need.second, Ty::I1)]);
        // Where nothing depends on which of a class's types a register holds, the first will do.
        let indifferent = self.needs.iter().filter_map(|need| {
            let Relation::InClass(class) = need.relation else { return None };
            let is_loose = |need: &Need| matches!(need.relation, Relation::InClass(_));
            self.needs_of(need.first)
                .all(is_loose)
                .then(|| (need.first, self.catalog.classes[class.index()].types[0]))
        });
        let choice = truths
            .chain(self.defaults.iter().copied())
            .chain(indifferent)
            .find(|&(var, ty)| self.could_be(var, ty));
        choice.map(|(var, ty)| self.set(var, ty)).is_some()
    }

    fn undecided(&self, root: usize, candidates: u64, in_registers: bool) -> Diagnostic {
        let span = self.slots[root].reason;
        let types: Vec<Ty> = self.types(candidates).map(|(_, ty)| ty).collect();
        let error = Diagnostic::error(Code::AmbiguousType, "a type here can't be inferred");
        let Some(example) = types.first() else {
            if !in_registers {
                return error
                    .at(span, "no type with registers fits")
                    .help("state it, as in `(zext<i64> $x)`");
            }
            let legal = self.catalog.legal.iter().map(|(ty, _)| ty);
            let error = Diagnostic::error(Code::NoRegisters, "no type that has registers fits here")
                .at(span, "")
                .note(format!("a value can be {}", either_quoted(legal)));
            let needs = self
                .needs_of(TypeVar(root))
                .filter(|need| matches!(need.relation, Relation::Is(subject) if subject != Subject::Any));
            return needs.take(NEEDS_SHOWN).fold(error, |error, need| {
                error.also(need.span, format!("this needs {}", need.relation.wanted(Ty::VOID, self.catalog)))
            });
        };
        error
            .at(span, format!("it could be {}", either_quoted(&types)))
            .help(format!("state it, as in `(add<{example}> ...)` or `{example}:$x`"))
    }
}
