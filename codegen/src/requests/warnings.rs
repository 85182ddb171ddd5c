//! Warnings, from any thread. Each is given once, at the first place that calls for it.

use std::sync::Mutex;

use llvm_reader::{Error, Span};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Warnings(Mutex<FxHashMap<String, Span>>);

impl Warnings {
    pub fn add(&self, span: Span, message: String) {
        let mut places = self.0.lock().expect("a panic ends the compilation");
        let place = places.entry(message).or_insert(span);
        *place = std::cmp::min_by_key(*place, span, |span| span.start);
    }

    /// For a name that neither LLVM 22 nor the description knows.
    pub fn add_unknown(&self, span: Span, noun: &str, name: &str) {
        self.add(span, format!("the {noun} `{}` is unknown, and has no effect", name.escape_debug()));
    }

    /// In the order of the source.
    pub fn take(&self) -> Vec<Error> {
        let places = std::mem::take(&mut *self.0.lock().expect("a panic ends the compilation"));
        let mut all: Vec<Error> =
            places.into_iter().map(|(message, span)| Error { span, message, help: None }).collect();
        all.sort_by(|a, b| (a.span.start, &a.message).cmp(&(b.span.start, &b.message)));
        all
    }
}
