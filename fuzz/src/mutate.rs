//! Edits text by words and lines, so that most of what comes out gets past a parser.

use fastrand::Rng;

const NUMBERS: [&str; 24] = [
    "0",
    "1",
    "2",
    "3",
    "5",
    "7",
    "8",
    "16",
    "24",
    "31",
    "32",
    "33",
    "63",
    "64",
    "65",
    "80",
    "128",
    "129",
    "256",
    "65535",
    "2147483647",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
];

/// For `fuzz_mutator!`. One time in four it leaves the work to libFuzzer, which has the dictionary.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let edited = match rng.u8(..8) {
        0..4 => replace_word(&data[..size], &mut rng),
        4..6 => move_line(&data[..size], &mut rng),
        _ => None,
    };
    match edited.filter(|edited| edited.len() <= max_size) {
        Some(edited) => {
            data[..edited.len()].copy_from_slice(&edited);
            edited.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_%@$".contains(byte)
}

/// Gives a word another number, or puts a word from a like place for it: once, or everywhere, which keeps types in step.
fn replace_word(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut tokens: Vec<&[u8]> = text.chunk_by(|a, b| is_in_word(a) == is_in_word(b)).collect();
    let words: Vec<usize> = (1..tokens.len()).filter(|&at| is_in_word(&tokens[at][0])).collect();
    let at = *rng.choice(&words)?;
    let old = tokens[at];
    let stem = old.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1);
    let new = if stem < old.len() && old[0].is_ascii_alphanumeric() && rng.bool() {
        [&old[..stem], rng.choice(NUMBERS)?.as_bytes()].concat()
    } else {
        let place = |at: usize| (tokens[at - 1], tokens[at][0].clamp(b'@', b'A'));
        let alike: Vec<usize> = words.iter().copied().filter(|&other| place(other) == place(at)).collect();
        tokens[*rng.choice(&alike)?].to_vec()
    };
    tokens[at] = &new;
    if rng.u8(..3) == 0 {
        tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = &new);
    }
    Some(tokens.concat())
}

fn move_line(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let (from, to) = (rng.choice(0..lines.len())?, rng.choice(0..lines.len())?);
    match rng.u8(..4) {
        0 => lines.insert(to, lines[from]),
        1 => lines.swap(from, to),
        _ => _ = lines.remove(from),
    }
    Some(lines.concat())
}
