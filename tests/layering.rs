//! Dependencies point one way. Cargo holds that for crates, and this test for the modules inside each.
//!
//! The modules at the top of a crate never import each other in a circle, and no folder at any depth is part of a
//! circle. The files of one folder may import each other, since they often share the methods of one type.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The names of a module and of those around it, outermost first. The root of a crate has none.
type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    is_folder: bool,
    /// Every path that it mentions, as written.
    mentions: Vec<Vec<String>>,
    /// The paths that its `use` items give names to.
    imports: BTreeMap<String, Vec<String>>,
    /// The paths that it imports with `*`.
    globs: Vec<Vec<String>>,
    definitions: BTreeSet<String>,
}

impl Module {
    fn import(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let (original, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|it| self.import(path.clone(), it)),
            UseTree::Glob(_) => {
                self.globs.push(path.clone());
                return self.mentions.push(path);
            }
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.extend((original != "self").then(|| original.to_string()));
        self.imports.insert(name.to_string(), path.clone());
        self.mentions.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Use(it) => return self.import(Vec::new(), &it.tree),
            // A module that is written in line holds tests, or is a part of its file.
            Item::Mod(_) => return,
            Item::Struct(it) => Some(&it.ident),
            Item::Enum(it) => Some(&it.ident),
            Item::Trait(it) => Some(&it.ident),
            Item::Type(it) => Some(&it.ident),
            Item::Const(it) => Some(&it.ident),
            Item::Fn(it) => Some(&it.sig.ident),
            _ => None,
        };
        self.definitions.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.mentions.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

#[derive(Default)]
struct Crate(BTreeMap<ModulePath, Module>);

impl Crate {
    fn read(root: &Path) -> Crate {
        let mut modules = Crate::default();
        modules.add(Vec::new(), root, root.parent().unwrap());
        modules
    }

    fn add(&mut self, path: ModulePath, file: &Path, folder: &Path) {
        let syntax = syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap();
        let mut module = Module { is_folder: folder.is_dir(), ..Module::default() };
        module.visit_file(&syntax);
        for item in &syntax.items {
            let Item::Mod(child) = item else { continue };
            let name = child.ident.to_string();
            if child.content.is_none() && name != "tests" {
                let files = [folder.join(format!("{name}.rs")), folder.join(&name).join("mod.rs")];
                let file = files.iter().find(|file| file.exists()).unwrap();
                self.add([&path[..], std::slice::from_ref(&name)].concat(), file, &folder.join(&name));
            }
        }
        self.0.insert(path, module);
    }

    /// The module that defines what `written` names, through any re-exports. Other crates' items have none.
    fn resolve(&self, from: &ModulePath, written: &[String]) -> Option<ModulePath> {
        let mut at = from.clone();
        for (nth, name) in written.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => at.clear(),
                "self" => {}
                "super" => _ = at.pop(),
                _ if self.0.contains_key(&child) => at = child,
                _ if nth == 0 => return None,
                _ => {
                    let module = &self.0[&at];
                    if let Some(original) = module.imports.get(name) {
                        return self.resolve(&at, original);
                    }
                    let mut globbed = module.globs.iter().filter_map(|glob| self.resolve(&at, glob));
                    return globbed.find(|it| self.0[it].definitions.contains(name)).or(Some(at.clone()));
                }
            }
        }
        Some(at)
    }

    /// For each module, those beside it that it or anything in it imports.
    fn sibling_imports(&self) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
        let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (from, module) in &self.0 {
            for to in module.mentions.iter().filter_map(|written| self.resolve(from, written)) {
                if let Some(depth) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    imports.entry(from[..=depth].to_vec()).or_default().insert(to[..=depth].to_vec());
                }
            }
        }
        imports
    }

    /// For each module that may not be in a circle but is, the shortest such circle.
    fn circles(&self) -> Vec<String> {
        let imports = self.sibling_imports();
        let checked = self.0.iter().filter(|(path, module)| path.len() == 1 || module.is_folder);
        let circle = |start: &ModulePath| {
            let (mut seen, mut ways) = (BTreeSet::new(), std::collections::VecDeque::from([vec![start]]));
            while let Some(way) = ways.pop_front() {
                for next in imports.get(way[way.len() - 1]).into_iter().flatten() {
                    let longer = [&way[..], &[next]].concat();
                    if next == start {
                        return Some(Vec::from_iter(longer.iter().map(|it| it.join("::"))).join(" -> "));
                    }
                    ways.extend(seen.insert(next).then_some(longer));
                }
            }
            None
        };
        checked.filter_map(|(path, _)| circle(path)).collect()
    }
}

#[test]
fn no_folder_imports_in_a_circle() {
    let packages = std::fs::read_dir(testkit::root()).unwrap().map(|entry| entry.unwrap().path());
    let roots =
        |package: PathBuf| ["src/lib.rs", "src/main.rs", "src/command/main.rs"].map(|it| package.join(it));
    let roots =
        Vec::from_iter(packages.chain([testkit::root().into()]).flat_map(roots).filter(|it| it.exists()));
    assert!(roots.iter().any(|root| root.ends_with("codegen/src/lib.rs")));
    let named = |root: &PathBuf| {
        Vec::from_iter(Crate::read(root).circles().iter().map(|it| format!("{}: {it}", root.display())))
    };
    let circles = Vec::from_iter(roots.iter().flat_map(named));
    assert!(circles.is_empty(), "these modules import each other:\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; mod c; pub use a::A;"),
        ("a.rs", "pub struct A(crate::b::B, crate::c::C);"),
        ("b.rs", "use crate::{A, c}; pub struct B;"),
        ("c.rs", "pub struct C;"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(Crate::read(&folder.path().join("lib.rs")).circles(), ["a -> b -> a", "b -> a -> b"]);
}
