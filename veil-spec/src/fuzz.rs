//! What the fuzzer runs. Each function takes any bytes, and panics if a rule of its parser is broken.

use crate::agents;
use crate::analysis::mutation;
use crate::api;
use crate::author::case;
use crate::base::field::Names;
use crate::base::markdown;
use crate::data::matcher::{has_field, not, present};
use crate::data::{config, findings};
use crate::os::disk;
use crate::witness::{judge, recording};

type Parser = fn(&[u8]);

/// Each parser, by the name of its folder of samples in `tests/samples`.
pub const PARSERS: [(&str, Parser); 9] = [
    ("agent-events", |bytes| agents::fuzz::events(&lossy(bytes))),
    ("case-file", |bytes| as_file(bytes, case::fuzz)),
    ("config", |bytes| as_file(bytes, config::fuzz)),
    ("field-path", |bytes| field_path(&lossy(bytes))),
    ("markdown", |bytes| reply(&lossy(bytes))),
    ("model-body", api::fuzz::body),
    ("model-stream", api::fuzz::stream),
    ("recording", |bytes| recording::fuzz(&lossy(bytes))),
    ("verdict", |bytes| judge::fuzz(&lossy(bytes))),
];

fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

fn as_file(bytes: &[u8], read: fn(&str)) {
    if let Ok(text) = disk::decode(bytes.to_vec()) {
        assert!(!text.contains('\r') && !text.starts_with('\u{feff}'));
        read(&text);
    }
}

/// A path, and on the next line the JSON that it is followed into.
fn field_path(text: &str) {
    let (path, json) = text.split_once('\n').unwrap_or((text, ""));
    let json: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
    let spellings = [("list", ""), ("text", "body.text")].map(|(name, spelling)| (name.into(), spelling.into()));
    let names = Names { table: "t".into(), spellings: spellings.into() };
    // One level deeper, the path with one more step before it leads to the same place.
    let wrapped = serde_json::json!({ "outer": json });
    assert_eq!(names.find(&wrapped, &format!("outer.{path}")).ok(), names.find(&json, path).ok());
    names.spell_keys(&json);
    let there = has_field(path, present());
    assert!(!(there.accepts(json.clone()) && not(there).accepts(json)));
}

fn reply(text: &str) {
    assert_eq!(markdown::lines(text).len(), text.lines().count());
    assert!(markdown::fenced(text).iter().all(|(_, content)| content.len() < text.len()));
    for finding in findings::read(text).unwrap_or_default() {
        assert!(finding.confidence.is_none_or(|share| (0.0..=1.0).contains(&share)));
    }
    for mutation in mutation::all(text) {
        assert_ne!(mutation.apply(text), text);
    }
}

#[test]
fn every_parser_keeps_its_rules_on_its_samples_and_on_their_halves() {
    for (name, parser) in PARSERS {
        let samples = std::fs::read_dir(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let samples: Vec<_> = samples.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
        assert!(!samples.is_empty(), "{name}");
        for sample in samples {
            let (start, end) = sample.split_at(sample.len() / 2);
            [&sample, start, end].into_iter().for_each(parser);
        }
    }
}
