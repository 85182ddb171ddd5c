//! The one pass over the top level of a module, and the forward references that it leaves.

use super::attributes::Groups;
use super::input::HOW_TO_GET_IR;
use super::skim::Landmarks;
use super::symbols::Scope;
use super::{Cursor, Parser, Symbols, keywords};
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::ir::pool::push;
use crate::{
    Aggregate, BlockAddress, BlockAddressId, Comdat, ComdatId, ComdatSelection, DataLayout, Error, Function,
    Global, GlobalId, GlobalKind, Header, MentionKind, MetadataRef, Module, Op, Pool, Span, Type, Types,
    Value, ValueKind,
};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub(super) type TopParser<'m, 'src> = Parser<'m, 'src, TopLevel<'src>>;

#[derive(Default)]
pub(super) struct TopLevel<'src> {
    pub symbols: Symbols<'src>,
    /// One that has only been mentioned has an empty span, at its first mention.
    pub globals: Vec<Global<'src>>,
    pub source_order: Vec<GlobalId>,
    pub landmarks: Landmarks,
    /// Uses of globals that aren't defined yet: the type expected, and where.
    pub global_uses: Vec<(GlobalId, Type, usize)>,
    pub group_uses: Vec<(GlobalId, Groups)>,
    /// Attachments, by where the kind and the node are written.
    pub attachments: Vec<(GlobalId, usize, usize)>,
    comdats: Vec<Comdat<'src>>,
    /// With the first use of each comdat that isn't defined yet.
    comdat_names: FxHashMap<Cow<'src, str>, (ComdatId, Option<usize>)>,
    block_addresses: Vec<BlockAddress>,
    asm: String,
    asm_span: Option<Span>,
    type_definitions: FxHashMap<Name<'src>, TypeDefinition>,
    /// How far the search for types that are used before their definition has come.
    type_search: usize,
}

#[derive(Clone, Copy)]
struct TypeDefinition {
    /// Where the text after `type` starts.
    at: usize,
    started: bool,
}

impl<'src> Module<'src> {
    /// Reads the top level. `default_layout` is the target's data layout, for a module with none.
    pub fn parse(source: &'src str, default_layout: &str) -> Result<Self, Error> {
        Self::read(source, default_layout).map_err(|error| *error)
    }

    fn read(source: &'src str, default_layout: &str) -> Fallible<Self> {
        let (header, cursor) = Header::read(source)?;
        let (layout, span) = header
            .data_layout
            .as_ref()
            .map_or((default_layout, Span::default()), |(text, span)| (text, *span));
        let types = Types::new(DataLayout::parse(layout).map_err(|message| Error::new(span, message))?);
        let mut pool = Pool::default();
        let mut parser = Parser::new(cursor, &types, &mut pool, TopLevel::default());
        parser.scope.symbols.metadata.reset(source.len());
        let first = parser.at;
        while !parser.at_end() {
            parser.entity(first)?;
        }
        parser.check_globals()?;
        parser.check_aliases()?;
        parser.resolve_attachments()?;
        let TopLevel { symbols, globals, source_order, comdats, block_addresses, asm, asm_span, .. } =
            parser.scope;
        Ok(Self {
            source,
            header,
            types,
            globals,
            source_order,
            comdats,
            block_addresses,
            asm,
            asm_span: asm_span.unwrap_or_default(),
            pool,
            symbols,
            built_bodies: Vec::new(),
        })
    }
}

impl<'src> TopLevel<'src> {
    pub fn mention(&mut self, name: Name<'src>, at: usize) -> GlobalId {
        *self.symbols.globals.entry(name).or_insert_with_key(|name| {
            let unnamed = matches!(name, Name::Number(_));
            self.globals.push(Global {
                name: name.clone().into_text(),
                unnamed,
                span: Span::new(at, at),
                ..Global::default()
            });
            GlobalId::new(self.globals.len() - 1)
        })
    }

    pub fn is_defined(&self, id: GlobalId) -> bool {
        let span = self.globals[id.index()].span;
        span.start != span.end
    }

    pub fn mention_comdat(&mut self, name: Cow<'src, str>, at: usize) -> &mut (ComdatId, Option<usize>) {
        self.comdat_names.entry(name).or_insert_with_key(|name| {
            self.comdats.push(Comdat { name: name.clone(), selection: ComdatSelection::Any });
            (ComdatId::new(self.comdats.len() - 1), Some(at))
        })
    }
}

