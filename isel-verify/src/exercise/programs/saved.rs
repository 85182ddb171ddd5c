//! A program that finds whether the description and the C compiler agree on which registers a callee preserves.
//!
//! Empty inline assembly puts a value in the register at hand. The C half can't name registers portably, so it keeps
//! more values alive than there are registers.

use dag_core::description::{Convention, Description, RegClass};

use super::dialect::Dialect;
use super::harness::{Build, Harness, TestProgram, ir_type, with_list};

/// An allocated register.
pub struct Subject<'d> {
    pub name: &'d str,
    pub number: usize,
    /// The widest type that it holds, in the IR.
    whole: String,
    /// If a callee saves it, the type of the part that is saved, and its bytes.
    pub preserved: Option<(String, u32)>,
}

pub fn registers(
    description: &Description,
    convention: &Convention,
    dialect: Dialect,
    harness: &Harness,
) -> TestProgram {
    let mut ir = format!("declare {} void @use_every_register()\n", dialect.ir);
    let (mut overwritten, mut kept) = (Vec::new(), Vec::new());
    for subject in Subject::all(description, convention, harness) {
        let Subject { name, number, preserved, .. } = &subject;
        ir += &subject.overwrite(dialect);
        overwritten.push(format!("overwrite_{number}, \"{name}\", {}", u8::from(preserved.is_some())));
        if let Some((ty, bytes)) = preserved {
            ir += &subject.keep(ty, dialect);
            kept.push(format!("keep_{number}, \"{name}\", {bytes}"));
        }
    }
    let c = with_list("OVERWRITTEN", &overwritten, &with_list("KEPT", &kept, include_str!("saved.c")));
    TestProgram { ir, c: dialect.definition() + &c, builds: &[Build::Usual] }
}

/// The class's widest type in the IR, and its bytes.
fn widest(class: &RegClass) -> (String, u32) {
    let ty = class.types.iter().copied().max_by_key(|ty| ty.bits());
    ty.map_or(("void".into(), 0), |ty| (ir_type(ty), ty.bytes()))
}

impl<'d> Subject<'d> {
    pub fn all(description: &'d Description, convention: &Convention, harness: &Harness) -> Vec<Self> {
        let mut all = Vec::new();
        for bank in description.banks.iter().map(|&class| &description[class]) {
            let mut parts = convention.saved_as.iter().map(|&class| &description[class]);
            let part = parts.find(|class| class.bank == bank.bank).unwrap_or(bank);
            for &register in &bank.order {
                let subject = Subject {
                    name: &description[register].name,
                    number: register.index(),
                    whole: widest(bank).0,
                    preserved: convention.saved.contains(&register).then(|| widest(part)),
                };
                // A register with a guard may be reserved under the default features.
                let is_usable = || harness.compile(&subject.overwrite(Dialect::C), Build::Usual).is_ok();
                if description[register].guard.is_none() || is_usable() {
                    all.push(subject);
                }
            }
        }
        all
    }

    fn overwrite(&self, dialect: Dialect) -> String {
        let (Subject { name, number, whole: ty, .. }, convention) = (self, dialect.ir);
        format!(
            "define {convention} void @overwrite_{number}(ptr %from) nounwind {{
  %value = load {ty}, ptr %from, align 16
  call void asm sideeffect \"\", \"{{{name}}}\"({ty} %value)
  ret void
}}\n"
        )
    }

    fn keep(&self, ty: &str, dialect: Dialect) -> String {
        let (Subject { name, number, .. }, convention) = (self, dialect.ir);
        format!(
            "@kept_{number} = global [16 x i8] zeroinitializer, align 16
define ptr @keep_{number}(ptr %from) nounwind {{
  %value = load {ty}, ptr %from, align 16
  %before = call {ty} asm sideeffect \"\", \"={{{name}}},0\"({ty} %value)
  call {convention} void @use_every_register()
  %after = call {ty} asm sideeffect \"\", \"={{{name}}},0\"({ty} %before)
  store {ty} %after, ptr @kept_{number}, align 16
  ret ptr @kept_{number}
}}\n"
        )
    }
}
