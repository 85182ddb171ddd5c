//! The bits of instructions: against llc's, and where llc has none or is wrong, against the fields in Mesa's headers.

use isel::__private::tables;
use isel::Target;

use crate::loaded::loaded;
use crate::{assemble, assert_refused, compile, disassemble, kernel, llc};

/// Each line computes a value of the given type, which is stored so that it stays.
fn storing(ty: &str, lines: &[String]) -> String {
    let line = |(n, line)| format!("%v{n} = {line}\nstore volatile {ty} %v{n}, ptr addrspace(1) %out\n");
    let params = ", i32 %i, i32 %j, float %x, float %y, ptr addrspace(3) %l, i16 %short";
    kernel(params, &String::from_iter(lines.iter().enumerate().map(line)))
}

/// `mnemonics` must be among those that llc chooses.
#[track_caller]
fn same_as_llc(ir: &str, mnemonics: &str) {
    let (listing, theirs) = (String::from_utf8(llc(ir, "asm")).unwrap(), llc(ir, "obj"));
    for mnemonic in mnemonics.split_whitespace() {
        assert!(listing.split_whitespace().any(|word| word == mnemonic), "no {mnemonic} in {listing}");
    }
    assert!(loaded(&assemble(&listing).unwrap()).unwrap() == loaded(&theirs).unwrap(), "{listing}");
    let again = assemble(&disassemble(&theirs).unwrap()).unwrap();
    assert!(loaded(&again).unwrap() == loaded(&theirs).unwrap(), "{listing}");
}

#[test]
fn integer_instructions_have_the_bits_that_llc_gives_them() {
    let binary = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv"];
    let mut lines = binary.map(|op| format!("{op} i32 %i, %j")).to_vec();
    lines.extend(
        ["smin", "smax", "umin", "umax"].map(|op| format!("call i32 @llvm.{op}.i32(i32 %i, i32 %j)")),
    );
    lines.extend(["ctlz", "cttz"].map(|op| format!("call i32 @llvm.{op}.i32(i32 %i, i1 true)")));
    lines.extend(
        ["call i32 @llvm.ctpop.i32(i32 %i)", "sdiv i32 %i, 7", "sext i16 %short to i32"].map(String::from),
    );
    let mnemonics =
        "ADD_INT SUB_INT MULLO_INT AND_INT OR_INT XOR_INT LSHL LSHR ASHR RECIP_UINT MULHI MULHI_INT
        MIN_INT MAX_INT MIN_UINT MAX_UINT FFBH_UINT FFBL_INT BCNT_INT VTX_READ_16";
    same_as_llc(&storing("i32", &lines), mnemonics);
}

#[test]
fn float_instructions_have_the_bits_that_llc_gives_them() {
    let unary = ["floor", "ceil", "trunc", "rint", "sin", "cos", "exp2", "log2", "r600.recipsqrt.clamped"];
    let mut lines = unary.map(|op| format!("call float @llvm.{op}.f32(float %x)")).to_vec();
    lines.extend(
        ["minnum", "maxnum", "pow"].map(|op| format!("call float @llvm.{op}.f32(float %x, float %y)")),
    );
    lines.extend(["fadd", "fsub", "fmul", "fdiv"].map(|op| format!("{op} float %x, %y")));
    lines.extend(["sitofp", "uitofp"].map(|op| format!("{op} i32 %i to float")));
    let mnemonics =
        "FLOOR CEIL TRUNC RNDNE SIN COS FRACT EXP_IEEE LOG_IEEE RECIPSQRT_CLAMPED MIN_DX10 MAX_DX10 MUL
        ADD MUL_IEEE RECIP_IEEE INT_TO_FLT UINT_TO_FLT";
    same_as_llc(&storing("float", &lines), mnemonics);
}

#[test]
fn comparisons_have_the_bits_that_llc_gives_them() {
    let selecting = |ty: &str, tests: &[&str], operands: &str, arms: &str| {
        let line = |(n, test)| {
            format!(
                "%c{n} = {test} {operands}\n%v{n} = select i1 %c{n}, {arms}\nstore volatile {ty} %v{n}, ptr addrspace(1) %out\n"
            )
        };
        let params = ", i32 %i, i32 %j, i32 %k, float %x, float %y, float %z";
        kernel(params, &String::from_iter(tests.iter().enumerate().map(line)))
    };
    let floats = ["fcmp oeq", "fcmp une", "fcmp ogt", "fcmp oge"];
    let integers = ["icmp eq", "icmp ne", "icmp sgt", "icmp sge", "icmp ugt", "icmp uge"];
    for (ir, mnemonics) in [
        (selecting("float", &floats, "float %x, %y", "float 1.0, float 0.0"), "SETE SETNE SETGT SETGE"),
        (
            selecting("i32", &floats, "float %x, %y", "i32 -1, i32 0"),
            "SETE_DX10 SETNE_DX10 SETGT_DX10 SETGE_DX10",
        ),
        (selecting("float", &floats, "float %x, 0.0", "float %y, float %z"), "CNDE CNDGT CNDGE"),
        (selecting("float", &["fcmp olt", "fcmp ugt"], "float %x, %y", "float %x, float %y"), "MIN MAX"),
        (
            selecting("i32", &integers, "i32 %i, %j", "i32 -1, i32 0"),
            "SETE_INT SETNE_INT SETGT_INT SETGE_INT SETGT_UINT SETGE_UINT",
        ),
        (selecting("i32", &integers[..4], "i32 %i, 0", "i32 %j, i32 %k"), "CNDE_INT CNDGT_INT"),
    ] {
        same_as_llc(&ir, mnemonics);
    }
}

