//! YAML, and so JSON, as a tree that knows its lines.
//!
//! Deserialising stops at the first mistake. A tree lets the loaders report them all.

use std::collections::HashMap;
use std::rc::Rc;

use granit_parser::{Event, Marker, Parser, ScalarStyle};

use crate::base::limits;

const DEEPEST: usize = 64;
/// What one node counts as, beside its text, towards the limit on what aliases expand to.
const NODE_BYTES: usize = 16;

/// A line and a column, from 1.
pub(super) type Position = (u32, u32);

/// An alias shares what it refers to, so nothing is expanded here.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) at: Position,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// As it was written: whoever reads it decides whether `no` or `1.10` is text.
    Scalar {
        text: Rc<str>,
        style: Style,
    },
    List(Rc<[Node]>),
    /// Keys and values in alternation.
    Map(Rc<[Node]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    Bare,
    Quoted,
    /// In double quotes, with an escape such as `\b` that was most likely meant letter for letter.
    OddEscape(char),
    /// Under `|` or `>`, which end the text with a line break.
    Block,
}

/// How large a node is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    depth: usize,
}

/// A list or a map whose end has not come yet.
struct Open {
    at: Position,
    anchor: usize,
    children: Vec<Node>,
    extent: Extent,
}

/// The documents that are not empty, or where and why the text cannot be read.
pub(super) fn parse(text: &str) -> Result<Vec<Node>, (Position, String)> {
    let mut documents = Vec::new();
    let mut open = Vec::<Open>::new();
    let mut aliased = 0;
    let mut anchors: HashMap<usize, (Node, Extent)> = HashMap::new();
    let too_deep = |at| Err((at, format!("it is nested more than {DEEPEST} deep")));
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| explain(text, position(error.marker()), &error.info()))?;
        let at = position(&span.start);
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            return Err((at, format!("`{}` is a YAML tag; put text that starts with `!` in quotes", tag.original())));
        }
        let (node, extent, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let style = match style {
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => Style::Block,
                    // An escape on its own is meant.
                    ScalarStyle::DoubleQuoted { .. } if value.chars().nth(1).is_some() => {
                        span.slice(text).and_then(odd_escape).map_or(Style::Quoted, Style::OddEscape)
                    }
                    ScalarStyle::Plain { .. } if !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")) => {
                        Style::Bare
                    }
                    _ => Style::Quoted,
                };
                let extent = Extent { bytes: NODE_BYTES + value.len(), depth: 0 };
                (Node { at, content: Content::Scalar { text: value.into(), style } }, extent, anchor_id)
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() == DEEPEST => return too_deep(at),
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { at, anchor: anchor_id, children: Vec::new(), extent: Extent::default() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { at, anchor, children, extent }) = open.pop() else { continue };
                let wrap = if matches!(event, Event::SequenceEnd { .. }) { Content::List } else { Content::Map };
                let extent = Extent { bytes: extent.bytes + NODE_BYTES, depth: extent.depth + 1 };
                (Node { at, content: wrap(children.into()) }, extent, anchor)
            }
            Event::Alias { anchor_id, .. } => {
                let (node, extent) = anchors.get(&anchor_id).ok_or((at, "an alias is inside its own anchor".into()))?;
                aliased += extent.bytes;
                if aliased > limits::FILE {
                    return Err((at, format!("its aliases expand to more than {}", limits::size(limits::FILE))));
                } else if open.len() + extent.depth > DEEPEST {
                    return too_deep(at);
                }
                (node.clone(), *extent, 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, (node.clone(), extent));
        }
        match open.last_mut() {
            Some(parent) => {
                parent.extent.bytes += extent.bytes;
                parent.extent.depth = parent.extent.depth.max(extent.depth);
                parent.children.push(node);
            }
            None => documents.extend(Some(node).filter(|node| !node.is_null())),
        }
    }
    Ok(documents)
}

/// The letter of the first escape that a path or a regular expression has by accident.
fn odd_escape(source: &str) -> Option<char> {
    let mut rest = source.chars().peekable();
    while rest.any(|c| c == '\\') {
        let letter = rest.next()?;
        // `\e[` begins a colour, and `\env` a folder.
        let begins_word = letter == 'e' && rest.peek().is_some_and(char::is_ascii_lowercase);
        if "0abfvLNP_".contains(letter) || begins_word {
            return Some(letter);
        }
    }
    None
}

fn position(marker: &Marker) -> Position {
    (marker.line() as u32, marker.col() as u32 + 1)
}

fn explain(text: &str, at: Position, cause: &str) -> (Position, String) {
    // The parser stumbles a line after some slips, and cannot say what they are.
    let near = (1..).zip(text.lines()).take(at.0 as usize).skip(at.0.saturating_sub(2) as usize);
    for (number, line) in near {
        let slip = match line.trim_start_matches([' ', '\t']) {
            start if start.starts_with("```") => "this is a Markdown fence; remove it",
            start if start.starts_with("//") || start.starts_with("/*") => "a comment here begins with `#`",
            start if start.starts_with('\u{a0}') || start.contains(":\u{a0}") || start.starts_with("-\u{a0}") => {
                "this line has a no-break space (U+00A0) where a plain space must be"
            }
            _ => continue,
        };
        return ((number, 1), slip.to_owned());
    }
    let cause = match cause {
        _ if cause.contains("recursion limit") || cause.contains("nesting") => {
            format!("it is nested more than {DEEPEST} deep")
        }
        _ if cause.contains("mapping values are not allowed") => {
            format!("{cause}; check the indentation, and put text that has `: ` in it in quotes")
        }
        _ if cause.contains("escape") => format!("{cause}; in 'single quotes' a backslash is only a backslash"),
        _ => format!("it is not valid YAML or JSON: {cause}"),
    };
    (at, cause)
}

impl Node {
    pub(super) fn scalar(&self) -> Option<&str> {
        if let Content::Scalar { text, .. } = &self.content { Some(text) } else { None }
    }

    /// A scalar that has no quotes, and so may be a number or a truth value.
    pub(super) fn bare(&self) -> Option<&str> {
        if let Content::Scalar { text, style: Style::Bare } = &self.content { Some(text) } else { None }
    }

    pub(super) fn style(&self) -> Option<Style> {
        if let Content::Scalar { style, .. } = self.content { Some(style) } else { None }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.bare(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// The keys and values of a map, as they are written.
    pub(super) fn pairs(&self) -> &[[Node; 2]] {
        if let Content::Map(children) = &self.content { children.as_chunks().0 } else { &[] }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        self.pairs().iter().find(|[own, _]| own.scalar() == Some(key)).map(|[_, value]| value)
    }

    /// The items of a list; anything else is its own only item.
    pub(super) fn items(&self) -> &[Node] {
        if let Content::List(items) = &self.content { items } else { std::slice::from_ref(self) }
    }
}
