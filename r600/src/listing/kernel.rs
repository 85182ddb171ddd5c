//! Where the parts of a kernel lie, and the settings that come with it.

use super::{Control, Kernel};

/// The hardware registers that are set before each kernel.
const RESOURCES_REGISTER: u32 = 0x288d4;
const SHADER_CONTROL_REGISTER: u32 = 0x2880c;
const LOCAL_SIZE_REGISTER: u32 = 0x288e8;

/// The hardware takes the address of a kernel without its low eight bits.
pub const KERNEL_ALIGN: usize = 256;

/// Addresses count 64-bit slots from the start of the kernel.
pub struct Placement {
    /// For each control-flow instruction, where its clause starts if it has one.
    pub starts: Vec<usize>,
    pub slots: usize,
}

impl Kernel {
    /// `settings` are its part of `.AMDGPU.config`.
    pub fn with_settings(
        name: String,
        flow: Vec<(Control, u32)>,
        settings: &[u32],
    ) -> Result<Kernel, &'static str> {
        let setting =
            |register| settings.chunks_exact(2).find(|pair| pair[0] == register).map(|pair| pair[1]);
        let resources = setting(RESOURCES_REGISTER)
            .ok_or("no `.AMDGPU.config` section gives this kernel's register count")?;
        let local_words = setting(LOCAL_SIZE_REGISTER).unwrap_or(0);
        Ok(Kernel { name, registers: resources & 0xff, stack: resources >> 8 & 0xff, local_words, flow })
    }

    /// Each of the hardware's registers, with its value.
    pub fn settings(&self) -> [[u32; 2]; 3] {
        [
            [RESOURCES_REGISTER, self.stack << 8 | self.registers],
            [SHADER_CONTROL_REGISTER, 0],
            [LOCAL_SIZE_REGISTER, self.local_words],
        ]
    }

    /// The control flow comes first, then the fetches, and then the ALU clauses. A fetch takes two slots, and starts
    /// at an even one.
    pub fn placement(&self) -> Placement {
        let (mut starts, mut slots) = (vec![0; self.flow.len()], self.flow.len().next_multiple_of(2));
        for places_fetches in [true, false] {
            for ((control, _), start) in self.flow.iter().zip(&mut starts) {
                let size = match control {
                    Control::Fetch(fetches) if places_fetches => 2 * fetches.len(),
                    Control::Alu(clause) if !places_fetches => clause.slots(),
                    _ => continue,
                };
                (*start, slots) = (slots, slots + size);
            }
        }
        Placement { starts, slots }
    }
}
