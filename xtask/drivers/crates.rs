//! Searches, checksums, hashes and compresses pieces of one text. Their lengths and alignments vary, so that the main loop
//! and the tail of each SIMD path run.

use std::hash::Hasher;

use sha2::Digest;

fn text(size: usize) -> Vec<u8> {
    let mut state = 2463534242u32;
    let letter = |_| {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        b"eeettaoin shrdlu\n"[(state >> 8) as usize % (2 + (state >> 28) as usize)]
    };
    (0..size).map(letter).collect()
}

fn round_trip(piece: &[u8]) -> u32 {
    let (mut packed, mut unpacked) = (vec![0; zlib_rs::compress_bound(piece.len())], vec![0; piece.len()]);
    let (packed, _) = zlib_rs::compress_slice(&mut packed, piece, Default::default());
    let (unpacked, _) = zlib_rs::decompress_slice(&mut unpacked, packed, Default::default());
    assert!(unpacked == piece);
    crc32fast::hash(packed)
}

fn main() {
    let text = text(1 << 20);
    for (start, length) in [0, 1, 15, 16, 33, 64, 127, 255, 700, 4099, 70_001, 1_000_000].into_iter().enumerate() {
        let piece = &text[start..][..length];
        let lines = memchr::memchr_iter(b'\n', piece).count();
        let words: usize = memchr::memmem::find_iter(piece, "note").sum();
        let last = memchr::memrchr3(b'u', b'l', b'd', piece);
        println!("{length}: {lines} {words} {last:?}");

        let mut xxh3 = twox_hash::XxHash3_64::new();
        xxh3.write(piece);
        let sums = [crc32fast::hash(piece), simd_adler32::adler32(&piece), zlib_rs::crc32::crc32(0, piece)];
        println!("  {sums:08x?} {:016x} {:08x}", xxh3.finish(), round_trip(piece));
        println!("  {:x}\n  {:x}", sha2::Sha256::digest(piece), sha2::Sha512::digest(piece));
    }
}
