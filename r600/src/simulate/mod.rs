//! Runs a listing over a grid of work items.
//!
//! A work group is cut into wavefronts of 64 items, which run one at a time, each until it ends or meets a barrier.

mod alu;
mod meaning;
mod memory;
mod wavefront;

use dag_core::description::Description;

pub(super) use self::meaning::evaluate;
pub(super) use self::memory::{Memory, Space};
use self::wavefront::{LANES, Stop, Wavefront};
use super::isa::Isa;
use super::listing::{self, Kernel, Listing, Problem, quoted, unquoted};
use super::validate;

const GROUP_ITEMS: u32 = 256;

/// What a kernel is given for one of its parameters.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar or a vector, which is aligned to its size rounded up to a power of two.
    Value(Vec<u8>),
    /// The address of these bytes in global memory.
    Buffer(Vec<u8>),
    /// The address of this many bytes of local memory.
    Local(u32),
}

/// One run of a kernel.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Its name, which is needed only if the listing has several.
    pub kernel: Option<String>,
    /// The work items along each axis.
    pub grid: [u32; 3],
    /// Those of one group.
    pub group: [u32; 3],
    /// The buffers among these hold the results after a run that succeeds.
    pub arguments: Vec<Argument>,
    /// The contents of the constant buffers from number 1 on. A run takes them.
    pub constants: Vec<Vec<u8>>,
    /// How many ALU groups and control-flow instructions all wavefronts together may run.
    pub steps: u64,
}

/// What the wavefronts of a launch share.
struct Device<'a> {
    isa: &'a Isa<'a>,
    kernel: &'a Kernel,
    memory: Memory,
    steps_left: u64,
}

/// Reads `listing`, whose lines end with `\n`, checks it against the hardware's limits, and runs it. If it lists an
/// object, `text` is the object's `.text`, where its tables lie.
pub fn run(
    description: &Description,
    listing: &str,
    text: Option<Vec<u8>>,
    launch: &mut Launch,
) -> Result<(), Problem> {
    let isa = Isa::new(description);
    let Listing { kernels, tables } = listing::parse(&isa, listing)?;
    let kernel =
        choose_kernel(&kernels, launch.kernel.as_deref()).map_err(|message| Problem::new(0, message))?;
    validate::kernel(&isa, kernel)?;
    let groups = count_groups(launch).map_err(|message| Problem::new(0, message))?;
    let memory =
        Memory::new(tables, text, kernel, launch, groups).map_err(|message| Problem::new(0, message))?;
    let mut device = Device { isa: &isa, kernel, memory, steps_left: launch.steps };
    for group in points(groups) {
        device.run_group(group, launch.group)?;
    }
    device.memory.return_buffers(&mut launch.arguments);
    Ok(())
}

fn choose_kernel<'a>(all: &'a [Kernel], name: Option<&str>) -> Result<&'a Kernel, String> {
    // Beside each kernel, clang makes a function for other kernels to call, which llc lists too.
    let kernels: Vec<&Kernel> =
        all.iter().filter(|kernel| !unquoted(&kernel.name).starts_with("__clang_ocl_")).collect();
    let names = || kernels.iter().map(|kernel| unquoted(&kernel.name)).collect::<Vec<_>>().join(", ");
    match (name, &kernels[..]) {
        (_, []) => Err("the listing has no kernel".into()),
        (None, [kernel]) => Ok(kernel),
        (None, _) => Err(format!("say which kernel to run: {}", names())),
        (Some(name), _) => (kernels.iter().copied().find(|kernel| unquoted(&kernel.name) == name))
            .ok_or_else(|| format!("there is no kernel {}; the listing has {}", quoted(name), names())),
    }
}

fn count_groups(launch: &Launch) -> Result<[u32; 3], String> {
    let items = launch.group.iter().fold(1, |items: u32, &size| items.saturating_mul(size));
    if !(1..=GROUP_ITEMS).contains(&items) {
        return Err(format!("a group has from 1 to {GROUP_ITEMS} work items"));
    }
    if (0..3).any(|axis| !launch.grid[axis].is_multiple_of(launch.group[axis])) {
        return Err("the grid must be a whole number of groups along each axis".into());
    }
    Ok([0, 1, 2].map(|axis| launch.grid[axis] / launch.group[axis]))
}

/// The points of a box, with x changing fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let depth = if width == 0 || height == 0 { 0 } else { depth };
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

impl Device<'_> {
    fn run_group(&mut self, group: [u32; 3], size: [u32; 3]) -> Result<(), Problem> {
        self.memory.clear_local();
        let items: Vec<[u32; 3]> = points(size).collect();
        let mut wavefronts: Vec<_> =
            items.chunks(LANES).map(|items| Wavefront::new(self.kernel, group, items)).collect();
        loop {
            let stops =
                wavefronts.iter_mut().map(|wavefront| wavefront.run(self)).collect::<Result<Vec<_>, _>>()?;
            let Some(&Stop::Barrier { line }) = stops.iter().find(|&&stop| stop != Stop::End) else {
                return Ok(());
            };
            if stops.contains(&Stop::End) {
                return Err(Problem::new(
                    line,
                    "part of the group has ended, and will never reach this barrier",
                ));
            }
        }
    }

    fn step(&mut self, line: u32) -> Result<(), Problem> {
        let left = self.steps_left.checked_sub(1);
        self.steps_left = left.ok_or_else(|| Problem::new(line, "the step limit was reached here"))?;
        Ok(())
    }
}
