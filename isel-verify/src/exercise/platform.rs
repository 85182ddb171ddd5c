//! What the C compiler's target is like, as a small program reports it.

use dag_core::description::Description;

use super::toolchain::{Toolchain, does_not_build};

pub struct Platform {
    big_endian: bool,
    pointer_bits: u32,
    /// The `target datalayout` that agrees with the compiler.
    pub layout: String,
    /// The IR's name for the type of a `long double`.
    pub long_double: &'static str,
    pub has_int128: bool,
    pub has_float16: bool,
    /// It has `__float128`, which is apart from `long double`.
    pub has_float128: bool,
}

impl Platform {
    /// It is also the first use of the toolchain, so it reports one that doesn't work.
    pub fn survey(toolchain: &Toolchain) -> Result<Platform, String> {
        let object = toolchain.compile_c("platform", include_str!("platform.c"))?.map_err(does_not_build)?;
        let executable = toolchain.build(&[&object], &["-pthread"], "platform")?.map_err(does_not_build)?;
        let advice = "if the C compiler is for another processor, give `--run` an emulator";
        let finished = toolchain.run(&executable).map_err(|error| format!("{error}; {advice}"))?;
        let text = String::from_utf8_lossy(&finished.stdout);
        let numbers: Vec<u32> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
        let [big_endian, pointer, int64, double, long_double, digits, int128, float16, float128] =
            numbers[..]
        else {
            let said = String::from_utf8_lossy(&finished.stderr);
            let message = format!("the test program doesn't start ({}); {advice}\n{said}", finished.status);
            return Err(message.trim_end().into());
        };
        let bits = |bytes: u32| bytes.saturating_mul(8);
        let (order, pointer_bits) = (if big_endian == 1 { 'E' } else { 'e' }, bits(pointer));
        let mut layout = format!("{order}-p:{pointer_bits}:{pointer_bits}");
        let long_width = match digits {
            64 => 80,
            106 | 113 => 128,
            _ => 64,
        };
        let alignments =
            [("i", 64, int64), ("i", 128, int128), ("f", 64, double), ("f", long_width, long_double)];
        for (kind, width, align) in alignments.into_iter().filter(|&(.., align)| align != 0) {
            layout += &format!("-{kind}{width}:{}", bits(align));
        }
        Ok(Platform {
            big_endian: big_endian == 1,
            pointer_bits,
            layout,
            long_double: match digits {
                64 => "x86_fp80",
                106 => "ppc_fp128",
                113 => "fp128",
                _ => "double",
            },
            has_int128: int128 != 0,
            has_float16: float16 != 0,
            has_float128: float128 != 0,
        })
    }

    pub fn check_suits(&self, description: &Description) -> Result<(), String> {
        let spell =
            |big_endian, bits| format!("{bits}-bit {}-endian", if big_endian { "big" } else { "little" });
        let own = spell(description.big_endian, description.pointer.bits());
        let theirs = spell(self.big_endian, self.pointer_bits);
        if own == theirs {
            return Ok(());
        }
        Err(format!(
            "`{}` is a {own} target, but the C compiler makes {theirs} programs; name the right one with `--cc`",
            description.name
        ))
    }
}