impl<'src> Scope<'src> for TopLevel<'src> {
    fn global(
        parser: &mut TopParser<'_, 'src>,
        name: Name<'src>,
        ty: Type,
        start: usize,
    ) -> Fallible<GlobalId> {
        let scope = &mut parser.scope;
        let id = scope.mention(name, start);
        if !scope.is_defined(id) || Type::ptr(scope.globals[id.index()].address_space) != ty {
            scope.global_uses.push((id, ty, start));
        }
        Ok(id)
    }

    fn named_type(parser: &mut TopParser<'_, 'src>, name: Name<'src>, start: usize) -> Fallible<Type> {
        if let Some(&ty) = parser.scope.symbols.types.get(&name) {
            return Ok(ty);
        }
        let definition = parser.find_type(&name).ok_or_else(|| parser.undefined_type(start))?;
        if definition.started {
            return Err(parser
                .token_error(start, "contains itself, so it has no size")
                .help("hold a `ptr` to it instead"));
        }
        let resume = parser.cursor;
        parser.cursor = Cursor::new(resume.source, definition.at);
        let ty = parser.define_type(name)?;
        parser.cursor = resume;
        Ok(ty)
    }

    fn block_address(
        &mut self,
        function: GlobalId,
        block: Name<'src>,
        start: usize,
    ) -> Option<BlockAddressId> {
        let slot = self.symbols.block_addresses.entry(function).or_default().entry(block);
        Some(*slot.or_insert_with(|| {
            push(&mut self.block_addresses, BlockAddress { function, offset: start as u32 })
        }))
    }
}

