//! Objects: what Mesa's loader needs of them, and how `isel run` and `isel disassemble` read ours and llc's.

use isel::__private::tables;
use isel::{Options, Target};
use object::read::elf::ElfFile32;
use object::{Endianness, FileFlags, Object, ObjectSection, ObjectSymbol};

use crate::{ISEL, assemble, assert_refused, compile, compile_object, disassemble, kernel, llc, run};

/// Two kernels that read tables. The second has local memory, and a name that needs quotes.
fn module() -> String {
    let read = |table: &str| {
        format!(
            "%p = getelementptr i32, ptr addrspace(4) @{table}, i32 %i\n%x = load i32, ptr addrspace(4) %p
            store i32 %x, ptr addrspace(1) %out\n"
        )
    };
    let second =
        kernel(", i32 %i", &format!("store volatile i32 %i, ptr addrspace(3) @shared\n{}", read("far")));
    kernel(", i32 %i", &read("near"))
        + &second.replace("@k", "@\"k 2\"")
        + "@near = addrspace(4) constant [3 x i32] [i32 10, i32 11, i32 12]
           @far = internal addrspace(4) constant [2 x i32] [i32 20, i32 21], align 64
           @shared = internal addrspace(3) global [5 x i32] poison"
}

#[test]
fn an_object_is_what_mesas_loader_takes() {
    let bytes = compile_object(&module()).unwrap();
    let file = ElfFile32::<Endianness>::parse(&*bytes).unwrap();
    assert_eq!(file.elf_header().e_machine.get(Endianness::Little), object::elf::EM_AMDGPU);
    assert!(matches!(file.flags(), FileFlags::Elf { e_flags, .. } if e_flags.0 == 11));
    let text = file.section_by_name(".text").unwrap();
    assert_eq!((text.align(), text.size() % 4, text.relocations().count()), (256, 0, 0));

    let globals = file.symbols().filter(|symbol| symbol.is_global());
    let globals = Vec::from_iter(globals.map(|symbol| (symbol.name().unwrap(), symbol.address())));
    assert_eq!(globals, [("k", 0), ("k 2", 256)]);
    let config = file.section_by_name(".AMDGPU.config").unwrap().data().unwrap();
    let words = Vec::from_iter(config.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    assert!(matches!(
        words[..],
        [0x288d4, 1..=124, 0x2880c, 0, 0x288e8, 0, 0x288d4, 1..=124, 0x2880c, 0, 0x288e8, 5]
    ));

    let far = file.symbol_by_name("far").unwrap().address();
    assert_eq!((far % 64, text.data().unwrap()[far as usize]), (0, 20));
    assert!(disassemble(&bytes).unwrap().contains(&format!("{far}(")));
}

#[test]
fn text_objects_and_disassembly_agree() {
    let object = compile_object(&module()).unwrap();
    let listing = compile(&module()).unwrap();
    assert_eq!(assemble(&listing).unwrap(), object);
    assert_eq!(assemble(&("\u{feff}".to_owned() + &listing.replace('\n', "\r\n"))).unwrap(), object);
    assert_eq!(assemble(&disassemble(&object).unwrap()).unwrap(), object);
}

#[test]
fn our_objects_and_llcs_run_with_their_tables() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.o");
    for object in [compile_object(&module()).unwrap(), llc(&module(), "obj")] {
        assert_eq!(run(&object, "--kernel k i32[1] i32=2").unwrap(), "12");
        std::fs::write(&path, &object).unwrap();
        let finished =
            ISEL.command("run").arg(&path).args(["--kernel", "k 2", "i32[1]", "i32=1"]).run().unwrap();
        assert_eq!(finished.text(), "21\n");
        let words = ["`.text` is out of bounds", "<stdin> (disassembled):", "VTX_READ_32"];
        assert_refused(run(&object, "--kernel k i32[1] i32=9999"), &words);
    }
}

#[test]
fn llcs_minimum_and_maximum_choose_their_second_source_for_nan() {
    let body = "%less = fcmp olt float %a, %b\n%low = select i1 %less, float %a, float %b
        %more = fcmp ogt float %a, %b\n%high = select i1 %more, float %a, float %b
        %next = getelementptr float, ptr addrspace(1) %out, i32 1
        store float %low, ptr addrspace(1) %out\nstore float %high, ptr addrspace(1) %next";
    let ir = kernel(", float %a, float %b", body);
    let listing = String::from_utf8(llc(&ir, "asm")).unwrap();
    assert!(listing.contains("MIN ") && listing.contains("MAX "), "{listing}");
    for program in [listing.into(), llc(&ir, "obj")] {
        for (arguments, expected) in
            [("f32=1 f32=2", "1.0 2.0"), ("f32=2 f32=1", "1.0 2.0"), ("f32=nan f32=3", "3.0 3.0")]
        {
            assert_eq!(run(&program, &format!("f32[2] {arguments}")).unwrap(), expected);
        }
    }
}

