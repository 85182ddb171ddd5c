//! Debug records, in both their spellings.

use super::Cursor;
use super::body::BodyParser;
use crate::error::Fallible;
use crate::ir::pool::append;
use crate::{DebugRecord, DebugRecordKind, Inst, InstId, List, MetadataRef, Op, Value, ValueKind};
use smallvec::SmallVec;

impl BodyParser<'_, '_> {
    /// `#dbg_kind(...)`. Kinds that say nothing about a variable are skipped.
    pub(super) fn debug_record(&mut self) -> Fallible<()> {
        let Some(kind) = self.word_at(self.at + 1).strip_prefix(b"dbg_") else {
            return Err(self.expected("an instruction"));
        };
        self.name()?;
        if !matches!(kind, b"value" | b"declare" | b"assign") {
            return self.skip_brackets();
        }
        self.expect(b'(')?;
        let values = self.debug_values()?;
        let (variable, expression) = (self.next_metadata()?, self.next_metadata()?);
        let kind = match kind {
            b"value" => DebugRecordKind::Value,
            b"declare" => DebugRecordKind::Declare,
            _ => {
                let id = self.next_metadata()?;
                self.expect(b',')?;
                let address = self.debug_values()?.ids().next();
                DebugRecordKind::Assign { id, address, address_expression: self.next_metadata()? }
            }
        };
        let (location, before) = (Some(self.next_metadata()?), InstId::new(self.insts.len()));
        self.debug_records.push(DebugRecord { kind, before, values, variable, expression, location });
        self.expect(b')')
    }

    fn next_metadata(&mut self) -> Fallible<MetadataRef> {
        self.expect(b',')?;
        self.metadata()
    }

    /// One value, a `!DIArgList` of them, or a node that stands for none.
    fn debug_values(&mut self) -> Fallible<List<Value>> {
        let mut values = SmallVec::<[Value; 2]>::new();
        if self.eat_word("!DIArgList") {
            self.expect(b'(')?;
            let mut first = true;
            while self.next_item(b')', &mut first)? {
                values.push(self.debug_value()?);
            }
        } else if self.peek() == b'!' {
            self.metadata()?;
        } else {
            values.push(self.debug_value()?);
        }
        Ok(append(&mut self.pool.values, values))
    }

    fn debug_value(&mut self) -> Fallible<Value> {
        let ty = self.value_type()?;
        self.unchecked_value(ty)
    }

    /// What follows `metadata` in a call: a node, a string, or a value dressed as metadata.
    pub(super) fn metadata_argument(&mut self) -> Fallible<MetadataRef> {
        if self.peek() == b'!' {
            return self.metadata();
        }
        let here = MetadataRef::at(self.at);
        self.debug_value().map(|_| here)
    }

    /// If `inst` calls an `llvm.dbg.*` intrinsic, notes the record that it stands for.
    #[inline]
    pub(super) fn replace_debug_call(&mut self, inst: &Inst) -> bool {
        let Op::Call(call) = inst.op else { return false };
        let call = self.pool[call];
        let mut kind = match self.intrinsic_name(call.callee).and_then(|name| name.strip_prefix("dbg.")) {
            None => return false,
            Some("value" | "assign") => DebugRecordKind::Value,
            Some("declare" | "addr") => DebugRecordKind::Declare,
            Some(_) => return true,
        };
        let nodes = self.pool[call.arguments].iter().filter_map(|argument| match argument.value.kind {
            ValueKind::Metadata(node) => Some(node),
            _ => None,
        });
        let nodes: SmallVec<[MetadataRef; 6]> = nodes.collect();
        let [values, variable, expression, ref rest @ ..] = nodes[..] else { return true };
        if let [id, address, address_expression] = *rest {
            let address = self.debug_values_at(address).ids().next();
            kind = DebugRecordKind::Assign { id, address, address_expression };
        }
        let (values, before) = (self.debug_values_at(values), InstId::new(self.insts.len()));
        self.debug_records.push(DebugRecord {
            kind,
            before,
            values,
            variable,
            expression,
            location: inst.dbg,
        });
        true
    }

    /// Reads an argument again, now as a location. One that makes no sense as such is lost.
    fn debug_values_at(&mut self, argument: MetadataRef) -> List<Value> {
        let resume = self.cursor;
        self.cursor = Cursor::new(resume.source, argument.offset() as usize);
        let values = self.debug_values().unwrap_or_default();
        self.cursor = resume;
        values
    }
}