#[test]
fn accesses_to_memory_have_the_bits_that_llc_gives_them() {
    let updates = ["add", "sub", "and", "or", "xor", "min", "max", "umin", "umax", "xchg"];
    let lines = updates.map(|op| format!("atomicrmw {op} ptr addrspace(3) %l, i32 %i monotonic"));
    let names = ["ADD", "SUB", "AND", "OR", "XOR", "MIN_INT", "MAX_INT", "MIN_UINT", "MAX_UINT", "WRXCHG"];
    same_as_llc(&storing("i32", &lines), &names.map(|name| format!("LDS_{name}_RET")).join(" "));
    let unused = String::from_iter(lines.iter().enumerate().map(|(n, line)| format!("%v{n} = {line}\n")));
    // llc leaves a kernel unfinished if it ends with an ALU clause.
    let last = "\nstore volatile i32 0, ptr addrspace(1) %out";
    same_as_llc(
        &kernel(", i32 %i, ptr addrspace(3) %l", &(unused + last)),
        &names.map(|name| format!("LDS_{name}")).join(" "),
    );
    for (ty, mnemonics) in [("i8", "LDS_UBYTE_READ_RET MSKOR"), ("i16", "LDS_USHORT_READ_RET")] {
        same_as_llc(&storing(ty, &[format!("load {ty}, ptr addrspace(3) %l")]), mnemonics);
    }
    for (ty, fetch) in [("i8", "8"), ("i32", "32"), ("<2 x i32>", "64"), ("<4 x i32>", "128")] {
        let body = format!("%v = load {ty}, ptr addrspace(1) %out\nstore {ty} %v, ptr addrspace(3) %l{last}");
        same_as_llc(&kernel(", ptr addrspace(3) %l", &body), &format!("VTX_READ_{fetch}"));
    }
    let far = "load float, ptr addrspace(13) getelementptr (float, ptr addrspace(13) null, i32 777)";
    same_as_llc(&storing("float", &[far.into(), "fadd float %v0, %x".into()]), "KC1[CB0:0-32]");
}

/// The slots of the only kernel of a listing that has this flow, and then this clause.
fn slots(flow: &str, clause: &str) -> Result<Vec<u64>, String> {
    let head = ".section .AMDGPU.config\n.long 166100\n.long 16\n.text\n.type k,@function\nk:";
    let object = assemble(&format!("{head}\n{flow}\nCF_END\n{clause}"))?;
    assert_eq!(assemble(&disassemble(&object)?)?, object);
    let (_, code) = loaded(&object).unwrap().into_iter().find(|(name, _)| name == "k").unwrap();
    Ok(code.as_chunks().0.iter().map(|&slot| u64::from_le_bytes(slot)).collect())
}

#[test]
fn control_flow_that_llc_lacks_has_the_fields_of_mesas_headers() {
    let control = |opcode: u64| 1 << 63 | opcode << 54;
    let write = |opcode: u64, channels: u64| {
        control(0x56) | channels << 44 | 3 << 23 | 2 << 15 | 1 << 13 | opcode << 4
    };
    let marked = 1 << 62 | 2 << 13;
    for (line, bits) in [
        ("WAIT_ACK", control(0x1a)),
        ("ELSE @1 POP:1", control(0x0d) | 1 << 32 | 1),
        ("MEM_RAT ATOMIC_ADD T2, T3.X", write(7, 15)),
        ("MEM_RAT ATOMIC_MIN_UINT T2, T3.X MARK", write(11, 15) | marked),
        ("MEM_RAT ATOMIC_XCHG_INT T2, T3.X", write(1, 1)),
        ("MEM_RAT_CACHELESS STORE_RAW T2.XY, T3.X, 0 MARK", write(2, 3) | control(0x57) | marked),
    ] {
        assert_eq!(slots(line, "").unwrap()[0], bits, "{line}");
    }
}

fn alu(line: &str) -> Result<u64, String> {
    let flow = format!("ALU {}, @2, KC0[], KC1[]", line.lines().count() - 1);
    Ok(slots(&flow, &format!("ALU clause starting at 2:\n{line}"))?[2])
}

