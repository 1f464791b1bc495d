//! The lines of a model's Markdown, each with its part in the whole.
//!
//! Models bend the syntax, with a bold line for a heading or `•` for a dash, so this goes by looks.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// With its depth, from 1.
    Heading(usize),
    /// The first line of a list item, or a table's row.
    Item,
    /// In a fence, or the fence itself.
    Code,
    Text,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) kind: Kind,
    /// Without the marker of a heading or an item.
    pub(crate) text: &'a str,
    pub(crate) indent: usize,
    pub(crate) follows_blank: bool,
}

/// Below every heading that has `#`.
pub(crate) const BOLD_DEPTH: usize = 7;

/// One for each line of the text. A fence that says that it holds Markdown is looked into.
pub(crate) fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::<Line<'_>>::new();
    let mut fence = None;
    let mut in_wrapper = false;
    for whole in text.lines() {
        let text = whole.trim();
        let indent = whole.len() - whole.trim_start().len();
        let (kind, text) = match (fence, fence_of(text)) {
            (Some(opening), _) => {
                fence = fence.filter(|_| !closes(text, opening));
                (Kind::Code, text)
            }
            (None, Some((marks, info))) => {
                match info {
                    "markdown" | "md" => in_wrapper = true,
                    "" if in_wrapper => in_wrapper = false,
                    _ => fence = Some(marks),
                }
                (Kind::Code, text)
            }
            (None, None) => classify(text),
        };
        let is_underline = |mark| kind == Kind::Text && text.len() > 2 && text.chars().all(|c| c == mark);
        if let Some(above) = lines.last_mut().filter(|above| above.kind == Kind::Text && !above.text.is_empty())
            && above.follows_blank
            && let Some(depth) = ['=', '-'].into_iter().position(is_underline)
        {
            above.kind = Kind::Heading(depth + 1);
        }
        lines.push(Line { kind, text, indent, follows_blank: lines.last().is_none_or(|above| above.text.is_empty()) });
    }
    lines
}

/// The marks of a fence, and the language after them.
fn fence_of(line: &str) -> Option<(&str, &str)> {
    let (marks, info) = line.split_at(line.len() - line.trim_start_matches(['`', '~']).len());
    (marks.len() > 2 && !info.contains('`')).then(|| (marks, info.trim()))
}

/// Whether a line ends the fence that began with these marks.
fn closes(line: &str, opening: &str) -> bool {
    fence_of(line.trim()).is_some_and(|(marks, info)| info.is_empty() && marks.starts_with(opening))
}

fn classify(line: &str) -> (Kind, &str) {
    let line = line.trim_start_matches(['>', ' ', '\t']);
    let (marker, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let bold = line.trim_end_matches(':').strip_prefix("**").and_then(|inside| inside.strip_suffix("**"));
    match marker {
        _ if !rest.is_empty() && marker.bytes().all(|byte| byte == b'#') => (Kind::Heading(marker.len()), rest.trim()),
        "-" | "*" | "+" | "•" | "|" => (Kind::Item, rest.trim()),
        _ if marker.strip_suffix(['.', ')']).is_some_and(is_number) => (Kind::Item, rest.trim()),
        _ => bold
            .filter(|inside| !inside.contains("**"))
            .map_or((Kind::Text, line), |inside| (Kind::Heading(BOLD_DEPTH), inside)),
    }
}

/// What is in each fence, with the language that the fence names.
pub(crate) fn fenced(text: &str) -> Vec<(&str, String)> {
    let mut blocks = Vec::new();
    let mut lines = text.lines();
    while let Some((opening, language)) = lines.find_map(|line| fence_of(line.trim())) {
        let inside: Vec<_> = lines.by_ref().take_while(|line| !closes(line, opening)).collect();
        blocks.push((language, inside.join("\n")));
    }
    blocks
}
