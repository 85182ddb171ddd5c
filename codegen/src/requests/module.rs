//! What a module asks for outside its functions: in its flags, its data layout, its metadata and its globals.

use llvm_reader::{Error, Global, Item, Mention, MentionKind, Module, ModuleFlag, Pool, Span};

use super::names::Treatment;
use super::{Change, NameKind, Requests};
use crate::Options;

/// By their numbers in the module flag.
const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

/// In the medium code model, a variable of more bytes than this is large, unless the module states its own limit.
const LARGE_DATA_THRESHOLD: u64 = 1 << 16;

/// The module flags that mean the same for every target.
#[derive(Clone, Copy, Default)]
pub struct ModuleFlags {
    /// The code is for an executable, so nothing can replace its symbols.
    pub executable: bool,
    /// Calls of library routines are to bypass the linker's stubs.
    pub nonlazy_routines: bool,
    /// Only what the module defines is near, whatever it says of the rest.
    pub in_memory: bool,
    /// What the stack pointer is a multiple of, on entry to a function and at its calls.
    pub stack_align: Option<u64>,
    /// A variable of more bytes than this may lie far from the code.
    pub large_data_threshold: Option<u64>,
}

impl Requests<'_> {
    pub(super) fn read_module(&mut self, module: &Module, options: &Options) -> Result<(), Error> {
        let (mut code_model, mut threshold) = (options.code_model, LARGE_DATA_THRESHOLD);
        for ModuleFlag { node, name, value } in module.module_flags() {
            let span = module.span_at(node.offset());
            let number = if let Item::Unsigned(number) = value { Some(number) } else { None };
            let value = match &value {
                Item::String(text) => text.to_string(),
                _ => number.map(|number| number.to_string()).unwrap_or_default(),
            };
            let invalid = || refusal(span, format!("the module flag `{name}` can't have this value"));
            let name = name.replace(' ', "_");
            let mut change = self.change_for(NameKind::ModuleFlag, &name, &value);
            match &*name {
                "PIE_Level" => self.flags.executable = number != Some(0),
                "RtLibUseGOT" => self.flags.nonlazy_routines = number != Some(0),
                "Large_Data_Threshold" => threshold = number.ok_or_else(invalid)?,
                "override-stack-alignment" if number == Some(0) => {}
                "override-stack-alignment" => {
                    self.flags.stack_align =
                        Some(number.filter(|it| it.is_power_of_two()).ok_or_else(invalid)?);
                }
                "Code_Model" if code_model.is_none() => {
                    let model =
                        number.and_then(|number| CODE_MODELS.get(number as usize)).ok_or_else(invalid)?;
                    (code_model, change) =
                        (Some(*model), Some(Change::parse(&format!("code-model={model}"))));
                }
                "stack-protector-guard"
                    if value == "tls" && self.description.frame.guard_offset.is_some() =>
                {
                    change = Some(Change::parse("-stack-protector-guard=global"));
                }
                "target-abi" | "stack-protector-guard" if !value.is_empty() => {
                    change = Some(Change::parse(&format!("{name}={value}")));
                }
                _ if NameKind::ModuleFlag.treatment(&name).is_none() && change.is_none() => {
                    self.warnings.add_unknown(span, NameKind::ModuleFlag.noun(), &name);
                }
                _ => {}
            }
            change.map_or(Ok(()), |change| self.add_for_module(change, span))?;
        }
        if options.in_memory {
            self.flags =
                ModuleFlags { executable: true, nonlazy_routines: true, in_memory: true, ..self.flags };
        }
        let has_large_sections = self.description.assembler.large_sections.is_some();
        self.flags.large_data_threshold =
            (code_model == Some("medium") && has_large_sections).then_some(threshold);
        self.concerns_calls = self.check_mentions(module, module.pool.mentions())?;
        check_layout(module)?;
        module.globals.iter().try_for_each(|global| self.check_global(global))
    }

    /// Says whether any of the names has a bearing on calls.
    pub(super) fn check_mentions(&self, module: &Module, mentions: &[Mention]) -> Result<bool, Error> {
        let mut concerns_calls = false;
        for &Mention { kind, span } in mentions {
            let name = &module.source[span.start as usize..span.end as usize];
            let kind = match kind {
                MentionKind::Attribute => NameKind::Attribute,
                MentionKind::Metadata => NameKind::Metadata,
                MentionKind::NamedMetadata => NameKind::NamedMetadata,
            };
            match (kind, kind.treatment(name)) {
                (_, None) if super::declared(self.description, name).is_some() => {}
                (_, None) => self.warnings.add_unknown(span, kind.noun(), name),
                (NameKind::Attribute, Some(treatment)) => {
                    concerns_calls |= treatment == Treatment::RefusedInCalls || name.starts_with("dontcall-");
                }
                (NameKind::NamedMetadata, _) if is_empty_list(module, name) => {}
                (_, Some(Treatment::Refused)) => {
                    return Err(refusal(span, format!("the {} `!{name}` is not supported", kind.noun())));
                }
                _ => {}
            }
        }
        Ok(concerns_calls)
    }

    fn check_global(&self, global: &Global) -> Result<(), Error> {
        let (kind, span) = (NameKind::Property, global.span);
        let attachments = global.attachments.iter().map(|&(name, _)| (NameKind::Metadata, name, ""));
        let properties = global.properties.iter().map(|(name, value)| (kind, &**name, &**value));
        for (kind, name, value) in properties.chain(attachments) {
            let is_out_of_reach = name == "code_model"
                && !matches!(value, "tiny" | "small" | "normal")
                && self.description.assembler.large_sections.is_none();
            if kind.is_demand(name, value) || is_out_of_reach {
                let (owner, name) = (global.name.escape_debug(), name.escape_debug());
                return Err(refusal(span, format!("`{owner}` has `{name}`, which is not supported")));
            }
            if kind.treatment(name).or(NameKind::Attribute.treatment(name)).is_none() {
                self.warnings.add_unknown(span, kind.noun(), name);
            }
        }
        Ok(())
    }
}

fn check_layout(module: &Module) -> Result<(), Error> {
    let (layout, span) = (&module.types.layout, module.header.data_layout.as_ref().map(|(_, span)| *span));
    let fault = match layout.mangling {
        Some(letter) if NameKind::DataLayout.is_demand("m", &letter.to_string()) => {
            format!("names that are mangled as `m:{}` are not supported", letter.escape_debug())
        }
        _ if layout.index_bits(0) != layout.pointer_bits(0) => {
            "a pointer that is wider than its offsets is not supported".into()
        }
        _ => return Ok(()),
    };
    Err(refusal(span.unwrap_or_default(), fault))
}

fn is_empty_list(module: &Module, name: &str) -> bool {
    let items = module.named_metadata(name).and_then(|list| module.tuple(list, &mut Pool::default()));
    items.is_some_and(|items| items.is_empty())
}

fn refusal(span: Span, message: String) -> Error {
    Error { span, message, help: None }
}