impl<'src> TopParser<'_, 'src> {
    fn entity(&mut self, first: usize) -> Fallible<()> {
        let start = self.at;
        match self.peek() {
            b'!' => return self.metadata_definition(),
            b'@' => return self.global_definition(),
            b'%' => return self.type_definition(),
            b'$' => return self.comdat_definition(),
            b'^' => return self.skip_summary(),
            _ => {}
        }
        if self.eat_word("define") {
            self.function(true)
        } else if self.eat_word("declare") {
            self.function(false)
        } else if self.eat_word("attributes") {
            self.attribute_group()
        } else if self.eat_word("module") {
            self.expect_word("asm")?;
            self.scope
                .asm_span
                .get_or_insert(Span { start: start as u32, end: (start + "module".len()) as u32 });
            let line = self.string()?;
            self.scope.asm.extend([&*line, "\n"]);
            Ok(())
        } else if self.eat_word("uselistorder") || self.eat_word("uselistorder_bb") {
            self.skip_use_list_order()
        } else if matches!(self.word(), b"target" | b"source_filename") {
            Err(self.token_error(start, "must come before everything else in the module"))
        } else {
            let error = self.expected("a definition or declaration");
            Err(if start == first { error.help(HOW_TO_GET_IR) } else { error })
        }
    }

    fn type_definition(&mut self) -> Fallible<()> {
        let start = self.at;
        let name = self.name()?;
        self.expect(b'=')?;
        self.expect_word("type")?;
        if self.scope.type_definitions.get(&name).is_some_and(|other| other.at != self.at) {
            return Err(self.defined_twice(start));
        }
        self.nested(|parser| parser.define_type(name)).map(drop)
    }

    fn define_type(&mut self, name: Name<'src>) -> Fallible<Type> {
        let at = self.at;
        self.scope.type_definitions.insert(name.clone(), TypeDefinition { at, started: true });
        let ty = if self.eat_word("opaque") {
            self.types.intern(Aggregate::Opaque).map_err(|message| self.error_from(at, message))?
        } else if matches!(self.peek(), b'{' | b'<' | b'[') {
            self.compound_type()?
        } else {
            self.ty()?
        };
        self.scope.symbols.types.insert(name, ty);
        Ok(ty)
    }

    /// Searches ahead for a definition, noting the others that it passes.
    fn find_type(&mut self, name: &Name<'src>) -> Option<TypeDefinition> {
        let mut ahead = Cursor::new(self.source, self.scope.type_search.max(self.at));
        while !self.scope.type_definitions.contains_key(name) {
            while ahead.peek() != b'%' {
                ahead.skip_token().ok()?;
            }
            let other = ahead.name().ok()?;
            if ahead.eat(b'=') && ahead.eat_word("type") {
                self.scope
                    .type_definitions
                    .entry(other)
                    .or_insert(TypeDefinition { at: ahead.at, started: false });
            }
            self.scope.type_search = ahead.at;
        }
        self.scope.type_definitions.get(name).copied()
    }

    fn comdat_definition(&mut self) -> Fallible<()> {
        let start = self.at;
        let name = self.name()?.into_text();
        let (id, first_use) = self.scope.mention_comdat(name, start);
        let (id, first_use) = (*id, first_use.take());
        first_use.ok_or_else(|| self.defined_twice(start))?;
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let selection = self
            .keyword(keywords::comdat_selection)
            .ok_or_else(|| self.expected("a kind of comdat, such as `any`"))?;
        self.scope.comdats[id.index()].selection = selection;
        Ok(())
    }

    fn attribute_group(&mut self) -> Fallible<()> {
        let start = self.at;
        self.expect(b'#')?;
        let number = self.unsigned()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let (attributes, _) = self.function_attributes()?;
        if self.scope.symbols.attribute_groups.insert(number, attributes).is_some() {
            return Err(self.defined_twice(start));
        }
        self.expect(b'}')
    }

    fn metadata_definition(&mut self) -> Fallible<()> {
        let start = self.at;
        let name = self.metadata_name()?;
        self.expect(b'=')?;
        let node = MetadataRef::at(self.at);
        let earlier = match name {
            Name::Number(_) => self.scope.symbols.metadata.slot(name).replace(node),
            Name::Text(name) => {
                self.mention(MentionKind::NamedMetadata, start + 1, name.as_bytes());
                self.scope.symbols.named_metadata.insert(name, node)
            }
        };
        if earlier.is_some() { Err(self.defined_twice(start)) } else { self.skim_metadata() }
    }

    /// Skips an entry of a link-time summary: `^0 = module: (...)` or `^1 = flags: 8`.
    fn skip_summary(&mut self) -> Fallible<()> {
        self.name()?;
        self.expect(b'=')?;
        self.skip_token()?;
        self.expect(b':')?;
        if self.peek() == b'(' { self.skip_brackets() } else { self.skip_token() }
    }

    fn check_globals(&mut self) -> Fallible<()> {
        let (cursor, scope) = (self.cursor, &mut self.scope);
        for (index, global) in
            scope.globals.iter_mut().enumerate().filter(|(_, global)| global.span.start == global.span.end)
        {
            let at = global.span.start as usize;
            if !global.name.starts_with("llvm.") {
                return Err(cursor.undefined(at));
            }
            // An intrinsic needs no declaration. Each call of it has a signature of its own.
            global.kind = GlobalKind::Function(Box::new(Function { variadic: true, ..Function::default() }));
            global.span = cursor.token_span(at);
            scope.source_order.push(GlobalId::new(index));
        }
        if let Some(at) = scope.comdat_names.values().filter_map(|&(_, first_use)| first_use).min() {
            return Err(Error::new(cursor.token_span(at), "this comdat is not defined"));
        }
        for address in &scope.block_addresses {
            if scope.globals[address.function.index()]
                .function()
                .is_none_or(|function| function.body.is_none())
            {
                return Err(cursor.token_error(
                    address.offset as usize,
                    "is not a block of a function that this module defines",
                ));
            }
        }
        for &(id, ty, at) in &self.scope.global_uses {
            let actual = Type::ptr(self.scope.globals[id.index()].address_space);
            if actual != ty {
                return Err(self.wrong_type(at, actual, ty));
            }
        }
        Ok(())
    }

    fn check_aliases(&self) -> Fallible<()> {
        let globals = &self.scope.globals;
        let mut reached_from = vec![usize::MAX; globals.len()];
        for first in 0..globals.len() {
            let mut current = first;
            while let GlobalKind::Alias { target, .. } = globals[current].kind
                && reached_from[current] == usize::MAX
            {
                reached_from[current] = first;
                let refuse =
                    |complaint| Err(self.token_error(globals[current].span.start as usize, complaint));
                match self.base_global(target).map(GlobalId::index) {
                    Some(next) if reached_from[next] == first => return refuse("is an alias of itself"),
                    Some(next) if !globals[next].is_declaration() => current = next,
                    _ => return refuse("must be an alias of something that this module defines"),
                }
            }
        }
        Ok(())
    }

    fn base_global(&self, mut value: Value) -> Option<GlobalId> {
        loop {
            value = match value.kind {
                ValueKind::Global(id, _) => return Some(id),
                ValueKind::Expression(id) => match self.pool[id] {
                    Op::Cast(_, inner) | Op::Gep { base: inner, .. } | Op::Binary(_, inner, _) => inner,
                    _ => return None,
                },
                _ => return None,
            }
        }
    }

    /// Gives globals the attribute groups and metadata that were defined after them.
    fn resolve_attachments(&mut self) -> Fallible<()> {
        let scope = &mut self.scope;
        for (id, groups) in &scope.group_uses {
            let global = &mut scope.globals[id.index()];
            // As in LLVM, a group that is never defined is empty.
            for group in groups.iter().filter_map(|number| scope.symbols.attribute_groups.get(number)) {
                match &mut global.kind {
                    GlobalKind::Function(function) => function.attributes.merge(group),
                    _ => global.add_properties(group),
                }
            }
            if let GlobalKind::Function(function) = &global.kind {
                global.align = global.align.or(function.attributes.align);
            }
        }
        for &(id, kind, node) in &scope.attachments {
            let node = Cursor::new(self.cursor.source, node).metadata_ref(&scope.symbols)?;
            match &self.cursor.source[kind + 1..][..self.cursor.word_at(kind + 1).len()] {
                "dbg" => scope.globals[id.index()].dbg.push(node),
                kind => scope.globals[id.index()].attachments.push((kind, node)),
            }
        }
        Ok(())
    }
}
