//! Reading values out of a file's tree. A mistake is noted with its line, and reading goes on.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::referred;
use super::yaml::{Content, Node, Position, Style};
use crate::base::place::Place;
use crate::base::text;
use crate::data::matcher::{self, Matcher};
use crate::os::{disk, workspace};
use crate::witness::check::Check;

/// What reading all the files of a run has gathered.
#[derive(Default)]
pub(super) struct Notes {
    pub(super) problems: RefCell<Vec<(Place, String)>>,
    /// The files that cases refer to, which are not case files themselves.
    pub(super) referred: RefCell<HashSet<PathBuf>>,
    /// These two are kept by their source, so that each is compiled once.
    pub(super) schemas: RefCell<HashMap<String, Result<Check, String>>>,
    patterns: RefCell<HashMap<String, Matcher>>,
}

#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub(super) name: &'static str,
    pub(super) path: &'a Path,
    pub(super) notes: &'a Notes,
}

/// One value, under the key that its mistakes are reported by.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) key: &'a str,
    pub(super) node: &'a Node,
    pub(super) file: &'a File<'a>,
    at: Position,
    /// It says what must not be there, so a slip in it would make a check that cannot fail.
    is_forbidden: bool,
}

/// A map whose keys are all known.
pub(super) struct Record<'a> {
    pub(super) whole: Item<'a>,
    pub(super) fields: Vec<Item<'a>>,
}

impl<'a> File<'a> {
    pub(super) fn new(path: &'a Path, notes: &'a Notes) -> Self {
        // Every step and check names its file until the run ends, and this way none needs a copy.
        Self { name: path.display().to_string().leak(), path, notes }
    }

    pub(super) fn place(&self, (line, column): Position) -> Place {
        Place { file: self.name.into(), line, column }
    }

    pub(super) fn note(&self, at: Position, cause: impl Display) {
        self.notes.problems.borrow_mut().push((self.place(at), cause.to_string()));
    }

    pub(super) fn problem_count(&self) -> usize {
        self.notes.problems.borrow().len()
    }

