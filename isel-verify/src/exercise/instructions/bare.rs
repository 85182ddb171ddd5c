//! Runs routines on a core that has no operating system, and no input. The requests are a part of the image, and
//! `bare.ll` is the other end.

use assembly::hardware::Content;
use objects::link::{Linker, Standing};

use super::assembly::AssemblyWriter;
use super::case::{Memory, Placement};
use super::session::{Job, Replies, Session};
use crate::exercise::core::{Core, Transcript};
use crate::exercise::programs::Options;

/// The requests start with these bytes until they are filled in.
const MARK: &str = "isel's requests";
/// The slots and the data of the largest routine.
const MOST_SLOT_BYTES: usize = 1 << 10;
const MOST_REQUEST_BYTES: u64 = 1 << 17;
/// The requests take at most this part of their memory.
const SHARE_OF_MEMORY: u64 = 4;
const HEADER_WORDS: usize = 3;
const REPLY_PREFIX: &str = "=";

pub struct BareDriver<'c> {
    core: &'c Core<'c>,
    /// The objects that every image has.
    fixed: [Vec<u8>; 2],
    /// The object that holds the requests, and where they lie in it.
    requests: Vec<u8>,
    room: std::ops::Range<usize>,
}

/// Some routines, and the addresses that an image gives them.
pub struct BareSession<'d> {
    driver: &'d BareDriver<'d>,
    object: Vec<u8>,
    /// The entry of each in `isel_routines`, and its landing.
    routines: Vec<(u64, u64)>,
    slots: u64,
    requests: u64,
}

impl<'c> BareDriver<'c> {
    pub fn new(core: &'c Core<'c>) -> Result<Self, String> {
        let (description, hardware) = (core.isa.description, core.hardware);
        let ir = include_str!("bare.ll").replace("WORD", &description.pointer.to_string());
        let text = (core.compiler)(&ir, Options { pic: false, optimize: true });
        let driver =
            core.assemble(&text.map_err(|why| format!("the test's image can't be compiled: {why}"))?)?;
        let startup =
            hardware.startup.as_ref().ok_or("the description needs a `Startup`")?.assembly(description);
        let home = hardware.memory_for(Content::Constants).or(hardware.memory_for(Content::Code));
        let size = home.map_or(0, |at| hardware.memories[at].size / SHARE_OF_MEMORY).min(MOST_REQUEST_BYTES)
            as usize;
        let digit = |at: usize| char::from_digit((if at < 256 { at >> 4 } else { at } & 15) as u32, 16);
        let (digits, rest) = (String::from_iter((0..512).filter_map(digit)), size.saturating_sub(MARK.len()));
        let requests = core.assemble(&format!(
            ".globl isel_digits, isel_requests, isel_slots\n\
             .section .rodata\nisel_digits: .ascii \"{digits}\"\n\
             .balign 16\nisel_requests: .ascii \"{MARK}\"\n.skip {rest}\n\
             .bss\n.balign 16\nisel_slots: .skip {MOST_SLOT_BYTES}\n"
        ))?;
        let start =
            requests.windows(MARK.len()).position(|it| it == MARK.as_bytes()).expect("it was assembled");
        Ok(BareDriver {
            core,
            fixed: [core.assemble(&startup)?, driver],
            requests,
            room: start..start + size,
        })
    }

