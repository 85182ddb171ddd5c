//! `!pcsections`: lists of the addresses of functions and instructions, each followed by constants.

use llvm_reader::{Body, MetadataRef, Pool, TypeKind, ValueKind};

use super::operands::Scope;
use super::sections::Contents;
use super::text::{Text, put};
use super::{Listing, constants};

#[derive(Default)]
pub struct PcMarks {
    /// The instructions that have the metadata, by where they start in the source.
    marked: Vec<(u32, MetadataRef)>,
    /// For each label that has been printed.
    labelled: Vec<MetadataRef>,
}

impl PcMarks {
    pub fn start(&mut self, body: &Body) {
        self.marked.clear();
        self.marked.extend(body.insts.iter().filter_map(|inst| Some((inst.offset, inst.pcsections?))));
        self.labelled.clear();
    }

    /// Labels each machine instruction that comes from a marked one.
    #[inline]
    pub fn note(&mut self, scope: &Scope, text: &mut Text, location: u32) {
        if let Ok(found) = self.marked.binary_search_by_key(&location, |&(offset, _)| offset) {
            put!(text, scope.prefix, "pc", self.labelled.len(), ":\n");
            self.labelled.push(self.marked[found].1);
        }
    }

    pub fn print(&self, scope: &Scope, text: &mut Text, listing: &Listing) -> Result<(), String> {
        let prefix = scope.prefix;
        if let Some(node) = scope.printer.unit.module[listing.global].attachment("pcsections") {
            entry(scope, text, listing, node, &format!("{prefix}start"), Some(&format!("{prefix}end")))?;
        }
        let mut labelled = self.labelled.iter().enumerate();
        labelled
            .try_for_each(|(nth, &node)| entry(scope, text, listing, node, &format!("{prefix}pc{nth}"), None))
    }
}

/// An address relative to the entry, a length if there is an `end`, and the constants.
fn entry(
    scope: &Scope,
    text: &mut Text,
    listing: &Listing,
    node: MetadataRef,
    start: &str,
    end: Option<&str>,
) -> Result<(), String> {
    let (printer, unit) = (scope.printer, scope.printer.unit);
    let mut pool = Pool::default();
    for section in unit.module.pc_sections(node, &mut pool).ok_or("the `!pcsections` node is malformed")? {
        let (name, options) = section.name.split_once('!').unwrap_or((&section.name, ""));
        let compressed = options.contains('C');
        printer.enter(text, &printer.named_section(name, Contents::Data)?, Some(listing.global));
        put!(text, "\t.4byte ", start, "-.\n");
        if let Some(end) = end {
            put!(text, if compressed { "\t.uleb128 " } else { "\t.4byte " }, end, "-", start, "\n");
        }
        for value in section.data {
            match (value.ty.kind(), value.kind) {
                (TypeKind::Int(bits @ 9..=64), ValueKind::Int(number)) if compressed => {
                    put!(text, "\t.uleb128 ", number as u64 & u64::MAX >> (64 - bits), "\n");
                }
                _ => drop(constants::print_from(unit, &pool, text, value)?),
            }
        }
    }
    Ok(())
}
