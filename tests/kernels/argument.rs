//! One argument of a kernel, as the host and the simulator are given it.

use std::path::Path;

use anyhow::{Context, Result, bail};

/// Division, roots and the transcendental functions round differently on the host.
const TOLERANCE: f32 = 1e-4;

pub struct Argument {
    text: String,
    /// Such as `f32` or `local`.
    element: String,
    pub bytes: Vec<u8>,
}

fn size_of(element: &str) -> usize {
    element[1..].parse().map_or(1, |bits: usize| bits / 8)
}

impl Argument {
    pub fn parse(text: &str, mut seed: u64) -> Result<Argument> {
        let (shape, contents) = text.split_once('=').unwrap_or((text, "0"));
        let mut words = shape.split(['[', ']', 'x']);
        let (element, count) = (words.next().context("no type")?, words.next().map_or(Ok(1), str::parse)?);
        let (mut listed, mut bytes) = (contents.split(',').cycle(), Vec::new());
        for _ in 0..count {
            seed = seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
            let bits: i128 = match (element, listed.next().unwrap_or_default()) {
                ("f32", "random") => ((seed >> 32) as i32 as f32 / i32::MAX as f32).to_bits().into(),
                ("f32", real) => real.parse::<f32>()?.to_bits().into(),
                (_, "random") => seed.rotate_left(32).into(),
                (_, whole) => whole.parse()?,
            };
            bytes.extend(&bits.to_le_bytes()[..size_of(element)]);
        }
        Ok(Argument { text: text.into(), element: element.into(), bytes })
    }

    pub fn is_buffer(&self) -> bool {
        self.text.contains('[') && self.element != "local"
    }

    pub fn for_simulator(&self, file: &Path) -> String {
        if self.is_buffer() { format!("{}[]=@{}", self.element, file.display()) } else { self.text.clone() }
    }

    /// An OpenCL expression for it, given one for the address of its bytes.
    pub fn for_host(&self, address: &str) -> String {
        let size = size_of(&self.element);
        let scalar = match self.element.as_str() {
            _ if self.is_buffer() => return format!("(global void *){address}"),
            "local" => return format!("(local void *){address}"),
            "f32" => "float",
            _ => ["char", "short", "int", "long"][size.ilog2() as usize],
        };
        let lanes =
            if self.bytes.len() > size { (self.bytes.len() / size).to_string() } else { String::new() };
        format!("*(global {scalar}{lanes} *){address}")
    }

    pub fn compare(&self, found: &[u8], expected: &[u8]) -> Result<()> {
        let size = size_of(&self.element);
        for (index, (found, expected)) in found.chunks(size).zip(expected.chunks(size)).enumerate() {
            if self.element == "f32" {
                let (found, expected) =
                    (f32::from_le_bytes(found.try_into()?), f32::from_le_bytes(expected.try_into()?));
                let is_near = (found - expected).abs() <= TOLERANCE * expected.abs().clamp(0.1, f32::MAX);
                if !(is_near || found == expected || found.is_nan() && expected.is_nan()) {
                    bail!("element {index} is {found}, and on the host {expected}");
                }
            } else if found != expected {
                bail!("element {index} has the bytes {found:02x?}, and on the host {expected:02x?}");
            }
        }
        Ok(())
    }
}
