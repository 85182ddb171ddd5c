//! Follows variables through the allocated code.
//!
//! A flow analysis finds what holds at the start of each block on every path. The finished lines are then run
//! through once, in the order in which they are printed, so prologues, copied blocks and delay slots count too.

use dag_core::description::Control;
use gimli::write::Expression;
use smallvec::SmallVec;

use super::address::Position;
use super::bindings::{Bindings, Bound};
use super::numbering::Numbering;
use super::places::{Allocated, Place, Places};
use super::recipe::{Piece, compose};
use machine::flow::Flow;
use machine::mir::Line;
use machine::mir::{BlockId, Inst};

/// How many facts may be looked at, for each instruction and in any case. Past that, variables are lost.
const WORK_PER_INSTRUCTION: usize = 2000;
const LEAST_WORK: usize = 1 << 20;

/// How many facts may be kept for the starts of blocks, for each instruction and in any case. Past that, a block
/// starts with a small state or none.
const KEPT_PER_INSTRUCTION: usize = 64;
const LEAST_KEPT: usize = 1 << 20;
const SMALL_STATE: usize = 64;

/// How many lines an instruction may be moved down, into a delay slot.
const DELAY_REACH: usize = 12;

pub type List = Vec<(Position, Position, Expression)>;

#[derive(Clone, Default)]
struct State {
    places: Places,
    /// Sorted, and without overlaps.
    bound: Vec<Bound>,
}

impl State {
    fn size(&self) -> usize {
        self.places.0.len() + self.bound.len()
    }

    /// Whatever overlaps the new piece is lost, except that the rest of a variable stays at home.
    fn bind(&mut self, bindings: &Bindings, mut new: Bound) {
        let Bound { variable, piece, .. } = new;
        let start = self.bound.partition_point(|it| (it.variable, it.piece.end) < (variable, piece.start));
        let end = self.bound.partition_point(|it| (it.variable, it.piece.start) <= (variable, piece.end));
        let mut kept = SmallVec::<[Bound; 3]>::new();
        for &old in &self.bound[start..end] {
            let home = &bindings.all[old.binding as usize];
            if old.binding == new.binding {
                new.piece = Piece {
                    start: old.piece.start.min(new.piece.start),
                    end: old.piece.end.max(new.piece.end),
                };
            } else if !old.piece.overlaps(piece) {
                kept.push(old);
            } else if home.is_home {
                let sides =
                    [Piece { end: piece.start, ..old.piece }, Piece { start: piece.end, ..old.piece }];
                let sides = sides.into_iter().filter(|side| side.start < side.end);
                kept.extend(sides.map(|piece| Bound { piece, ..old }));
            }
        }
        kept.extend(bindings.all[new.binding as usize].recipe.is_some().then_some(new));
        kept.sort_unstable();
        self.bound.splice(start..end, kept);
    }

    /// Drops the bindings to values that have been overwritten, which would otherwise pile up along a function.
    fn forget_lost(&mut self, bindings: &Bindings) {
        self.bound.retain(|bound| {
            let recipe = bindings.all[bound.binding as usize].recipe.as_ref();
            recipe.is_some_and(|recipe| recipe.registers().all(|vreg| self.places.find(vreg).is_some()))
        });
    }

    /// Keeps what both have, and says whether anything went.
    fn meet(&mut self, other: &State) -> bool {
        let size = self.size();
        self.places.0.retain(|fact| other.places.0.binary_search(fact).is_ok());
        self.bound.retain(|fact| other.bound.binary_search(fact).is_ok());
        self.size() < size
    }
}

/// With the places of the binding's registers.
type Located = (Bound, SmallVec<[Place; 2]>);

pub struct Tracker<'a> {
    code: &'a Allocated<'a>,
    numbering: &'a Numbering,
    bindings: &'a Bindings,
    work_left: usize,
    /// What holds as each block starts.
    entries: Vec<Option<State>>,
    state: State,
    block: Option<BlockId>,
    /// The first of the numbering's changes that hasn't been made.
    next_change: usize,
    /// The instruction at hand also stands for one of another block, where variables may be in other places.
    is_shared: bool,
    located: Vec<Located>,
    spare: Vec<Located>,
    /// For each variable. A last range that is still open ends at `Position::MAX`.
    lists: Vec<List>,
}

impl<'a> Tracker<'a> {
    /// A list for each variable.
    pub fn run(
        code: &'a Allocated<'a>,
        numbering: &'a Numbering,
        bindings: &'a Bindings,
        flow: &Flow,
        lines: &[Line],
    ) -> Vec<List> {
        let mut tracker = Tracker {
            code,
            numbering,
            bindings,
            work_left: LEAST_WORK + WORK_PER_INSTRUCTION * lines.len(),
            entries: vec![None; numbering.blocks],
            state: State::default(),
            block: None,
            next_change: 0,
            is_shared: false,
            located: Vec::new(),
            spare: Vec::new(),
            lists: vec![List::new(); bindings.variables.len()],
        };
        if tracker.analyse(flow, lines).is_some() {
            let mut count = 0;
            tracker.run_lines(lines, &mut count);
            tracker.state = State::default();
            tracker.record(2 * count);
        }
        tracker.lists
    }

