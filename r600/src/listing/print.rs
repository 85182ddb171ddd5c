//! Writes a kernel as llc does: the hardware's settings, the control flow, and then the clauses.

use super::alu_text::instruction_text;
use super::*;
use crate::isa::Isa;

pub fn print(isa: &Isa, kernel: &Kernel, out: &mut String) {
    let name = &kernel.name;
    *out += "\t.section\t.AMDGPU.config,\"\",@progbits\n";
    for [register, value] in kernel.settings() {
        *out += &format!("\t.long\t{register}\n\t.long\t{value}\n");
    }
    *out += &format!("\t.text\n\t.globl\t{name}\n\t.p2align\t8\n\t.type\t{name},@function\n{name}:\n");

    let (mut fetch_clauses, mut alu_clauses) = (String::new(), String::new());
    for (position, ((control, _), start)) in kernel.flow.iter().zip(kernel.placement().starts).enumerate() {
        let line = match control {
            Control::Alu(clause) => {
                print_alu_clause(isa, clause, start, &mut alu_clauses);
                alu_text(clause, start)
            }
            Control::Fetch(fetches) => {
                fetch_clauses += &format!("\tFetch clause starting at {start}:\n");
                fetch_clauses.extend(fetches.iter().map(fetch_text));
                format!("TEX {} @{start}", fetches.len() - 1)
            }
            Control::Write(write) => write_text(isa, write),
            Control::Jump { to, pops } => format!("JUMP @{to} POP:{pops}"),
            Control::Else { to, pops } => format!("ELSE @{to} POP:{pops}"),
            Control::Push => format!("PUSH @{} POP:1", position + 1),
            Control::Pop { pops } => format!("POP @{} POP:{pops}", position + 1),
            Control::LoopStart { after } => format!("LOOP_START_DX10 @{after}"),
            Control::LoopEnd { body } => format!("END_LOOP @{body}"),
            Control::Break { end } => format!("LOOP_BREAK @{end}"),
            Control::Wait => "WAIT_ACK".into(),
            Control::End => "CF_END".into(),
            Control::Pad => "PAD".into(),
        };
        *out += &format!("\t{line}\n");
    }
    if kernel.flow.len() % 2 == 1 {
        *out += "\tPAD\n";
    }
    *out += &format!("{fetch_clauses}{alu_clauses}\t.size\t{name}, .-{name}\n");
    *out += "\t.section\t.AMDGPU.csdata,\"\",@progbits\n";
    *out += &format!("\t;SQ_PGM_RESOURCES:NUM_GPRS = {}\n", kernel.registers);
    *out += &format!("\t;SQ_PGM_RESOURCES:STACK_SIZE = {}\n", kernel.stack);
}

fn alu_text(clause: &Clause, start: usize) -> String {
    let suffix = match (clause.pushes_before, clause.pops_after) {
        (true, _) => "_PUSH_BEFORE",
        (_, true) => "_POP_AFTER",
        _ => "",
    };
    let [first, second] = clause.windows.map(|window| match window {
        Some(Window { buffer, first_line }) => {
            format!("CB{buffer}:{first_line}-{}", first_line + WINDOW_LINES)
        }
        None => String::new(),
    });
    format!("ALU{suffix} {}, @{start}, KC0[{first}], KC1[{second}]", clause.slots() - 1)
}

fn print_alu_clause(isa: &Isa, clause: &Clause, start: usize, out: &mut String) {
    *out += &format!("\tALU clause starting at {start}:\n");
    for group in &clause.groups {
        for (index, inst) in group.insts.iter().enumerate() {
            *out += &format!("\t  {}\n", instruction_text(isa, inst, index + 1 == group.insts.len()));
        }
        for pair in group.literals.chunks(2) {
            *out += &format!("\t{}, {}\n", pair[0], pair.get(1).unwrap_or(&Literal::Bits(0)));
        }
    }
}

fn fetch_text(fetch: &Fetch) -> String {
    let Fetch { bytes, result, address, offset, resource, .. } = *fetch;
    let (head, number) = match resource {
        Resource::Bytes(number) => {
            let more = &CHANNELS[usize::from(result.channel)..][1..bytes.div_ceil(4) as usize];
            (format!("{} {result}{}", bytes * 8, String::from_iter(more)), Some(number))
        }
        Resource::Lines(buffer) => (format!("eg T{}", result.number), buffer),
    };
    let number = number.map(|number| format!(", #{number}")).unwrap_or_default();
    format!("\t  VTX_READ_{head}, {address}, {offset}{number}\n")
}

fn write_text(isa: &Isa, write: &Write) -> String {
    let Write { opcode, kind, data, index, ends_program, is_marked } = *write;
    let channels: String = kind.channels().iter().map(|&channel| CHANNELS[usize::from(channel)]).collect();
    let (mnemonic, ends) = (&isa[opcode].mnemonic, u8::from(ends_program));
    let text = match kind {
        WriteKind::Words(_) => format!("MEM_RAT_CACHELESS {mnemonic} T{data}.{channels}, T{index}.X, {ends}"),
        WriteKind::Masked => format!("MEM_RAT {mnemonic} T{data}.{channels}, T{index}.X"),
        WriteKind::Atomic => format!("MEM_RAT {mnemonic} T{data}, T{index}.X"),
    };
    if is_marked { text + " MARK" } else { text }
}
