//! The format of the files in `vocabulary/`: sections in brackets, each with entries of the form `key: word...`.

/// An entry may go on over lines that are indented.
#[derive(Clone, Copy)]
pub struct Entry {
    pub section: &'static str,
    pub key: &'static str,
    words: &'static str,
}

impl Entry {
    pub fn with_key(self, key: &'static str) -> Entry {
        Entry { key, ..self }
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.words.split_ascii_whitespace()
    }
}

pub fn entries(text: &'static str) -> impl Iterator<Item = Entry> {
    let (mut rest, mut section) = (text, "");
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let mut ends = rest.match_indices('\n').map(|(at, _)| at + 1);
            let end = ends.find(|&end| !rest[end..].starts_with(' ')).unwrap_or(rest.len());
            let line;
            (line, rest) = rest.split_at(end);
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end().trim_end_matches(']');
            } else if let Some((key, words)) = line.split_once(':').filter(|_| !line.starts_with('#')) {
                return Some(Entry { section, key, words });
            }
        }
        None
    })
}

/// Whether `name` fits a pattern that may end in `*`.
pub fn fits(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |stem| name.starts_with(stem))
}

/// A map whose keys may end in `*`. An exact key wins, and then the pattern that was added last.
pub struct Patterns<T> {
    exact: rustc_hash::FxHashMap<&'static str, T>,
    stems: Vec<(&'static str, T)>,
}

impl<T> Default for Patterns<T> {
    fn default() -> Self {
        Patterns { exact: Default::default(), stems: Vec::new() }
    }
}

impl<T: Copy> Patterns<T> {
    pub fn insert(&mut self, pattern: &'static str, value: T) {
        match pattern.strip_suffix('*') {
            Some(stem) => self.stems.push((stem, value)),
            None => _ = self.exact.insert(pattern, value),
        }
    }

    pub fn get(&self, name: &str) -> Option<T> {
        let by_stem = || self.stems.iter().rfind(|(stem, _)| name.starts_with(stem)).map(|(_, value)| value);
        self.exact.get(name).or_else(by_stem).copied()
    }
}