    pub(super) fn root(&'a self, node: &'a Node) -> Item<'a> {
        Item { key: "", node, file: self, at: node.at, is_forbidden: false }
    }

    pub(super) fn folder(&self) -> &'a Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// The file's name up to its first dot.
    pub(super) fn stem(&self) -> String {
        self.path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl<'a> Item<'a> {
    pub(super) fn place(self) -> Place {
        self.file.place(self.at)
    }

    /// Makes a check point at this line.
    pub(super) fn own(self, check: Check) -> Check {
        Check { place: self.place(), ..check }
    }

    pub(super) fn refuse<T>(self, cause: impl Display) -> Option<T> {
        self.file.note(self.at, cause);
        None
    }

    pub(super) fn must_be<T>(self, wanted: impl Display) -> Option<T> {
        let found = match &self.node.content {
            _ if self.node.is_null() => "empty".to_owned(),
            Content::Scalar { text, .. } => text::quote(text),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a map".to_owned(),
        };
        let subject = if self.key.is_empty() { "the file".to_owned() } else { format!("`{}`", self.key) };
        self.refuse(format!("{subject} must be {wanted}, and is {found}"))
    }

    pub(super) fn is_map(self) -> bool {
        matches!(self.node.content, Content::Map(_))
    }

    /// Marks this value, and all inside it, as what must not be there.
    pub(super) fn forbidden(self) -> Self {
        Self { is_forbidden: true, ..self }
    }

    pub(super) fn text(self) -> Option<String> {
        let text = self.escaped_on_purpose()?;
        if self.is_forbidden && self.node.style() == Some(Style::Block) && text.ends_with('\n') {
            return self.refuse("this text ends with a line break, so it might never be found; write `|-` or `>-`");
        }
        Some(text)
    }

    /// A text to look for in another. The line break that ends a block is no part of it.
    pub(super) fn sought(self) -> Option<String> {
        let text = self.escaped_on_purpose()?;
        Some(if self.node.style() == Some(Style::Block) { text.trim_end_matches('\n').to_owned() } else { text })
    }

    /// Equality with this text. A forbidden block is forbidden with and without its last line break.
    pub(super) fn equality(self) -> Option<Matcher> {
        let whole = self.escaped_on_purpose()?;
        let shorter = self.sought().filter(|shorter| self.is_forbidden && *shorter != whole);
        Some(shorter.into_iter().fold(matcher::equals(whole), Matcher::or))
    }

    fn escaped_on_purpose(self) -> Option<String> {
        match self.node.style() {
            Some(Style::OddEscape(letter)) if self.is_forbidden => self.refuse(format!(
                "in double quotes, `\\{letter}` stands for one invisible character; double the backslash, or in YAML \
                 use 'single quotes'. If you mean that character, write it as `\\u` and its four digits"
            )),
            _ => self.as_written(),
        }
    }

    /// A bare number or `no` is the text that it looks like.
    fn as_written(self) -> Option<String> {
        // Looking for the quotes too, a check that something is absent would always hold.
        let is_curly = |text: &str| text.starts_with(['“', '‘', '„']) && text.ends_with(['”', '’', '“']);
        match self.node.scalar() {
            _ if self.node.bare().is_some_and(is_curly) => {
                self.refuse("these are typographic quotes; use straight ones, around them if they are part of the text")
            }
            Some(text) if !self.node.is_null() => Some(text.to_owned()),
            _ if self.is_map() => self.must_be("text (in quotes, if it has `: ` or braces in it)"),
            _ => self.must_be("text"),
        }
    }

    pub(super) fn filled(self) -> Option<String> {
        let text = self.text()?;
        if text.trim().is_empty() { self.refuse(format!("`{}` is blank", self.key)) } else { Some(text) }
    }

    pub(super) fn name(self) -> Option<String> {
        Self { is_forbidden: false, ..self }.filled().map(|name| name.trim().to_owned())
    }

    pub(super) fn flag(self) -> Option<bool> {
        match self.node.scalar().map(str::to_lowercase).as_deref() {
            Some("true" | "yes" | "on") => Some(true),
            Some("false" | "no" | "off") => Some(false),
            _ => self.must_be("true or false"),
        }
    }

    pub(super) fn number(self, range: RangeInclusive<f64>) -> Option<f64> {
        let number = self.parsed().filter(|number| range.contains(number));
        number.or_else(|| self.must_be(format!("a number{}", bounds(&range))))
    }

    pub(super) fn whole(self, range: RangeInclusive<u32>) -> Option<u32> {
        let range = f64::from(*range.start())..=f64::from(*range.end());
        let number = self.parsed().filter(|number| range.contains(number) && number.fract() == 0.0);
        number.map(|number| number as u32).or_else(|| self.must_be(format!("a whole number{}", bounds(&range))))
    }

    fn parsed(self) -> Option<f64> {
        self.node.scalar()?.trim().parse().ok()
    }

    /// One of these words, in any letter case.
    pub(super) fn choice(self, known: &[&'static str]) -> Option<&'static str> {
        let given = self.text()?;
        let found = known.iter().copied().find(|word| word.eq_ignore_ascii_case(given.trim()));
        found.or_else(|| self.refuse(text::unknown("value", &given, known.iter().copied())))
    }

    pub(super) fn json(self) -> Value {
        match &self.node.content {
            _ if self.node.is_null() => Value::Null,
            Content::Scalar { text, style } => match &**text {
                _ if *style != Style::Bare => self.text().into(),
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                text => text.parse().map_or_else(|_| text.into(), Value::Number),
            },
            Content::List(_) => self.list().into_iter().map(Self::json).collect(),
            Content::Map(_) => self.entries().into_iter().map(|entry| (entry.key, entry.json())).collect(),
        }
    }

    /// A path that stays in the workspace.
    pub(super) fn path(self) -> Option<String> {
        // A slip here names a file that is never there.
        self.filled()?;
        self.confine(&self.forbidden().sought()?)
    }

    pub(super) fn confine(self, path: &str) -> Option<String> {
        match workspace::relative(path) {
            Ok(_) => Some(path.trim_start_matches("./").to_owned()),
            Err(cause) => self.refuse(cause),
        }
    }

    /// The text of the file that this names, from the case file's folder or from the project's root.
    pub(super) fn referred_text(self) -> Option<String> {
        self.referred(disk::read_text)
    }

    pub(super) fn referred_bytes(self) -> Option<Vec<u8>> {
        self.referred(|path| {
            disk::read_bytes(path, crate::base::limits::FILE).map_err(|cause| format!("{}: {cause}", path.display()))
        })
    }

    fn referred<T>(self, read: impl FnOnce(&std::path::Path) -> Result<T, String>) -> Option<T> {
        let read = referred::locate(self.file.folder(), &self.name()?).and_then(|path| {
            self.file.notes.referred.borrow_mut().extend(path.canonicalize());
            read(&path)
        });
        read.map_or_else(|cause| self.refuse(cause), Some)
    }

    /// The items of a list, or the one value that stands in its place.
    pub(super) fn list(self) -> Vec<Self> {
        match &self.node.content {
            Content::List(items) => items.iter().map(|node| Self { node, at: node.at, ..self }).collect(),
            _ => vec![self],
        }
    }

    /// Reads each item, of which there must be one.
    pub(super) fn each<T>(self, read: impl FnMut(Self) -> Option<T>) -> Vec<T> {
        if self.node.items().is_empty() {
            self.refuse::<()>(format!("`{}` is an empty list; fill it in or leave it out", self.key));
        }
        self.list().into_iter().filter_map(read).collect()
    }

    /// A map's values under their keys, with what `<<` merges in.
    pub(super) fn entries(self) -> Vec<Self> {
        if !self.is_map() {
            return self.must_be("a map of keys to values").unwrap_or_default();
        }
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut lines = HashMap::new();
        for [name, node] in self.node.pairs() {
            let entry = Self { key: name.scalar().unwrap_or_default(), node, at: name.at, ..self };
            if name.scalar().is_none() {
                entry.refuse::<()>("a key must be text; put a value that starts with a brace in quotes");
            } else if let Some(first) = lines.insert(entry.key, name.at.0) {
                entry.refuse::<()>(format!("the key `{}` is repeated; it is on line {first} too", entry.key));
            } else if name.bare() == Some("<<") {
                merged.extend(entry.list().into_iter().flat_map(Self::entries));
            } else {
                entries.push(entry);
            }
        }
        entries.extend(merged.into_iter().filter(|entry| lines.insert(entry.key, 0).is_none()));
        entries
    }

    pub(super) fn record(self, known: impl IntoIterator<Item = &'static str> + Clone) -> Option<Record<'a>> {
        let mut fields = self.entries();
        fields.retain(|field| {
            let is_known = known.clone().into_iter().any(|key| key == field.key);
            // Between braces, YAML takes such a comment for the start of the next key.
            let cause = || match field.key.get(..2) {
                Some("//" | "/*") => "a comment here begins with `#`".to_owned(),
                _ => text::unknown("key", field.key, known.clone()),
            };
            is_known || field.refuse(cause()).unwrap_or(false)
        });
        self.is_map().then_some(Record { whole: self, fields })
    }

    /// Refuses a matcher that cannot be evaluated, or could never fail.
    pub(super) fn sound(self, matcher: Matcher) -> Option<Matcher> {
        match matcher.flaw() {
            Some(flaw) => self.refuse(format!("`{}` proves nothing: {flaw}", self.key)),
            None => Some(matcher),
        }
    }

    /// `flags` goes before the pattern, such as `(?i)`.
    pub(super) fn pattern(self, flags: &str) -> Option<Matcher> {
        // `\b` is a word's edge to whoever writes a pattern, whichever way it is used.
        let source = format!("{flags}{}", self.forbidden().sought()?);
        let matcher = self
            .file
            .notes
            .patterns
            .borrow_mut()
            .entry(source)
            .or_insert_with_key(|source| matcher::matches(source))
            .clone();
        // The library draws the mistake over several lines, and says what it is on the last.
        match matcher.flaw().and_then(|flaw| flaw.rsplit_once("\nerror: ")) {
            Some((_, cause)) => self.refuse(format!("the regular expression is not valid: {cause}")),
            None => self.sound(matcher),
        }
    }
}

impl<'a> Record<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Item<'a>> {
        self.fields.iter().copied().find(|field| field.key == key)
    }

    pub(super) fn need(&self, key: &str) -> Option<Item<'a>> {
        self.get(key).or_else(|| self.whole.refuse(format!("`{key}` is missing here")))
    }

    /// For a format in which `null` means that a key is left out.
    pub(super) fn without_nulls(mut self) -> Self {
        self.fields.retain(|field| !field.node.is_null());
        self
    }

    /// The value of a key that may be left out.
    pub(super) fn read<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Option<T>) -> Option<T> {
        self.get(key).and_then(read)
    }

    /// The items under a key that may be left out, or be an empty list.
    pub(super) fn list(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::list).unwrap_or_default()
    }

    /// Reads each item under a key that may be left out, and must not be an empty list.
    pub(super) fn each<T>(&self, key: &str, read: impl FnMut(Item<'a>) -> Option<T>) -> Vec<T> {
        self.get(key).map(|list| list.each(read)).unwrap_or_default()
    }

    /// The entries of a map that may be left out.
    pub(super) fn entries(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::entries).unwrap_or_default()
    }

    /// A flag that is off when it is left out.
    pub(super) fn flag(&self, key: &str) -> bool {
        self.read(key, Item::flag).unwrap_or(false)
    }

    /// The field with one of these keys, which exclude each other.
    pub(super) fn one_of(&self, keys: &[&str]) -> Option<Item<'a>> {
        match self.fields.iter().filter(|field| keys.contains(&field.key)).collect::<Vec<_>>()[..] {
            [] => self.whole.refuse(format!("one of `{}` is missing here", keys.join("`, `"))),
            [only] => Some(*only),
            [first, second, ..] => second.refuse(format!("`{}` cannot go with `{}`", second.key, first.key)),
        }
    }
}

fn bounds(range: &RangeInclusive<f64>) -> String {
    match (*range.start(), *range.end()) {
        (f64::MIN, _) => String::new(),
        (least, 1e9..) => format!(", {least} or more"),
        (least, most) => format!(" from {least} to {most}"),
    }
}