#[test]
fn llcs_halves_powers_and_short_products_run() {
    let body = "%p = call float @llvm.pow.f32(float %a, float 3.0)
        %h = fptrunc float %p to half\n%f = fpext half %h to float
        %r = call float @llvm.r600.recipsqrt.clamped.f32(float %zero)
        %low = and i32 %n, 16777215\n%wide = zext i32 %low to i64\n%square = mul i64 %wide, %wide
        store float %f, ptr addrspace(1) %out\nstore float %r, ptr addrspace(1) %root
        store i64 %square, ptr addrspace(1) %long";
    let object = llc(
        &kernel(", ptr addrspace(1) %root, ptr addrspace(1) %long, float %a, float %zero, i32 %n", body),
        "obj",
    );
    let listing = disassemble(&object).unwrap();
    for mnemonic in ["MUL ", "FLT32_TO_FLT16", "FLT16_TO_FLT32", "RECIPSQRT_CLAMPED", "MULHI_UINT24"] {
        assert!(listing.contains(mnemonic), "no {mnemonic} in {listing}");
    }
    let printed = run(&object, "f32[1] u32[1] u64[1] f32=21 f32=0 i32=-1").unwrap();
    assert_eq!(printed, format!("9264.0\n{}\n{}", f32::MAX.to_bits(), 0xff_ffff_u64.pow(2)));
}

/// Copies line `%i` of a constant buffer.
fn fetching_line(buffer: u32) -> String {
    let space = 8 + buffer;
    let body = format!(
        "%p = getelementptr <4 x i32>, ptr addrspace({space}) null, i32 %i
        %v = load <4 x i32>, ptr addrspace({space}) %p\nstore <4 x i32> %v, ptr addrspace(1) %out"
    );
    kernel(", i32 %i", &body)
}

#[test]
fn llc_fetches_whole_lines_of_a_constant_buffer() {
    for filetype in ["asm", "obj"] {
        let printed = run(&llc(&fetching_line(0), filetype), "--grid 6,2 --group 3,2 i32[4] i32=1");
        assert_eq!(printed.unwrap(), "2 1 3 2");
    }
    let arguments = "i32[4] i32=1 --constants i32[4] --constants i32[]=0,1,2,3,4,5,6,7";
    let object = llc(&fetching_line(2), "obj");
    assert_eq!(run(&object, arguments).unwrap(), "4 5 6 7");
    assert_eq!(run(&disassemble(&object).unwrap(), arguments).unwrap(), "4 5 6 7");
    assert_refused(run(&llc(&fetching_line(2), "asm"), arguments), &["run its object", "VTX_READ_eg"]);
}

#[test]
fn an_object_uses_only_what_mesa_sets_up() {
    assert_eq!(
        run(&compile_object(&fetching_line(0)).unwrap(), "--grid 6,2 --group 3,2 i32[4] i32=1").unwrap(),
        "2 1 3 2"
    );
    assert_refused(compile_object(&fetching_line(1)), &["constant buffer other than 0", "%v = load"]);
    let both =
        kernel(", ptr addrspace(3) %l", "store i32 1, ptr addrspace(3) %l\nstore i32 2, ptr addrspace(3) @v");
    let both = both + "@v = addrspace(3) global i32 poison";
    assert_refused(compile_object(&both), &["both variables and arguments in local memory", "@k"]);
}

#[test]
fn llcs_atomic_updates_are_those_that_return_a_value() {
    let object = llc(&kernel("", "%old = atomicrmw add ptr addrspace(1) %out, i32 5 monotonic"), "obj");
    assert!(disassemble(&object).unwrap().contains("ATOMIC_ADD_RTN"));
}

#[test]
fn a_description_without_bits_writes_only_text() {
    let target = Target::load(testkit::root().join("tests/released/language-1/r600.isel")).unwrap();
    let outcome = isel::compile_object(&kernel("", ""), &target, &Options::default());
    assert_refused(outcome.map_err(|errors| errors.to_string()), &["`r600` has no encodings"]);
}

#[test]
fn a_damaged_object_gets_an_error() {
    let object = compile_object(&module()).unwrap();
    let changed = |at: usize, byte: u8| [&object[..at], &[byte], &object[at + 1..]].concat();
    assert_refused(disassemble(&object[..100]), &["can't list `<stdin>`", "damaged"]);
    assert_refused(run(&changed(18, 8), ""), &["names the machine 8"]);
    // `.text` starts at byte 256 of the file, with the instruction that runs the first clause.
    assert_refused(disassemble(&changed(256, 200)), &["in kernel `k`", "slot 200, which is past its end"]);
    assert_refused(disassemble(&changed(256, 0)), &["slot 0 belongs to two"]);
    assert_refused(disassemble(&changed(263, 0x8f)), &["slot 0 holds 0x8f", "no control-flow instruction"]);

    let target = Target::named("r600").unwrap();
    let description = &tables(&target).description;
    let (mut chance, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for (at, byte) in object.iter().enumerate() {
        match r600::disassemble(description, &changed(at, byte ^ 1 << chance.u8(..8))) {
            Ok(disassembly) => disassembly.write(&mut std::io::sink()).unwrap(),
            Err(_) => refused += 1,
        }
    }
    assert!((1..object.len()).contains(&refused));
}
