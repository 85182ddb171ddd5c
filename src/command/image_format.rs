//! The flags that choose the format of a linked image.

use std::path::Path;

use clap::{Args, ValueEnum};
use dag_core::description::Description;
use objects::link::Format;

#[derive(Args)]
pub struct ImageFormat {
    /// The format of the image [default: the one that a name's ending .bin, .hex or .mem asks for, or else elf]
    #[arg(long, value_name = "FORMAT")]
    oformat: Option<Name>,
    /// The bytes on each line of a readmemh image [default: those of a pointer]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    word_bytes: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    Elf,
    Binary,
    Ihex,
    Readmemh,
}

const EXTENSIONS: [(&str, Name); 6] = [
    ("elf", Name::Elf),
    ("bin", Name::Binary),
    ("hex", Name::Ihex),
    ("ihex", Name::Ihex),
    ("mem", Name::Readmemh),
    ("vmem", Name::Readmemh),
];

impl ImageFormat {
    pub fn chosen(&self, file: Option<&Path>, description: &Description) -> Format {
        let by_name =
            EXTENSIONS.iter().find(|(it, _)| file.and_then(Path::extension).is_some_and(|own| own == *it));
        match self.oformat.or(by_name.map(|it| it.1)).unwrap_or(Name::Elf) {
            Name::Elf => Format::Elf,
            Name::Binary => Format::Flat,
            Name::Ihex => Format::IntelHex,
            Name::Readmemh => Format::Readmemh(self.word_bytes.unwrap_or(description.pointer.bytes() as u8)),
        }
    }

    pub fn extension(&self) -> &'static str {
        EXTENSIONS.iter().find(|it| Some(it.1) == self.oformat).map_or("elf", |it| it.0)
    }
}