    fn spend(&mut self) -> Option<()> {
        self.work_left = self.work_left.checked_sub(self.state.size())?;
        Some(())
    }

    /// Each jump that has a delay slot, with what fills it.
    fn slots<'l>(&self, lines: &'l [Line]) -> impl Iterator<Item = (&'l Inst, &'l Inst)> + use<'l, 'a> {
        let machine = self.code.machine;
        lines.windows(2).filter_map(move |pair| match pair {
            [Line::Inst(jump), Line::Inst(filler)] if machine.has_delay_slot(jump) => Some((jump, filler)),
            _ => None,
        })
    }

    /// Whether a delay slot has the first instruction of a block that may follow, and not one from before the jump.
    fn is_borrowed(&self, jump: &Inst, filler: &Inst) -> bool {
        let leaves = self
            .code
            .machine
            .info(jump)
            .is_some_and(|info| matches!(info.control, Control::Branch | Control::Jump));
        let is_first =
            |block: BlockId| self.numbering.position(filler) == Some(self.code.function[block].insts.start);
        leaves && self.numbering.block(filler).is_some_and(is_first)
    }

    fn analyse(&mut self, flow: &Flow, lines: &[Line]) -> Option<()> {
        let (code, numbering) = (self.code, self.numbering);
        let mut borrowed = vec![SmallVec::<[&Inst; 1]>::new(); numbering.blocks];
        for (jump, filler) in self.slots(lines) {
            if self.is_borrowed(jump, filler)
                && let Some(block) = numbering
                    .block(jump)
                    .filter(|&own| numbering.block(filler) != Some(own) || self.may_loop(flow, own))
            {
                borrowed[block.index()].push(filler);
            }
        }
        self.entries[0] = Some(State { places: code.on_entry(&numbering.before), bound: Vec::new() });
        let mut stale = vec![false; numbering.blocks];
        stale[0] = true;
        let mut room = LEAST_KEPT + KEPT_PER_INSTRUCTION * lines.len();
        while stale.contains(&true) {
            self.work_left = self.work_left.checked_sub(flow.order.len())?;
            for &block in &flow.order {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                self.enter(block);
                for inst in code.function.insts_of(block) {
                    self.work_left = self.work_left.checked_sub(self.state.places.0.len())?;
                    self.reach(numbering.position(inst)?);
                    self.learn(inst);
                    self.execute(inst);
                }
                borrowed[block.index()]
                    .iter()
                    .for_each(|filler| code.overwrite(&mut self.state.places, filler));
                for edge in code.function.edges_of(block) {
                    self.spend()?;
                    let places = code.cross(&numbering.before, &self.state.places, edge);
                    let mut arriving = State { places, bound: self.state.bound.clone() };
                    if arriving.bound.len() > SMALL_STATE {
                        arriving.forget_lost(self.bindings);
                    }
                    stale[edge.target.index()] |= match &mut self.entries[edge.target.index()] {
                        Some(entry) => entry.meet(&arriving),
                        entry => {
                            let fits = arriving.size() <= room.max(SMALL_STATE);
                            room = room.saturating_sub(arriving.size());
                            entry.replace(if fits { arriving } else { State::default() }).is_none()
                        }
                    };
                }
            }
        }
        Some(())
    }

    fn may_loop(&self, flow: &Flow, block: BlockId) -> bool {
        self.code.function.edges_of(block).iter().any(|edge| flow.destination(edge.target) == block)
    }

    fn enter(&mut self, block: BlockId) {
        self.state = self.entries[block.index()].clone().unwrap_or_default();
        let start = self.code.function[block].insts.start;
        self.next_change = self.numbering.changes.partition_point(|&(at, _)| at < start);
        self.block = Some(block);
    }

    /// Makes the changes up to the instruction at this position.
    fn reach(&mut self, position: u32) {
        while let Some(&(_, new)) = self.numbering.changes.get(self.next_change).filter(|it| it.0 <= position)
        {
            self.next_change += 1;
            if self.next_change.is_multiple_of(SMALL_STATE) && self.state.bound.len() > SMALL_STATE {
                self.state.forget_lost(self.bindings);
            }
            self.state.bind(self.bindings, new);
        }
    }

    fn learn(&mut self, inst: &Inst) {
        // What a jump reads may only be set in its delay slot.
        if let Some(original) =
            self.numbering.original(inst).filter(|_| !self.code.machine.has_delay_slot(inst))
        {
            self.code.learn(&self.numbering.before, &mut self.state.places, inst, original);
        }
    }

    fn execute(&mut self, inst: &Inst) {
        let places = &mut self.state.places;
        match self.numbering.original(inst) {
            Some(original) => self.code.execute(&self.numbering.before, places, inst, original),
            None if inst.id.is_none() => self.code.overwrite(places, inst),
            None => self.code.transfer(places, inst),
        }
    }

    /// For each line, the numbered instruction that it is or leads up to, as an epilogue does to its return.
    fn goals<'l>(&self, lines: &'l [Line]) -> Vec<Option<&'l Inst>> {
        let (mut goals, mut goal) = (vec![None; lines.len()], None);
        for (at, line) in lines.iter().enumerate().rev() {
            match line {
                Line::Inst(inst) if inst.id.is_some() => goal = Some(inst),
                Line::Inst(inst) if self.code.machine.info(inst).is_some_and(|it| it.terminates) => {
                    goal = None
                }
                Line::Label(_) => goal = None,
                _ => {}
            }
            goals[at] = goal;
        }
        goals
    }

    /// `count` is how many instructions have been passed.
    fn run_lines(&mut self, lines: &[Line], count: &mut Position) -> Option<()> {
        let (numbering, goals) = (self.numbering, self.goals(lines));
        let mut shared = vec![false; self.code.function.insts.len()];
        self.code.function.shared_ends.iter().for_each(|end| shared[end.range()].fill(true));
        self.enter(BlockId(0));
        self.reach(0);
        let mut rest = lines.iter().enumerate();
        while let Some((at, line)) = rest.next() {
            let inst = match line {
                Line::Inst(inst) => inst,
                Line::Label(block) if block.index() < numbering.blocks => {
                    self.enter(*block);
                    continue;
                }
                _ => continue,
            };
            self.spend()?;
            if let Some(goal) = goals[at] {
                let block = numbering.block(goal)?;
                if self.block != Some(block) {
                    let (left, ahead) = (self.block, &lines[at..lines.len().min(at + DELAY_REACH)]);
                    self.enter(block);
                    // The block that was left may still have an instruction to run.
                    if let Some((_, late)) =
                        self.slots(ahead).next().filter(|(_, it)| numbering.block(it) == left)
                    {
                        self.code.overwrite(&mut self.state.places, late);
                    }
                }
                let position = numbering.position(goal)?;
                self.reach(position);
                self.is_shared = shared[position as usize];
            }
            self.learn(inst);
            self.record(2 * *count);
            *count += 1;
            if self.code.machine.has_delay_slot(inst)
                && let Some((slot, Line::Inst(filler))) = rest.find(|(_, line)| matches!(line, Line::Inst(_)))
            {
                *count += 1;
                // If it is the next block's, that block goes on after it. If not, the next line enters a block anew.
                if let Some(block) = numbering.block(filler).filter(|&block| Some(block) != self.block)
                    && self.is_borrowed(inst, filler)
                    && goals.get(slot + 1).is_some_and(Option::is_some)
                {
                    self.enter(block);
                    self.reach(numbering.position(filler)?);
                }
                self.execute(filler);
            }
            // A debugger looks for a caller's variables just before the return address.
            if self.code.machine.info(inst).is_some_and(|info| info.control == Control::Call) {
                self.code.overwrite(&mut self.state.places, inst);
                self.record(2 * *count - 1);
            }
            self.execute(inst);
        }
        Some(())
    }

    /// Starts a new range at `position` for each variable that is no longer where it was.
    fn record(&mut self, position: Position) {
        let (code, all) = (self.code, &self.bindings.all);
        let mut now = std::mem::take(&mut self.spare);
        now.clear();
        now.extend(self.state.bound.iter().filter_map(|&bound| {
            let binding = &all[bound.binding as usize];
            (binding.is_home || !self.is_shared).then_some(())?;
            let recipe = binding
                .recipe
                .as_ref()
                .filter(|_| (bound.piece.start - binding.piece.start).is_multiple_of(8))?;
            let place = |vreg| self.state.places.find(vreg).filter(|&place| code.is_named(place));
            Some((bound, recipe.registers().map(place).collect::<Option<_>>()?))
        }));
        let (mut old, mut new) = (&self.located[..], &now[..]);
        while let Some(variable) = old.first().into_iter().chain(new.first()).map(|it| it.0.variable).min() {
            let length = |rest: &[Located]| rest.iter().take_while(|it| it.0.variable == variable).count();
            let (was, is);
            ((was, old), (is, new)) = (old.split_at(length(old)), new.split_at(length(new)));
            if was == is {
                continue;
            }
            let list = &mut self.lists[variable as usize];
            if let Some(open) = list.last_mut().filter(|_| !was.is_empty()) {
                open.1 = position;
            }
            if is.is_empty() {
                continue;
            }
            let whole = self.bindings.variables[variable as usize].whole;
            let location =
                compose(whole, is.iter().map(|it| (it.0.piece, it)), |(bound, places), bits, out| {
                    let binding = &all[bound.binding as usize];
                    let left =
                        binding.recipe.as_ref().map_or(bits, |recipe| code.write(recipe, places, bits, out));
                    if bound.piece.start > binding.piece.start {
                        out.op_plus_uconst(u64::from(bound.piece.start - binding.piece.start) / 8);
                    }
                    left
                });
            match list.last_mut() {
                Some(last) if last.1 == position && last.2 == location => last.1 = Position::MAX,
                _ => list.push((position, Position::MAX, location)),
            }
        }
        self.spare = std::mem::replace(&mut self.located, now);
    }
}
