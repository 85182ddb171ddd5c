//! Decides what becomes of the addresses of one loop, and of the test that ends it.

use dag_core::digest::Addressing;
use llvm_reader::{Body, IntPredicate, LocalId, Op, Value, ValueKind};
use smallvec::{SmallVec, smallvec};

use super::affine::{Analysis, Counter, Shape, is_invariant};
use super::loops::{Loop, terminator};

/// One counter may give way to pointers in this share of the registers.
const POINTER_SHARE: usize = 3;

pub struct Plan {
    pub groups: SmallVec<[Group; 4]>,
    pub new_test: Option<NewTest>,
}

/// Addresses that differ only by constants.
pub struct Group {
    pub shape: Shape,
    /// Each with its offset.
    pub addresses: SmallVec<[(LocalId, i64); 4]>,
    pub form: Form,
    /// The target's addresses can scale and add the counter for all of its accesses.
    is_absorbed: bool,
    is_indirect: bool,
    is_certain: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Unchanged,
    /// An invariant base, with the counter as the index.
    Indexed,
    /// A new pointer that moves on in each trip.
    Pointer,
}

/// The latch leaves the loop when `counter + offset == limit`.
#[derive(Clone, Copy)]
pub struct Test {
    pub counter: Counter,
    pub offset: i64,
    pub limit: Value,
    pub predicate: IntPredicate,
    compared: LocalId,
}

/// The same test on a group's pointer, or else its counter, which moves `ratio` times as fast as the old one.
pub struct NewTest {
    pub old: Test,
    pub group: usize,
    pub ratio: i64,
}

impl Plan {
    pub fn of(body: &Body, found: &Loop, analysis: &Analysis, addressing: Addressing) -> Plan {
        let mut plan = Plan { groups: groups(analysis, addressing), new_test: None };
        // Counting down to zero then needs no comparison, and so is as cheap as any other test.
        let is_free = |test: &Test| addressing.has_flags && test.limit.kind == ValueKind::Int(0);
        let test = exit_test(body, found, analysis).filter(|test| !is_free(test));
        let is_tested = |counter: &&Counter| test.is_some_and(|test| test.counter.phi == counter.phi);
        for counter in analysis.counters.iter().filter(|it| body[it.phi].ty.is_int()) {
            let (costly, room) = (plan.costly(counter).count(), addressing.registers / POINTER_SHARE);
            if costly <= if analysis.calls { 1 } else { room.max(1) } {
                plan.costly(counter).for_each(|group| group.form = Form::Pointer);
                let test = test.filter(|_| is_tested(&counter));
                let new_test = test.and_then(|test| plan.replacement(body, found, analysis, test));
                if test.is_some() == new_test.is_some() && plan.frees(body, analysis, counter, test) {
                    plan.new_test = plan.new_test.or(new_test);
                    continue;
                }
            }
            // The counter stays, so a pointer has to save more than the addition that moves it.
            let room = if addressing.indexed { 1 } else { room };
            for group in plan.costly(counter) {
                let pays = match group.shape.factor {
                    Some(_) => costly <= room.max(2),
                    None => {
                        (group.shape.scale != 1 || group.is_indirect) && costly <= room && !analysis.calls
                    }
                };
                group.form = if pays && group.is_certain { Form::Pointer } else { Form::Unchanged };
            }
        }
        // A counter that is met later may have changed what the test was to use.
        if let Some(old) = plan.new_test.as_ref().map(|it| it.old) {
            plan.new_test = plan.replacement(body, found, analysis, old);
        }
        for group in
            plan.groups.iter_mut().filter(|it| it.is_absorbed && it.is_indirect && it.shape.base.is_some())
        {
            group.form = Form::Indexed;
        }
        plan
    }

    /// The counter's groups whose addresses take instructions of their own.
    fn costly(&mut self, counter: &Counter) -> impl Iterator<Item = &mut Group> {
        self.groups.iter_mut().filter(|group| group.shape.counter == counter.phi && !group.is_absorbed)
    }

