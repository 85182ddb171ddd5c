//! The words of an instruction set: the names of its registers, and its spellings as tokens.

use std::sync::OnceLock;

use compact_str::CompactString;
use dag_core::description::Description;
use dag_core::id::RegId;
use dag_core::lazy::LazyList;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::token::{self, Token, TokenKind};
use crate::set::{
    Definition, Dialect, FormId, InstructionId, InstructionSet, Spelling, SpellingId, mnemonic,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedRegister {
    pub id: RegId,
    /// The width that the name is for, or 0 if it suits any.
    pub bits: u16,
}

/// A spelling, or another piece of text that a statement's tokens are compared with.
pub struct Pattern {
    pub text: String,
    pub tokens: Vec<Token>,
}

/// The spellings of one definition, each with its pattern once that is needed.
type Patterns = LazyList<Pattern>;

/// The names of registers that start with some word, longest first.
type Names = SmallVec<[(CompactString, NamedRegister); 1]>;

pub struct Vocabulary {
    private_prefix: String,
    registers: FxHashMap<CompactString, Names>,
    /// The same, without the prefix that Intel's syntax leaves out.
    bare_registers: OnceLock<FxHashMap<CompactString, Names>>,
    register_prefix: String,
    /// A register, and a later one of the same name, as a pair may have that of its low half.
    namesakes: Vec<(RegId, RegId)>,
    instructions: LazyList<Patterns>,
    forms: LazyList<Patterns>,
    pub infixes: Vec<(InstructionId, Pattern)>,
    /// The text before and after the symbol, for each modifier.
    pub modifiers: Vec<[Pattern; 2]>,
}

/// The word that starts `text`, with any one sign before it.
fn first_word(text: &str) -> &str {
    let length = text.bytes().skip(1).position(|byte| !token::is_word_byte(byte));
    &text[..length.map_or(text.len(), |length| text.ceil_char_boundary(length + 1))]
}

fn by_first_word<'a>(
    names: impl Iterator<Item = (&'a str, NamedRegister)> + Clone,
) -> FxHashMap<CompactString, Names> {
    let mut table: FxHashMap<CompactString, Names> = FxHashMap::default();
    table.reserve(names.clone().count());
    for (name, register) in names {
        let names = table.entry(first_word(name).into()).or_default();
        names.insert(names.partition_point(|known| known.0.len() >= name.len()), (name.into(), register));
    }
    table
}

fn register_names<'a>(
    description: &'a Description,
    set: &'a InstructionSet,
) -> impl Iterator<Item = (&'a str, NamedRegister)> + Clone {
    let own = description.registers.iter().enumerate().flat_map(|(index, register)| {
        let id = RegId::new(index);
        register.asm.iter().map(move |(bits, name)| (&**name, NamedRegister { id, bits: *bits as u16 }))
    });
    own.chain(set.register_spellings.iter().map(|&(ref name, id)| (&**name, NamedRegister { id, bits: 0 })))
}

impl Vocabulary {
    pub fn new(description: &Description, set: &InstructionSet) -> Self {
        let mut vocabulary = Vocabulary {
            private_prefix: description.assembler.private_prefix.clone(),
            registers: by_first_word(register_names(description, set)),
            bare_registers: OnceLock::new(),
            register_prefix: set.object.register_prefix.clone(),
            namesakes: Vec::new(),
            instructions: LazyList::new(set.instructions.len()),
            forms: LazyList::new(set.forms.len()),
            infixes: Vec::new(),
            modifiers: Vec::new(),
        };
        if description.classes.iter().any(|class| class.holds_pairs) {
            let alike = vocabulary
                .registers
                .values()
                .flat_map(|names| names.windows(2))
                .filter(|it| it[0].0 == it[1].0);
            vocabulary.namesakes = alike.map(|it| (it[0].1.id, it[1].1.id)).collect();
        }
        let infix = |&(id, position): &SpellingId| {
            (id, vocabulary.literal(&set[id].definition.spellings[usize::from(position)].text))
        };
        vocabulary.infixes = set.infixes.iter().map(infix).collect();
        let patterns =
            set.modifiers.iter().map(|it| [&it.before, &it.after].map(|text| vocabulary.literal(text)));
        vocabulary.modifiers = patterns.collect();
        vocabulary
    }

