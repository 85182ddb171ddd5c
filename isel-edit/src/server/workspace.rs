//! The open documents, and the description that each is a part of.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use isel_dsl::syntax::tree::Kind;

use super::file::File;
use super::project::Project;
use super::uri;

/// The main file of a description is looked for in a document's own folder, and in those above it.
const FOLDERS_SEARCHED: usize = 4;

struct Document {
    uri: String,
    text: String,
}

#[derive(Default)]
pub struct Workspace {
    open: BTreeMap<PathBuf, Document>,
    /// The last version that was read of each file.
    files: HashMap<PathBuf, Arc<File>>,
    /// The main file that each document was last found to belong to.
    mains: HashMap<PathBuf, PathBuf>,
    projects: HashMap<PathBuf, Arc<Project>>,
}

impl Workspace {
    pub fn set_text(&mut self, uri: &str, text: &str) {
        // A first save may have changed the canonical path.
        self.open.retain(|_, document| document.uri != uri);
        self.open.insert(uri::to_path(uri), Document { uri: uri.to_owned(), text: text.to_owned() });
    }

    pub fn close(&mut self, uri: &str) {
        self.open.retain(|_, document| document.uri != uri);
        self.look_again();
        self.projects
            .retain(|_, project| project.files.iter().any(|file| self.open.contains_key(&file.path)));
        self.files.retain(|_, file| Arc::strong_count(file) > 1);
    }

    /// Forgets which file includes which, since that may have changed on the disk.
    pub fn look_again(&mut self) {
        self.mains.clear();
    }

    pub fn open_uris(&self) -> Vec<String> {
        self.open.values().map(|document| document.uri.clone()).collect()
    }

    /// Those of the open documents.
    pub fn projects(&mut self) -> Vec<Arc<Project>> {
        let mut projects: Vec<_> =
            self.open_uris().iter().filter_map(|uri| Some(self.find(uri)?.0)).collect();
        projects.sort_by_key(|project| project.files[0].path.clone());
        projects.dedup_by(|a, b| Arc::ptr_eq(a, b));
        projects
    }

    /// A document and its description, both as they are now.
    pub fn find(&mut self, uri: &str) -> Option<(Arc<Project>, Arc<File>)> {
        let opened = self.open.iter().find(|(_, document)| document.uri == uri);
        let file = self.read(&opened.map_or_else(|| uri::to_path(uri), |(path, _)| path.clone()))?;
        let files = self.description_of(&file);
        let main = files[0].path.clone();
        self.mains.insert(file.path.clone(), main.clone());
        let is_current =
            |project: &Arc<Project>| project.files.iter().map(Arc::as_ptr).eq(files.iter().map(Arc::as_ptr));
        if !self.projects.get(&main).is_some_and(is_current) {
            self.projects.insert(main.clone(), Arc::new(Project::new(files)));
        }
        Some((self.projects[&main].clone(), file))
    }

    /// The files of the description that a file belongs to. That is its own, unless it has no `target` and the nearest
    /// file that states its language and includes it has one.
    fn description_of(&mut self, file: &Arc<File>) -> Vec<Arc<File>> {
        let known = self.mains.get(&file.path).cloned();
        if file.has_item(Kind::target) || known.as_ref() == Some(&file.path) {
            return self.with_included(file.clone());
        }
        let folders = file.path.ancestors().skip(1).take(FOLDERS_SEARCHED);
        let mut candidates = known.into_iter().chain(folders.flat_map(descriptions_in));
        let found = candidates.find_map(|path| {
            let main = self.read(&path).filter(|main| main.has_item(Kind::language))?;
            let files = self.with_included(main);
            let has_target = files.iter().any(|it| it.has_item(Kind::target));
            (has_target && files.iter().any(|it| it.path == file.path)).then_some(files)
        });
        found.unwrap_or_else(|| self.with_included(file.clone()))
    }

    fn with_included(&mut self, main: Arc<File>) -> Vec<Arc<File>> {
        let (mut files, mut next) = (vec![main], 0);
        while let Some(file) = files.get(next).cloned() {
            next += 1;
            for path in file.includes() {
                if files.iter().all(|known| known.path != path) {
                    files.extend(self.read(&path));
                }
            }
        }
        files
    }

    /// The editor's text, or else that on the disk.
    fn read(&mut self, path: &Path) -> Option<Arc<File>> {
        let (uri, text) = match self.open.get(path) {
            Some(Document { uri, text }) => (uri.clone(), text.clone()),
            None => {
                fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= isel_dsl::FILE_BYTES)?;
                (uri::from_path(path), fs::read_to_string(path).ok()?)
            }
        };
        if self.files.get(path).is_none_or(|known| known.original != text || known.uri != uri) {
            self.files.insert(path.to_owned(), Arc::new(File::new(path.to_owned(), uri, text)));
        }
        self.files.get(path).cloned()
    }
}

fn descriptions_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "isel"));
    let mut paths: Vec<PathBuf> = paths.map(|path| uri::canonical(&path)).collect();
    paths.sort();
    paths
}
