//! Tests what every other routine relies on: that each class's moves keep a value, and that constant registers hold
//! their constants. These tests ignore the `sem`s, so they cover `trusted` instructions too.

use dag_core::description::{Description, RegClass};
use dag_core::id::{ClassId, RegId};
use dag_core::ty::{Ty, low_mask};
use isel_dsl::Program;
use isel_dsl::refute::sampler::Sampler;

use super::assembly::AssemblyWriter;
use super::case::{DATA_BYTES, Placement, SLOT_BYTES, collide, takes_constant};
use super::model::Image;
use super::sample::{known, value};
use super::session::{Job, Open, Session};
use crate::exercise::report::{Exercised, Outcome};

/// Enough for a wide vector.
const ROOM: usize = 2 * SLOT_BYTES;
/// The offsets of the slots: two inputs, then two outputs.
const VALUE: usize = 0;
const OTHER_VALUE: usize = ROOM;
const RELOADED: usize = 2 * ROOM;
const COPIED: usize = 3 * ROOM;
const SLOTS: usize = 4 * ROOM;

const SAMPLES: usize = 16;

/// A routine that reloads a value of a class and spills it, then passes it, or a constant, through some copies.
struct Relay {
    routine: usize,
    class: ClassId,
    constant: Option<RegId>,
}

pub fn test(program: &Program, open: Open) -> Result<Vec<Exercised>, String> {
    // An assembler may refuse to write a constant register, which shows that it is one.
    test_relays(program, open, true).or_else(|_| test_relays(program, open, false))
}

fn test_relays(program: &Program, open: Open, writes_constants: bool) -> Result<Vec<Exercised>, String> {
    let description = &program.description;
    let mut writer = AssemblyWriter::new(description)?;
    let classes =
        || (0..description.classes.len()).map(ClassId::new).filter(|&id| !description[id].is_partial);
    let mut relays = Vec::new();
    for class in classes() {
        let RegClass { name, origin, .. } = &description[class];
        let relay = Relay::write(description, &mut writer, class, None, false);
        relays.push((
            name,
            origin,
            "copies and spills",
            relay.ok_or("a callee must save all of its registers"),
        ));
    }
    for (index, site) in program.sites.registers.iter().enumerate() {
        let register = RegId::new(index);
        if description[register].constant.is_some() {
            let copiers =
                classes().filter(|&class| takes_constant(description, description[class].copy, register));
            let widest = copiers.max_by_key(|&class| description[class].bits);
            let relay = widest.and_then(|class| {
                let is_written = writes_constants && !description[register].is_writable;
                Relay::write(description, &mut writer, class, Some(register), is_written)
            });
            let relay = relay.ok_or("no `copy` can read it, so it is tested only as an operand");
            relays.push((&site.name, &site.origin, "constant", relay));
        }
    }
    let (mut results, mut session) = (Vec::new(), open(&writer)?);
    for (name, origin, aspect, relay) in relays {
        let outcome = relay.map_or_else(Outcome::skipped, |relay| relay.run(description, &mut *session));
        if outcome.is_failure() {
            session = open(&writer)?;
        }
        results.push(Exercised::new(name, origin, Some(aspect), outcome));
    }
    Ok(results)
}

impl Relay {
    fn write(
        description: &Description,
        writer: &mut AssemblyWriter,
        class: ClassId,
        constant: Option<RegId>,
        is_written: bool,
    ) -> Option<Relay> {
        let (base, RegClass { order, copy, spill, reload, .. }) = (writer.base(), &description[class]);
        let is_free = |&register: &RegId| {
            let mut kept = description.conventions[0].saved.iter().chain([&base]);
            !kept.any(|&other| collide(description, register, other))
        };
        let free: Vec<_> = order.iter().copied().filter(is_free).collect();
        let first = *free.first()?;
        let routine = writer.routine(*copy, |writer, _| {
            writer.take_argument(base);
            writer.access(*reload, base, first, VALUE);
            writer.access(*spill, base, first, RELOADED);
            // An ordinary register may hold the constant by chance, but not after it has been given another value.
            if let Some(constant) = constant.filter(|_| is_written) {
                writer.copy(class, constant, first);
            }
            let mut source = constant.unwrap_or(first);
            for &register in &free[usize::from(constant.is_none())..] {
                writer.access(*reload, base, register, OTHER_VALUE);
                writer.copy(class, register, source);
                source = register;
            }
            writer.access(*spill, base, source, COPIED);
        });
        Some(Relay { routine, class, constant })
    }

    fn run(&self, description: &Description, session: &mut dyn Session) -> Outcome {
        let (class, mut sampler) = (&description[self.class], Sampler::new(1));
        let ty = class.types.iter().copied().max_by_key(|ty| ty.bits()).unwrap_or(Ty::VOID);
        let draw = |_| {
            let mut image = Image::known((0..SLOTS + DATA_BYTES).map(|_| sampler.uniform() as u8).collect());
            for slot in [VALUE, OTHER_VALUE] {
                image.put(
                    slot,
                    ty.block().bytes() as usize,
                    description.big_endian,
                    known(value(&mut sampler, ty, 0)),
                );
            }
            image
        };
        let images = Vec::from_iter((0..SAMPLES).map(draw));
        let jobs = images.iter().map(|it| Job {
            routine: self.routine,
            image: &it.bytes,
            placement: Placement::Middle,
        });
        let replies = session.run_all(&Vec::from_iter(jobs));
        let mut answered = images.iter().zip(replies.images);
        let wrong = answered.find_map(|(before, after)| {
            let (after, mut blocks) = (Image::known(after), (0..ty.bytes() as usize).step_by(SLOT_BYTES));
            blocks.find_map(|offset| self.mismatch(description, ty.block(), offset, before, &after))
        });
        let crash = replies.end.map(|end| {
            format!(
                "a function that only moves values of `{}` and returns ends the program ({end}); its moves, the \
                 return, or the convention's first argument or `saved` registers are wrong",
                class.name
            )
        });
        wrong.or(crash).map_or(Outcome::Passed { runs: SAMPLES }, |reason| Outcome::Failed { reason })
    }

    fn mismatch(
        &self,
        description: &Description,
        ty: Ty,
        offset: usize,
        before: &Image,
        after: &Image,
    ) -> Option<String> {
        let (class, big_endian, size) =
            (&description[self.class], description.big_endian, ty.bytes() as usize);
        let sent = before.get(VALUE + offset, size, big_endian).value;
        let show = |value| known(value).hexadecimal(ty.bits());
        let [reloaded, copied] =
            [RELOADED, COPIED].map(|slot| after.get(slot + offset, size, big_endian).value);
        let [copy, spill, reload] = [class.copy, class.spill, class.reload].map(|id| &description[id].name);
        if let Some(constant) = self.constant.and_then(|register| description[register].constant) {
            let is_wrong = reloaded == sent && copied != constant as u128 & low_mask(ty.bits());
            return is_wrong.then(|| {
                format!("`{copy}` can leave {} in it, which is not its `constant` {constant}", show(copied))
            });
        }
        if reloaded != sent {
            return Some(format!(
                "`{reload}` and then `{spill}` turn {} into {}",
                show(sent),
                show(reloaded)
            ));
        }
        (copied != sent).then(|| format!("`{copy}` turns {} into {}", show(sent), show(copied)))
    }
}