    /// Multiplying both sides of an equation by an odd number changes nothing. With an even one, the new test could also
    /// hold a whole number of turns round the address space too early. But if nothing else ends the loop, the program
    /// would then go on to access memory all the way round, which no object allows.
    fn replacement(&self, body: &Body, found: &Loop, analysis: &Analysis, old: Test) -> Option<NewTest> {
        let runs_to_end = !analysis.calls && found.leaves_only_from_latch(body);
        self.groups.iter().enumerate().find_map(|(index, group)| {
            let (shape, step) = (group.shape, analysis.counter(group.shape.counter).step);
            let stride = step
                .checked_mul(shape.scale)
                .filter(|it| (1..1 << (analysis.bits / 2)).contains(&it.unsigned_abs()))?;
            let speed = if group.form == Form::Pointer { stride } else { step };
            let ratio =
                speed.checked_div(old.counter.step).filter(|ratio| ratio * old.counter.step == speed)?;
            // An access shows that the pointer or counter isn't poison, and so can be branched on.
            let is_sound = group.is_certain && shape.factor.is_none() && (ratio % 2 != 0 || runs_to_end);
            (is_sound && (group.form == Form::Pointer || shape.counter != old.counter.phi))
                .then_some(NewTest { old, group: index, ratio })
        })
    }

    /// Whether nothing needs the counter once the pointers and this test no longer do.
    fn frees(&self, body: &Body, analysis: &Analysis, counter: &Counter, test: Option<Test>) -> bool {
        let mut uses: SmallVec<[u32; 32]> =
            analysis.values.iter().map(|&(local, _)| body[local].uses).collect();
        let release = |uses: &mut [u32], local| {
            analysis.place(local).into_iter().for_each(|place| uses[place] = uses[place].saturating_sub(1));
        };
        release(&mut uses, counter.next);
        test.into_iter().for_each(|test| release(&mut uses, test.compared));
        let pointers = self.groups.iter().filter(|group| group.form == Form::Pointer);
        for place in pointers.flat_map(|group| &group.addresses).filter_map(|it| analysis.place(it.0)) {
            uses[place] = 0;
        }
        for (place, &(local, _)) in analysis.values.iter().enumerate().skip(analysis.counters.len()).rev() {
            if let (0, Some(inst)) = (uses[place], body[local].inst) {
                body[inst].op.for_each_operand(&body.pool, |operand| {
                    if let ValueKind::Local(local) = operand.kind {
                        release(&mut uses, local);
                    }
                });
            }
        }
        analysis.place(counter.phi).is_some_and(|place| uses[place] == 0)
    }
}

fn groups(analysis: &Analysis, addressing: Addressing) -> SmallVec<[Group; 4]> {
    let mut groups: SmallVec<[Group; 4]> = SmallVec::new();
    for access in &analysis.accesses {
        let Some(place) = analysis.place(access.address) else { continue };
        let affine = analysis.values[place].1;
        let (shape, address) = (affine.shape, (access.address, affine.offset));
        let is_absorbed =
            shape.factor.is_none() && addressing.absorbs(shape.scale, affine.offset, access.bytes);
        let (is_indirect, is_certain) = (affine.is_indirect, access.is_certain);
        match groups.iter_mut().find(|group| group.shape == shape) {
            Some(group) => {
                if !group.addresses.contains(&address) {
                    group.addresses.push(address);
                }
                group.is_absorbed &= is_absorbed;
                group.is_indirect |= is_indirect;
                group.is_certain |= is_certain;
            }
            None => {
                let (addresses, form) = (smallvec![address], Form::Unchanged);
                groups.push(Group { shape, addresses, form, is_absorbed, is_indirect, is_certain });
            }
        }
    }
    groups
}

fn exit_test(body: &Body, found: &Loop, analysis: &Analysis) -> Option<Test> {
    let Op::CondBr { condition, if_true, if_false } = body[terminator(body, found.latch)].op else {
        return None;
    };
    let ValueKind::Local(condition) = condition.kind else { return None };
    let Op::ICmp(predicate, a, b) = body[body[condition].inst?].op else { return None };
    let if_equal = match predicate {
        IntPredicate::Eq => if_true,
        IntPredicate::Ne => if_false,
        _ => return None,
    };
    let (moving, limit) = if analysis.of(a).is_some() { (a, b) } else { (b, a) };
    let (affine, ValueKind::Local(compared)) = (analysis.of(moving)?, moving.kind) else { return None };
    let is_plain = affine.shape == Shape::of(affine.shape.counter) && moving.ty.is_int();
    (is_plain && !found.contains(if_equal) && body[condition].uses == 1 && is_invariant(body, found, limit))
        .then(|| Test {
            counter: analysis.counter(affine.shape.counter),
            offset: affine.offset,
            limit,
            predicate,
            compared,
        })
}