    pub fn open(&self, writer: &AssemblyWriter) -> Result<BareSession<'_>, String> {
        let object = self.core.assemble(&writer.finish(".section .rodata").join("\n"))?;
        let linker = self.linker(&object, &self.requests)?;
        let image = linker.link().map_err(|errors| format!("its image can't be linked: {}", errors[0]))?;
        // The linker's addresses also tell memories apart, in bits that a pointer doesn't have.
        let mask = u64::MAX >> (64 - self.core.isa.description.pointer.bits());
        let address = |name: &str| image.address_of(name).unwrap_or(0) & mask;
        let (table, entry_bytes) =
            (address("isel_routines"), 2 * u64::from(self.core.isa.description.pointer.bytes()));
        let routine = |(index, landing): (usize, &Option<String>)| {
            (table + index as u64 * entry_bytes, landing.as_deref().map_or(0, address))
        };
        let routines = writer.landings.iter().enumerate().map(routine).collect();
        let (slots, requests) = (address("isel_slots"), address("isel_requests"));
        Ok(BareSession { driver: self, object, routines, slots, requests })
    }

    fn linker(&self, routines: &[u8], requests: &[u8]) -> Result<Linker<'c>, String> {
        let mut linker = self.core.linker(&["isel_routines".into()])?;
        for object in [&self.fixed[0], &self.fixed[1], routines, requests] {
            linker.add("the test's image", object, Standing::Program).map_err(|error| error.to_string())?;
        }
        Ok(linker)
    }

    /// Has an image send some bytes back as they are, and says what went wrong if it doesn't.
    pub fn fault_at_start(&self) -> Result<Option<String>, String> {
        let description = self.core.isa.description;
        let mut writer = AssemblyWriter::new(description)?;
        let (routine, sent) =
            (writer.routine(description.branches.jump, |_, _| ()), Vec::from_iter((0..=255).step_by(5)));
        let (session, job) =
            (self.open(&writer)?, Job { routine, image: &sent, placement: Placement::Middle });
        let linker = self.linker(&session.object, &session.pack(&[job]).0)?;
        let image = linker.link().map_err(|errors| errors[0].to_string())?;
        let fault = |Transcript { lines, end }: Transcript| match lines.iter().find_map(|line| reply(line)) {
            Some(bytes) if bytes == sent => None,
            Some(_) => Some("it prints the wrong bytes".to_owned()),
            None if lines.is_empty() => Some(format!("it prints nothing ({end})")),
            None => Some(format!("it prints {:?} ({end})", assembly::excerpt(&lines.join("\n")))),
        };
        let Some(found) = fault(self.core.run(&image, &|lines| lines.iter().any(|it| reply(it).is_some()))?)
        else {
            return Ok(None);
        };
        let (simulated, used) = self.core.simulate(&image)?;
        Ok(Some(match fault(simulated) {
            Some(why) => format!(
                "the image doesn't start even in the simulator, so `Startup` or a `does` is wrong: {why}"
            ),
            None => format!(
                "the image doesn't start: {found}. It runs in the simulator, so the core differs from the description: in \
                 how the image is loaded, in a `Memory`, in the device that `Startup` writes to, or in one of {}",
                used.join(", ")
            ),
        }))
    }
}

impl BareSession<'_> {
    /// The object with as many requests as have room, and how many that is.
    fn pack(&self, jobs: &[Job]) -> (Vec<u8>, usize) {
        let (description, room) = (self.driver.core.isa.description, &self.driver.room);
        let size = description.pointer.bytes() as usize;
        let word = |value: u64| match description.big_endian {
            true => value.to_be_bytes()[8 - size..].to_vec(),
            false => value.to_le_bytes()[..size].to_vec(),
        };
        let (mut packed, mut count) = (Vec::new(), 0);
        for job in jobs {
            let end = (packed.len() + HEADER_WORDS * size + job.image.len()).next_multiple_of(size);
            if end + size > room.len() || job.image.len() > MOST_SLOT_BYTES {
                break;
            }
            let header = [
                self.routines[job.routine].0,
                self.slots + job.image.len() as u64,
                self.requests + end as u64,
            ];
            packed.extend(header.into_iter().flat_map(word).chain(job.image.iter().copied()));
            packed.resize(end, 0);
            count += 1;
        }
        packed.resize(room.len(), 0);
        let mut object = self.driver.requests.clone();
        object[room.clone()].copy_from_slice(&packed);
        (object, count)
    }

    /// Runs one image. An error says why it didn't answer all that it was asked.
    fn run_some(&self, jobs: &[Job], images: &mut Vec<Vec<u8>>) -> Result<(), String> {
        let (requests, count @ 1..) = self.pack(jobs) else {
            return Err("its operands don't fit in memory".into());
        };
        let linker = self.driver.linker(&self.object, &requests)?;
        let image = linker.link().map_err(|errors| errors[0].to_string())?;
        let is_complete =
            |lines: &[String]| lines.iter().filter(|it| it.starts_with(REPLY_PREFIX)).count() >= count;
        let Transcript { lines, end } = self.driver.core.run(&image, &is_complete)?;
        let replies = lines.iter().filter_map(|line| reply(line)).zip(&jobs[..count]);
        let whole = Vec::from_iter(
            replies.map_while(|(bytes, job)| (bytes.len() == job.image.len()).then_some(bytes)),
        );
        let is_short = whole.len() < count;
        images.extend(whole);
        if is_short { Err(end) } else { Ok(()) }
    }
}

impl Session for BareSession<'_> {
    fn memory(&mut self, routine: usize, slot_bytes: usize) -> Result<Memory, String> {
        let (slots, landing) = (u128::from(self.slots), self.routines[routine].1.into());
        Ok(Memory { slots, page: slots + slot_bytes as u128, page_bytes: 0, landing })
    }

    fn run_all(&mut self, jobs: &[Job]) -> Replies {
        let mut replies = Replies::default();
        while replies.end.is_none() && replies.images.len() < jobs.len() {
            replies.end = self.run_some(&jobs[replies.images.len()..], &mut replies.images).err();
        }
        replies
    }
}

/// An emulator may print lines of its own.
fn reply(line: &str) -> Option<Vec<u8>> {
    let digits = line.strip_prefix(REPLY_PREFIX)?;
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}