    fn bare_registers(&self) -> &FxHashMap<CompactString, Names> {
        let names = self.registers.values().flatten();
        let bare =
            names.filter_map(|(name, register)| Some((name.strip_prefix(&self.register_prefix)?, *register)));
        self.bare_registers.get_or_init(|| by_first_word(bare))
    }

    fn literal(&self, text: &str) -> Pattern {
        let mut tokens = Vec::new();
        token::lex(text, 0, &self.private_prefix, 0, &mut tokens);
        Pattern { text: text.to_owned(), tokens }
    }

    /// The other register that a name which is read as this one may stand for.
    #[inline]
    pub fn namesake(&self, register: RegId) -> Option<RegId> {
        self.namesakes.iter().find(|it| it.0 == register).map(|it| it.1)
    }

    /// The tokens that follow the mnemonic.
    #[inline]
    pub fn of_instruction(&self, set: &InstructionSet, id: InstructionId, spelling: usize) -> &Pattern {
        let definition = &set[id].definition;
        let patterns =
            self.instructions.get_or_init(id.index(), || LazyList::new(definition.spellings.len()));
        self.pattern(patterns, definition, spelling, |text| mnemonic(text).len())
    }

    #[inline]
    pub fn of_form(&self, set: &InstructionSet, id: FormId, spelling: usize) -> &Pattern {
        let patterns = self.forms.get_or_init(id.index(), || LazyList::new(set[id].spellings.len()));
        self.pattern(patterns, &set[id], spelling, |_| 0)
    }

    #[inline]
    fn pattern<'p>(
        &self,
        patterns: &'p Patterns,
        definition: &Definition,
        spelling: usize,
        start: fn(&str) -> usize,
    ) -> &'p Pattern {
        patterns.get_or_init(spelling, || {
            let Spelling { text, holes, dialect, .. } = &definition.spellings[spelling];
            let mut tokens = Vec::new();
            self.lex(text, start(text), *dialect, holes.len(), &mut tokens);
            Pattern { text: text.clone(), tokens }
        })
    }

    /// Gives the tokens of `text` from `start` on, and marks those at which the name of a register starts.
    pub fn lex(&self, text: &str, start: usize, dialect: Dialect, holes: usize, tokens: &mut Vec<Token>) {
        token::lex(text, start, &self.private_prefix, holes, tokens);
        let mut at = 0;
        while let Some(&Token { kind, span, .. }) = tokens.get(at) {
            let word = match (kind, tokens.get(at + 1)) {
                (TokenKind::Word, _) => span,
                (TokenKind::Punctuation(b',' | b'(' | b'-' | b'+'), _) => Default::default(),
                (TokenKind::Punctuation(_), Some(next)) if next.span.start == span.end => span.to(next.span),
                _ => Default::default(),
            };
            let rest = &text[span.start as usize..];
            let named = Some(word.of(text))
                .filter(|word| !word.is_empty())
                .and_then(|it| self.register(it, rest, dialect));
            tokens[at].register = named.and_then(|(length, register)| {
                let count = tokens[at..]
                    .iter()
                    .take(8)
                    .position(|it| (it.span.end - span.start) as usize == length)?;
                Some((register, count as u8 + 1))
            });
            at += tokens[at].register.map_or(1, |(_, count)| count.into());
        }
    }

    /// The register whose name starts `rest`, of which `word` is the first word, and the length of that name.
    fn register(&self, word: &str, rest: &str, dialect: Dialect) -> Option<(usize, NamedRegister)> {
        let bare = (dialect == Dialect::Intel).then(|| self.bare_registers());
        let find = |word: &str| self.registers.get(word).or_else(|| bare?.get(word));
        let in_capitals =
            || word.bytes().any(|it| it.is_ascii_uppercase()).then(|| find(&word.to_ascii_lowercase()))?;
        let starts =
            |name: &str| rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let (name, register) = find(word).or_else(in_capitals)?.iter().find(|(name, _)| starts(name))?;
        Some((name.len(), *register))
    }
}
