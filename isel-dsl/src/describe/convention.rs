//! Calling conventions.

use dag_core::description::{Convention, Cursor, ParamKind, Place, SaveArea, VaBase, VaField, overlap};
use dag_core::expr::Expr;
use dag_core::id::{ClassId, CursorId, InstId, RegId};
use dag_core::ty::Ty;
use rustc_hash::FxHashMap;

use super::{Describer, missing_record};
use crate::catalog::Table;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::invalid;
use crate::evaluate::{Class, Record, Site, Value};
use crate::failure::{Outcome, duplicate};

pub const C_CONVENTION: &str = "ccc";

impl<'a> Describer<'_, 'a> {
    pub(super) fn cursor(&mut self, record: &Record<'a>) -> Outcome<Cursor> {
        let span = record.required("registers")?.span;
        let registers: Vec<RegId> = self.evaluator.indices(record, "registers")?;
        let bank = |id: &RegId| self.catalog.registers[id.index()].bank;
        if registers.first().is_none_or(|first| registers.iter().any(|other| bank(other) != bank(first))) {
            return invalid("a cursor needs one or more registers, all of one bank", span).into();
        }
        let descending =
            if record.flag("descending")? { registers.iter().rev().copied().collect() } else { Vec::new() };
        Ok(Cursor { name: record.owned_name(), registers, descending })
    }

    pub(super) fn conventions(&mut self, cursors: &Table<Cursor>) -> Outcome<Vec<Convention>> {
        let places = self.table(Class::Place, |this, record| this.place(record, cursors));
        let va_fields = self.table(Class::VaField, Describer::va_field);
        let mut named = FxHashMap::default();
        let conventions = self.table(Class::Convention, |this, record| {
            for name in record.required("names")?.list()? {
                let text = name.string()?;
                if let Some(first) = named.insert(text.clone(), name.span) {
                    return duplicate("convention", &text, name.span, first).into();
                }
            }
            let convention = this.convention(record, &places, &va_fields)?;
            this.check_results_are_unsaved(record, &convention, cursors)?;
            Ok(convention)
        });
        let mut conventions = conventions.complete()?;
        let Some(c) = conventions
            .iter()
            .position(|convention| convention.names.iter().any(|name| name == C_CONVENTION))
        else {
            return Err(missing_record(
                self.evaluator,
                &self.target,
                &format!("a `Convention` with `names = [\"{C_CONVENTION}\"]`"),
            ));
        };
        conventions[..=c].rotate_right(1);
        Ok(conventions)
    }

    fn convention(
        &self,
        record: &Record<'a>,
        places: &Table<Place>,
        va_fields: &Table<VaField>,
    ) -> Outcome<Convention> {
        let place = |value: &Value<'a>| places.get(self.evaluator.record(value, Class::Place)?).cloned();
        let argument_place = |value: &Value<'a>| match place(value)? {
            Place { moves: Some(_), .. } => {
                invalid("only a place for results can have `put` and `take`", value.span).into()
            }
            place => Ok(place),
        };
        let areas = [("adjacent", SaveArea::Adjacent), ("separate", SaveArea::Separate)];
        record.both_or_neither("count", "count_in")?;
        let count_in: Option<RegId> = self.evaluator.optional_index(record, "count_in")?;
        if count_in.is_some_and(|id| {
            self.catalog.registers[id.index()].bank != self.catalog.bank_of(self.catalog.boolean)
        }) {
            return invalid("`count_in` must be an allocated integer register", record.span_of("count_in"))
                .into();
        }
        let saved_as: Vec<ClassId> = self.evaluator.indices(record, "saved_as")?;
        let bank = |class: &ClassId| self.catalog.classes[class.index()].bank;
        if (1..saved_as.len()).any(|at| saved_as[..at].iter().any(|other| bank(other) == bank(&saved_as[at])))
        {
            return invalid("`saved_as` names two classes of one bank", record.span_of("saved_as")).into();
        }
        Ok(Convention {
            routines: record.list("routines", Value::string)?,
            saved_as,
            names: record.list("names", Value::string)?,
            arguments: record.list("arguments", argument_place)?,
            results: record.list("results", place)?,
            saved: self.evaluator.indices(record, "saved")?,
            slot: record.power_of_two("slot")?.unwrap_or(self.catalog.pointer.bytes()),
            home_area: record.count("home_area")?.unwrap_or(0),
            callee_pops: record.flag("callee_pops")?,
            returns_hidden_pointer: record.flag("returns_hidden_pointer")?,
            whole_aggregates: record.flag("whole_aggregates")?,
            extend_to: record.power_of_two("extend_to")?,
            extend_results_to: record.power_of_two("extend_results_to")?,
            count: self.evaluator.optional_index(record, "count")?.zip(count_in),
            variadic_save: self.evaluator.indices(record, "variadic_save")?,
            save_area: record
                .optional("save_area", |area| area.keyword(&areas))?
                .unwrap_or(SaveArea::Adjacent),
            va_list: record.list("va_list", |field| {
                va_fields.get(self.evaluator.record(field, Class::VaField)?).cloned()
            })?,
        })
    }

    fn check_results_are_unsaved(
        &self,
        record: &Record<'a>,
        convention: &Convention,
        cursors: &Table<Cursor>,
    ) -> Outcome<()> {
        let registers = &self.catalog.registers;
        for cursor in convention.results.iter().filter_map(|place| place.cursor) {
            let cursor = cursors.get(cursor.index())?;
            for &result in &cursor.registers {
                let Some(saved) = convention.saved.iter().find(|&&saved| overlap(registers, saved, result))
                else {
                    continue;
                };
                let [saved, result] = [*saved, result].map(|id| &registers[id.index()].name);
                let relation =
                    if saved == result { String::new() } else { format!("overlaps `{result}`, which ") };
                return invalid(
                    format!("`saved` lists `{saved}`, which {relation}holds a result"),
                    record.span_of("saved"),
                )
                .also(record.span_of("results"), format!("`{}` hands out `{result}`", cursor.name))
                .note("the epilogue would restore it over the result")
                .into();
            }
        }
        Ok(())
    }

    fn place(&mut self, record: &Record<'a>, cursors: &Table<Cursor>) -> Outcome<Place> {
        record.both_or_neither("put", "take")?;
        let moves = self.mover(record, "put", [0, 1])?.zip(self.mover(record, "take", [1, 0])?);
        let cursor: Option<CursorId> = self.evaluator.optional_index(record, "cursor")?;
        if let Some(cursor) = cursor.filter(|_| moves.is_none()) {
            let first = &self.catalog.registers[cursors.get(cursor.index())?.registers[0].index()];
            if first.bank.is_none() {
                let error = invalid(format!("no class allocates `{}`", first.name), record.span_of("cursor"));
                return error
                    .help("add it to a class's `order`, or for a result set `put` and `take`")
                    .into();
            }
        }
        let is_descending =
            |cursor: CursorId| cursors.get(cursor.index()).is_ok_and(|it| !it.descending.is_empty());
        if let Some(field) =
            ["straddles", "together", "packs"].into_iter().find(|it| record.field(it).is_some())
            && cursor.is_some_and(is_descending)
        {
            return invalid(format!("`{field}` can't go with a `descending` cursor"), record.span_of(field))
                .into();
        }
        let packs = record.flag("packs")?;
        if packs {
            let first =
                cursor.map(|cursor| cursors.get(cursor.index())).transpose()?.map(|it| it.registers[0]);
            let bank = first.and_then(|first| self.catalog.registers[first.index()].bank);
            let widest =
                bank.map(|bank| self.catalog.classes[self.catalog.banks[usize::from(bank)].index()].bits);
            if widest != Some(64) || [Ty::F32, Ty::F64].iter().any(|&ty| self.catalog.bank_of(ty) != bank) {
                let message = "`packs` needs a `cursor` of 64-bit registers that hold `f32` and `f64`";
                return invalid(message, record.span_of("packs")).into();
            }
        }
        Ok(Place {
            packs,
            guard: self.evaluator.guard(record, Site::Place)?,
            cursor,
            aligned: record.flag("aligned")?,
            max_align: record.power_of_two("max_align")?,
            straddles: record.flag("straddles")?,
            exhausts: record.flag("exhausts")?,
            together: record.flag("together")?,
            shadows: self.evaluator.optional_index(record, "shadows")?,
            indirect: record.flag("indirect")?,
            moves,
            unsupported: record.optional("unsupported", Value::string)?,
        })
    }

    /// An instruction with so many register results and inputs, and nothing else.
    fn mover(&self, record: &Record<'a>, field: &str, [outs, ins]: [usize; 2]) -> Outcome<Option<InstId>> {
        let Some(id): Option<InstId> = self.evaluator.optional_index(record, field)? else { return Ok(None) };
        let inst = self.catalog.insts.get(id.index())?;
        if (inst.outs.len(), inst.ins.len()) == (outs, ins)
            && inst.params().all(|param| matches!(param.kind, ParamKind::Register(_)))
        {
            return Ok(Some(id));
        }
        let wanted = if outs == 1 {
            "expected one register result and no input"
        } else {
            "expected one register input and no result"
        };
        Diagnostic::error(Code::Role, format!("`{}` can't serve as `{field}`", inst.name))
            .at(record.span_of(field), wanted)
            .into()
    }

    fn va_field(&mut self, record: &Record<'a>) -> Outcome<VaField> {
        let bases = [
            ("none", VaBase::None),
            ("stack_arguments", VaBase::StackArguments),
            ("save_area", VaBase::SaveArea),
        ];
        let field = VaField {
            ty: self.evaluator.integer_type(record.required("type")?)?,
            base: record.optional("base", |base| base.keyword(&bases))?.unwrap_or(VaBase::None),
            offset: self
                .evaluator
                .function_field(record, "offset", &[], Site::VaField)?
                .unwrap_or(Expr::Int(0)),
            cursor: self.evaluator.optional_index(record, "cursor")?,
        };
        if field.base != VaBase::None && field.ty != self.catalog.pointer {
            return invalid("a field with a `base` must have the pointer type", record.span_of("type"))
                .into();
        }
        if field.base == VaBase::StackArguments && field.cursor.is_some() {
            let error = invalid("the stack arguments belong to no cursor", record.span_of("cursor"));
            return error
                .help("`cursor` is for a field that counts registers, or leads to their save area")
                .into();
        }
        Ok(field)
    }
}
