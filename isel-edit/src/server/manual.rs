//! Looks up what the tables of the manual say about a built-in name.

use isel_dsl::vocabulary::Class;

/// A row of a table.
struct Row<'m> {
    /// The heading above the table, or the classes in the first column of a table that has several.
    topic: &'m str,
    /// The cell that says what the row is about.
    names: &'m str,
    meaning: &'m str,
}

fn rows<'m>(pages: &[&'m str]) -> impl Iterator<Item = Row<'m>> {
    let (mut topic, mut has_classes) = ("", false);
    pages.iter().flat_map(|page| page.lines()).filter_map(move |line| {
        if let Some(heading) = line.strip_prefix('#') {
            topic = heading.trim_start_matches(['#', ' ']);
        }
        let Some(cells) = line.strip_prefix('|').and_then(|line| line.strip_suffix('|')) else {
            has_classes = false;
            return None;
        };
        let cells: Vec<&str> = cells.split('|').map(str::trim).collect();
        has_classes |= cells[0] == "Class";
        if has_classes && !cells[0].is_empty() {
            topic = cells[0];
        }
        Some(Row { topic, names: cells.get(usize::from(has_classes))?, meaning: cells.last()? })
    })
}

impl Row<'_> {
    fn is_about(&self, class: Class) -> bool {
        self.topic.split(", ").any(|name| name.trim_matches('`') == class.name())
    }

    /// Whether it lists `name` as a call, or else alone.
    fn lists(&self, name: &str, as_call: bool) -> bool {
        let mut quoted = self.names.split('`').skip(1).step_by(2);
        quoted.any(|it| {
            it.strip_prefix(name)
                .is_some_and(|rest| if as_call { rest.starts_with('(') } else { rest.is_empty() })
        })
    }

    /// Its links lead nowhere in an editor, so only their text is kept.
    fn text(&self) -> String {
        let mut meaning = self.meaning.to_owned();
        while let Some((before, after)) = meaning.split_once("](")
            && let (Some((start, label)), Some((_, end))) = (before.rsplit_once('['), after.split_once(')'))
        {
            meaning = [start, label, end].concat();
        }
        format!("{}: {meaning}", self.names)
    }
}

pub fn field(pages: &[&str], class: Class, name: &str) -> Option<String> {
    let mut rows = rows(pages).filter(|row| row.is_about(class));
    rows.find(|row| row.lists(name, false) || row.lists(name, true)).map(|row| row.text())
}

/// A function, or else an operation, an attribute or a value.
pub fn built_in(pages: &[&str], name: &str, is_function: bool) -> Option<String> {
    let mut rows = rows(pages).filter(|row| !Class::ALL.iter().any(|&class| row.is_about(class)));
    rows.find(|row| row.lists(name, is_function)).map(|row| row.text())
}
