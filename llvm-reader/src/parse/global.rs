//! Global variables, aliases and function headers.

use super::keywords;
use super::top_level::TopParser;
use crate::error::Fallible;
use crate::{
    Function, FunctionAttributes, Global, GlobalId, GlobalKind, Linkage, Param, Span, TlsModel, Type,
    UnnamedAddr, Visibility,
};

impl Global<'_> {
    pub(super) fn add_properties(&mut self, attributes: &FunctionAttributes) {
        let owned = |text: &str| text.to_owned().into();
        self.properties.extend(attributes.strings().map(|(key, value)| (owned(key), owned(value))));
    }
}

impl<'src> TopParser<'_, 'src> {
    /// `@name = ...`
    pub(super) fn global_definition(&mut self) -> Fallible<()> {
        let mut global = Global::default();
        let id = self.name_global(&mut global)?;
        self.expect(b'=')?;
        let linkage = self.keyword(keywords::linkage);
        global.linkage = linkage.unwrap_or_default();
        self.qualifiers(&mut global)?;
        let word = self.word();
        if !matches!(word, b"global" | b"constant" | b"alias" | b"ifunc") {
            return Err(self.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        self.take(word);
        global.kind = if matches!(word, b"alias" | b"ifunc") {
            let ty = self.ty()?;
            let ty = if self.signature()?.is_some() { Type::VOID } else { ty };
            self.expect(b',')?;
            let target = self.alias_target()?;
            global.address_space = target.ty.payload();
            if word == b"alias" {
                GlobalKind::Alias { ty, target }
            } else {
                GlobalKind::IFunc { resolver: target }
            }
        } else {
            let (start, declared) =
                (self.at, matches!(linkage, Some(Linkage::External | Linkage::ExternWeak)));
            let ty = if declared { self.member_type()? } else { self.sized_type()? };
            self.require(!self.types.is_scalable(ty), start, ty, "a type of fixed size")?;
            let initializer = if declared { None } else { Some(self.constant(ty)?) };
            GlobalKind::Variable { ty, initializer, constant: word == b"constant" }
        };
        while self.eat(b',') {
            if self.peek() == b'!' {
                self.global_attachment(id)?;
            } else if !self.placement(&mut global)? {
                self.other_property(&mut global)?;
            }
        }
        if matches!(self.peek(), b'#' | b'"') {
            let (attributes, groups) = self.function_attributes()?;
            global.add_properties(&attributes);
            self.scope.group_uses.push((id, groups));
        }
        self.finish_global(id, global);
        Ok(())
    }

    /// An expression may come without its type, which then has to be `ptr`.
    fn alias_target(&mut self) -> Fallible<crate::Value> {
        let start = self.at;
        let target = if keywords::starts_instruction(self.word()) {
            self.constant(Type::ptr(0))?
        } else {
            self.typed_constant()?
        };
        self.require(target.ty.is_pointer(), start, target.ty, "a pointer")?;
        Ok(target)
    }

    /// What follows `define` or `declare`.
    pub(super) fn function(&mut self, has_body: bool) -> Fallible<()> {
        while !has_body && self.peek() == b'!' {
            self.skip_attachment()?;
        }
        let mut global =
            Global { address_space: self.types.layout.program_address_space, ..Global::default() };
        let start = self.at;
        global.linkage = self.keyword(keywords::linkage).unwrap_or_default();
        match (global.linkage, has_body) {
            (Linkage::External, _) | (Linkage::ExternWeak, false) => {}
            (Linkage::ExternWeak | Linkage::Common | Linkage::Appending, true) | (_, false) => {
                let what = if has_body { "definition" } else { "declaration" };
                return Err(self.token_error(start, &format!("is not a linkage for a function {what}")));
            }
            _ => {}
        }
        self.qualifiers(&mut global)?;
        let mut function = Function::default();
        (function.convention, function.return_attributes) = self.convention_and_return_attributes()?;
        function.return_type = self.value_type_or(Type::VOID)?;
        self.check_attributes(start, function.return_type, &mut function.return_attributes)?;
        let id = self.name_global(&mut global)?;
        self.parameters(&mut function, has_body)?;
        self.qualifiers(&mut global)?;
        let groups;
        (function.attributes, groups) = self.function_attributes()?;
        self.scope.group_uses.push((id, groups));
        while self.placement(&mut global)? || self.function_property(&mut function, &mut global)? {}
        while has_body && self.peek() == b'!' {
            self.global_attachment(id)?;
        }
        if has_body {
            function.body = Some(self.skim_body()?);
        }
        global.kind = GlobalKind::Function(Box::new(function));
        self.finish_global(id, global);
        Ok(())
    }

    fn parameters(&mut self, function: &mut Function<'src>, has_body: bool) -> Fallible<()> {
        self.expect(b'(')?;
        let mut first = true;
        while self.next_parameter(&mut first, &mut function.variadic)? {
            let start = self.at;
            let ty = if has_body { self.value_type()? } else { self.value_type_or(Type::METADATA)? };
            let mut attributes = self.param_attributes()?;
            self.check_attributes(start, ty, &mut attributes)?;
            let name_offset = (self.peek() == b'%').then_some(self.at as u32);
            if name_offset.is_some() {
                self.name()?;
            }
            function.params.push(Param { ty, attributes, name_offset });
        }
        Ok(())
    }

    fn function_property(
        &mut self,
        function: &mut Function<'src>,
        global: &mut Global<'src>,
    ) -> Fallible<bool> {
        if self.eat_word("gc") {
            global.properties.push(("gc".into(), self.lossy_string()?));
        } else if self.eat_word("prefix") {
            function.prefix = Some(self.typed_constant()?);
        } else if self.eat_word("prologue") {
            function.prologue = Some(self.typed_constant()?);
        } else if self.eat_word("personality") {
            function.personality = Some(self.typed_constant()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn name_global(&mut self, global: &mut Global<'src>) -> Fallible<GlobalId> {
        let start = self.at;
        let name = self.name_after(b'@', "the name of a function")?;
        let id = self.scope.mention(name, start);
        if self.scope.is_defined(id) {
            return Err(self.defined_twice(start));
        }
        let mentioned = &self.scope.globals[id.index()];
        (global.name, global.unnamed) = (mentioned.name.clone(), mentioned.unnamed);
        global.span = Span::new(start, self.last_end);
        Ok(id)
    }

    fn finish_global(&mut self, id: GlobalId, mut global: Global<'src>) {
        global.dso_local |= matches!(global.linkage, Linkage::Private | Linkage::Internal)
            || global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        self.scope.globals[id.index()] = global;
        self.scope.source_order.push(id);
    }

    /// The keywords that may follow the linkage.
    fn qualifiers(&mut self, global: &mut Global<'src>) -> Fallible<()> {
        loop {
            if let Some(space) = self.address_space()? {
                global.address_space = space;
            }
            let word = self.word();
            match word {
                b"dso_local" => global.dso_local = true,
                b"hidden" => global.visibility = Visibility::Hidden,
                b"protected" => global.visibility = Visibility::Protected,
                b"unnamed_addr" => global.unnamed_addr = UnnamedAddr::Global,
                b"local_unnamed_addr" => global.unnamed_addr = UnnamedAddr::Local,
                b"thread_local" => global.thread_local = Some(TlsModel::GeneralDynamic),
                b"externally_initialized" => {
                    global.properties.push(("externally_initialized".into(), "".into()))
                }
                b"dso_preemptable" | b"default" | b"dllimport" | b"dllexport" => {}
                _ => return Ok(()),
            }
            self.take(word);
            if word == b"thread_local" && self.eat(b'(') {
                let model = self.keyword(keywords::tls_model);
                global.thread_local =
                    Some(model.ok_or_else(|| self.expected("`localdynamic`, `initialexec` or `localexec`"))?);
                self.expect(b')')?;
            }
        }
    }

    /// Reads a section, partition, comdat or alignment, if one is here.
    fn placement(&mut self, global: &mut Global<'src>) -> Fallible<bool> {
        let start = self.at;
        if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            global.section = Some(self.string()?).filter(|name| !name.is_empty());
        } else if self.eat_word("partition") {
            global.properties.push(("partition".into(), self.lossy_string()?));
        } else if self.eat_word("comdat") {
            let mut name = global.name.clone();
            if self.eat(b'(') {
                name = self.name_after(b'$', "the name of a comdat")?.into_text();
                self.expect(b')')?;
            }
            global.comdat = Some(self.scope.mention_comdat(name, start).0);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Such as `no_sanitize_address` or `code_model "small"`.
    fn other_property(&mut self, global: &mut Global<'src>) -> Fallible<()> {
        if !self.peek().is_ascii_lowercase() || keywords::ends_function_attributes(self.word()) {
            return Err(self.expected("a property such as `align` or `section`"));
        }
        let name = &self.source[self.at..][..self.word().len()];
        self.skip_token()?;
        let value = match self.peek() {
            b'"' => self.lossy_string()?,
            b'(' => self.skip_brackets().map(|()| "".into())?,
            _ => "".into(),
        };
        global.properties.push((name.into(), value));
        Ok(())
    }

    fn global_attachment(&mut self, id: GlobalId) -> Fallible<()> {
        let kind = self.at;
        let node = self.skip_attachment()?;
        self.scope.attachments.push((id, kind, node));
        Ok(())
    }

    /// Skips `!kind !node`, and tells where the node is written.
    fn skip_attachment(&mut self) -> Fallible<usize> {
        self.metadata_name()?;
        let node = self.at;
        if self.at_numbered_metadata() {
            self.name().map(drop)?
        } else {
            self.skip_inline_metadata()?
        }
        Ok(node)
    }
}
