//! Checks a call against the signature of its intrinsic, which the reader knows nothing of.
//!
//! A signature is a letter for each result, a colon, and a letter for each argument. `|` separates choices, and
//! `*` stands for any number of anything. All the letters of the first row are one type, the *subject*.
//!
//! | Letters | Meaning |
//! |---|---|
//! | `T`, `I`, `H`, `F`, `Q`, `V`, `X`, `Y` | Any type; integers; those of whole halfwords; floats; pointers; a vector; one of integers; one of floats |
//! | `J`, `G`, `P`, `m` | Integers, floats, pointers or `i1`, as many as the subject has lanes |
//! | `<`, `>` | As `G`, and narrower or wider than the subject |
//! | `j`, `e`, `W` | `J` or `i`; the subject's lane; a vector of those |
//! | `i`, `c`, `b`, `p`, `M` | An integer, a constant one, `i1`, a pointer, metadata |

use llvm_reader::{self as ir, Aggregate, ValueKind};

use super::Call;
use super::names::Entry;

pub(super) fn accepts(Entry { signature, more, .. }: Entry, types: &ir::Types, call: Call) -> bool {
    let Call { ty: result, arguments, .. } = call;
    signature.split('|').any(|choice| {
        let (result_letters, letters) = choice.split_once(':').expect("a signature has a colon");
        let results = match types.aggregate(result) {
            Some(Aggregate::Struct { fields, .. }) if result_letters.len() > 1 => fields,
            _ if result == ir::Type::VOID => &[][..],
            _ => std::slice::from_ref(&result),
        };
        let letters = letters.bytes().chain(more.bytes());
        let results_fit = result_letters == "*" || result_letters.len() == results.len();
        let arguments_fit = match letters.clone().position(|letter| letter == b'*') {
            Some(least) => arguments.len() >= least,
            None => arguments.len() == letters.clone().count(),
        };
        let typed_results = result_letters.bytes().zip(results).map(|(letter, &ty)| (letter, ty, false));
        let all = letters.zip(arguments).map(|(letter, ir::Argument { value, .. })| {
            (letter, value.ty, matches!(value.kind, ValueKind::Int(_)))
        });
        let mut all = all.chain(typed_results);
        let subject = all
            .clone()
            .find(|(letter, ..)| b"TIHFQVXY".contains(letter))
            .map_or(ir::Type::VOID, |found| found.1);
        results_fit
            && arguments_fit
            && all.all(|(letter, ty, constant)| fits(letter, ty, constant, subject, types))
    })
}

fn fits(letter: u8, ty: ir::Type, constant: bool, subject: ir::Type, types: &ir::Types) -> bool {
    let bits = |ty: ir::Type| types.layout.bits_of(ty.scalar());
    let alike = || ty.lanes() == subject.lanes() && ty.is_scalable_vector() == subject.is_scalable_vector();
    match letter {
        b'T' => ty == subject && ty != ir::Type::METADATA,
        b'I' => ty == subject && ty.has_ints(),
        b'H' => ty == subject && ty.has_ints() && bits(ty) % 16 == 0,
        b'F' => ty == subject && ty.has_floats(),
        b'Q' => ty == subject && ty.has_pointers(),
        b'V' => ty == subject && ty.is_vector(),
        b'X' => ty == subject && ty.is_vector() && ty.has_ints(),
        b'Y' => ty == subject && ty.is_vector() && ty.has_floats(),
        b'J' => alike() && ty.has_ints(),
        b'G' => alike() && ty.has_floats(),
        b'P' => alike() && ty.has_pointers(),
        b'm' => alike() && ty.scalar() == ir::Type::BOOL,
        b'<' => alike() && ty.has_floats() && bits(ty) < bits(subject),
        b'>' => alike() && ty.has_floats() && bits(ty) > bits(subject),
        b'j' => ty.has_ints() && (alike() || !ty.is_vector()),
        b'e' => ty == subject.scalar(),
        b'W' => ty.is_vector() && ty.scalar() == subject.scalar(),
        b'i' => ty.has_ints() && !ty.is_vector(),
        b'c' => constant,
        b'b' => ty == ir::Type::BOOL,
        b'p' => ty.has_pointers() && !ty.is_vector(),
        b'M' => ty == ir::Type::METADATA,
        _ => true,
    }
}