#[test]
fn operands_that_llc_lacks_have_the_fields_of_mesas_headers() {
    for (plain, clamped) in
        [("ADD * T2.Y, T0.X, T1.Y,", "ADD_SAT"), ("MULADD_IEEE * T2.Y, T0.X, T1.Y, T3.Z,", "MULADD_IEEE_SAT")]
    {
        let operands = plain.split_once(' ').unwrap().1;
        assert_eq!(alu(&format!("{clamped} {operands}")).unwrap(), alu(plain).unwrap() | 1 << 63);
    }
    assert_eq!(alu("MOV * T2.X, -1,").unwrap() & 0x1fff, 0xfb);
    let fetch = slots("TEX 0 @2", "Fetch clause starting at 2:\nVTX_READ_32 T2.Z, T3.W, 8, #2").unwrap();
    let selectors = [9, 12, 15, 18].map(|shift| fetch[2] >> (32 + shift) & 7);
    assert_eq!(
        (selectors, fetch[2] >> 24 & 3, fetch[2] >> 8 & 0xff, fetch[3] & 0xffff),
        ([7, 7, 0, 7], 3, 2, 8)
    );
}

#[test]
fn what_the_bits_cannot_hold_is_refused() {
    assert_refused(
        alu("MULADD_IEEE * T2.X (MASKED), T0.X, T1.Y, T3.Z,"),
        &["can't hold 1 as `masked`", ":10:"],
    );
    assert_refused(alu("LDS_WRITE * -T0.X, T1.Y,"), &["can't hold 1 as `a_neg`"]);
    assert_refused(alu("MOV * AR.x (MASKED), T0.X,"), &["can't have this destination"]);
    assert_refused(alu("MOV * T2.X, T0.X,\n1(0), 2(0)"), &["doesn't read the last pair"]);
    assert_refused(alu("MOV * T2.X, literal.x,\n@nothing, 0(0)"), &["no data called `nothing`"]);
    assert_refused(slots("POP @1 POP:8", ""), &["can't hold 8 as `pops`"]);
    assert_refused(
        slots("TEX 0 @2", "Fetch clause starting at 2:\nVTX_READ_eg T2, T3.X, 0"),
        &["which constant buffer"],
    );
    let listing = compile(&kernel("", "")).unwrap();
    assert_refused(assemble(&listing.repeat(2)), &["`k` is defined twice"]);
    assert_refused(assemble(&(listing.clone() + "t:\n.fill 4, 4, 1")), &["`.fill 4, 4, 1` can't be read"]);
    assert_refused(assemble(&(listing + ".p2align 30\nt:\n.byte 1")), &["at most 512 MiB"]);
}

#[test]
fn no_two_instructions_have_the_same_bits_unless_they_do_the_same() {
    let target = Target::named("r600").unwrap();
    let description = &tables(&target).description;
    let layouts = &description.finisher.as_ref().unwrap().object.as_ref().unwrap().layouts;
    let of_inst = |inst: &dag_core::description::Inst| layouts.iter().find(|layout| layout.name == inst.name);
    let mut alike = Vec::new();
    for in_flow in [false, true] {
        let insts = description.insts.iter().filter(|inst| (inst.unit == "write") == in_flow);
        let all = Vec::from_iter(insts.filter_map(of_inst));
        for (index, one) in all.iter().enumerate() {
            let overlapping =
                all[..index].iter().filter(|it| (it.constant ^ one.constant) & it.fixed & one.fixed == 0);
            alike.extend(overlapping.map(|other| [&*other.name, &*one.name]));
        }
    }
    assert_eq!(alike, [["MOV_INT", "MOV"], ["LDS_WRITE", "LDS_WRXCHG"]]);
    // The finisher replaces the others, or chooses a layout by the size of the fetch.
    let mut without_bits = description.insts.iter().filter(|inst| of_inst(inst).is_none());
    assert!(without_bits.all(|inst| ["", "indexed", "fetch"].contains(&&*inst.unit)));
}

#[test]
fn mistakes_in_a_layout_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mistaken.isel");
    for (base, record, message) in [
        ("r600", r#"Layout { bits = "0000 $a[2:0]"; }"#, "7 bits"),
        ("r600", r#"Layout { bits = "0000 $a"; }"#, "no width of its own"),
        ("r600", r#"Layout { bits = "${#(256)}[7:0]"; }"#, "256 doesn't fit in 8 bits"),
        ("r600", r#"Layout { bits = "$a[3:0] ${#($a + 1)}[3:0]"; }"#, "only its fields, and constants"),
        ("r600", r#"Layout { bits = "0x00 | $a[7:0]?"; }"#, "leaves out no unit"),
        ("r600", r#"AsmInst { asm = "nop"; encoding = "0x00"; }"#, "no use for `Mistaken`"),
        ("mips", r#"Layout { bits = "0x00"; }"#, "only a finisher"),
    ] {
        let included = testkit::root().join(format!("targets/{base}.isel"));
        std::fs::write(&path, format!("language 1;\ninclude {included:?};\ndef Mistaken : {record}\n"))
            .unwrap();
        let outcome = Target::load(&path).map(drop).map_err(|errors| errors.to_string());
        assert_refused(outcome, &[message, "mistaken.isel:3:"]);
    }
}
