//! The files of one test as they are to be, and the means to run it with them.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use tempfile::TempDir;
use wavelit_base::files::{INPUT_LIMIT, describe, read_file};
use wavelit_lit::{Keep, Transcript};
use wavelit_process::system::canonicalize;
use wavelit_shell::CommandRecord;

use super::{Reason, Remark, Rewrite, shadow, written};
use crate::{Subject, Trial};

pub(super) struct Draft<'a> {
    pub subject: Subject<'a>,
    /// The test itself comes first.
    files: Vec<File>,
    /// What holds the copies of the last run.
    folder: Option<TempDir>,
    /// What has been given the output of a `diff`.
    rewritten: BTreeSet<Home>,
}

struct File {
    rewrite: Rewrite,
    /// The paths by which RUN lines name it.
    spellings: Vec<PathBuf>,
    /// What stood in for it in the last run.
    copy: Option<PathBuf>,
}

/// Where some text that a test uses is kept: a file, or a `split-file` part of the test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Home {
    file: usize,
    part: Option<Vec<u8>>,
}

impl<'a> Draft<'a> {
    pub fn new(subject: Subject<'a>) -> Result<Self, Remark> {
        let mut draft =
            Self { subject, files: Vec::new(), folder: None, rewritten: BTreeSet::new() };
        draft.open(subject.file()).map_err(|error| draft.trouble(&error))?;
        Ok(draft)
    }

    fn trouble(&self, error: &io::Error) -> Remark {
        Remark::new(Reason::CannotRun, self.subject.file()).with(describe(error))
    }

    fn open(&mut self, spelling: &Path) -> io::Result<usize> {
        if let Some(index) =
            self.files.iter().position(|file| file.copy.as_deref() == Some(spelling))
        {
            return Ok(index);
        }
        let path = canonicalize(spelling)?;
        let index = self.files.iter().position(|file| file.rewrite.path == path);
        if index.is_none() {
            let old = read_file(&path, INPUT_LIMIT)?;
            let rewrite = Rewrite { path, new: old.clone(), old };
            self.files.push(File { rewrite, spellings: Vec::new(), copy: None });
        }
        let index = index.unwrap_or(self.files.len() - 1);
        let File { spellings, rewrite, .. } = &mut self.files[index];
        for spelling in [spelling, &rewrite.path] {
            if !spellings.iter().any(|known| known.as_os_str() == spelling) {
                spellings.push(spelling.to_owned());
            }
        }
        Ok(index)
    }

    pub fn test(&self) -> &Rewrite {
        &self.files[0].rewrite
    }

    pub fn test_text(&self) -> &[u8] {
        &self.test().new
    }

    pub fn replace_test(&mut self, text: Vec<u8>) {
        self.files[0].rewrite.new = text;
    }

    pub fn changed(&self) -> impl Iterator<Item = &Rewrite> {
        self.files.iter().map(|file| &file.rewrite).filter(|rewrite| rewrite.new != rewrite.old)
    }

    /// The home of the file at `path`, unless the run of `trial` has made it from something else.
    pub fn home(&mut self, path: &Path, trial: &Trial) -> Option<Home> {
        let is_copy = self.files.iter().any(|file| file.copy.as_deref() == Some(path));
        if is_copy || path == self.subject.file() {
            return Some(Home { file: self.open(path).ok()?, part: None });
        }
        let Subject::Test { test, worker } = self.subject else { return None };
        let is_split = |command: &&CommandRecord| command.program_name() == "split-file";
        for command in commands(trial).filter(is_split) {
            let [input, folder] = &operands(command)[..] else { continue };
            let is_test =
                *input == self.subject.file() || self.files[0].copy.as_ref() == Some(input);
            if let Some(name) = path.strip_prefix(folder).ok().filter(|_| is_test) {
                let mut parts = written::parts(self.test_text());
                let (part, _) =
                    parts.find(|(part, _)| part.to_path().is_ok_and(|part| part == name))?;
                return Some(Home { file: 0, part: Some(part.to_vec()) });
            }
        }
        let is_written = |command: &CommandRecord| {
            command.redirected.iter().any(|file| command.cwd.join(file) == path)
        };
        let is_made = worker.is_temporary(test, path) || commands(trial).any(is_written);
        Some(Home {
            file: Some(path).filter(|_| !is_made).and_then(|path| self.open(path).ok())?,
            part: None,
        })
    }

    pub fn is_test(&self, home: &Home) -> bool {
        home.file == 0 && home.part.is_none()
    }

    fn range(&self, home: &Home) -> Range<usize> {
        let text = &self.files[home.file].rewrite.new;
        let part =
            home.part.as_ref().and_then(|name| written::parts(text).find(|part| part.0 == name));
        part.map_or(0..text.len(), |part| part.1)
    }

    pub fn text(&self, home: &Home) -> &[u8] {
        &self.files[home.file].rewrite.new[self.range(home)]
    }

    pub fn replace(&mut self, home: &Home, text: &[u8]) {
        let range = self.range(home);
        self.files[home.file].rewrite.new.splice(range, text.iter().copied());
    }

    /// Whether this is the first time that a home is to be given an output.
    pub fn rewrites_once(&mut self, home: &Home) -> bool {
        self.rewritten.insert(home.clone())
    }

    /// The file of a home, and how many of its lines come before it.
    pub fn place(&self, home: &Home) -> (&Path, usize) {
        let file = &self.files[home.file];
        let lines = file.rewrite.new[..self.range(home).start].find_iter("\n").count();
        (if home.file == 0 { self.subject.file() } else { &file.rewrite.path }, lines)
    }

    /// A remark about a copy as one about the file itself.
    pub fn at_home(&self, mut remark: Remark) -> Remark {
        if let Some(file) =
            self.files.iter().position(|file| file.copy.as_ref() == Some(&remark.file))
        {
            remark.file = self.place(&Home { file, part: None }).0.to_owned();
        }
        remark
    }

    /// Runs the test afresh, with copies in place of the files that have changed.
    pub fn run(&mut self) -> Result<Trial, Remark> {
        self.try_run().map_err(|error| self.trouble(&error))
    }

    fn try_run(&mut self) -> io::Result<Trial> {
        let (test, worker) = match self.subject {
            Subject::Test { test, worker } => (test, worker),
            Subject::Saved { file, saved } => {
                return Ok(saved.check(file, self.test_text().to_vec()));
            }
        };
        let (folder, mut stand_ins) = (self.folder.insert(worker.folder()?), Vec::new());
        for (index, File { rewrite, spellings, copy }) in self.files.iter_mut().enumerate() {
            let own = folder.path().join(index.to_string());
            *copy = None;
            if rewrite.new != rewrite.old {
                fs::create_dir(&own)?;
                let copy = copy.insert(shadow::write(&own, &spellings[0], &rewrite.new)?);
                stand_ins.extend(spellings.iter().map(|spelling| (spelling.clone(), copy.clone())));
            }
        }
        worker.remove_temporaries(test)?;
        Ok(Trial::of(&worker.run_replacing(test, &stand_ins, Keep::CheckRuns)))
    }
}

/// Every command that ran.
pub(super) fn commands(trial: &Trial) -> impl Iterator<Item = &CommandRecord> {
    trial.transcript.iter().flat_map(Transcript::lines).flat_map(|(line, _)| &line.commands)
}

/// The words of a command that are not options, as paths.
pub(super) fn operands(command: &CommandRecord) -> Vec<PathBuf> {
    let words = command.program_argv().iter().skip(1);
    let words = words.filter(|word| !word.as_encoded_bytes().starts_with(b"-"));
    words.map(|word| command.cwd.join(word)).collect()
}
