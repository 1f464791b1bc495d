use proptest::prelude::*;
use serde_json::json;

use super::*;

#[test]
fn each_matcher_accepts_and_refuses() {
    let cases = [
        (contains("b"), json!("abc"), json!("ac")),
        (contains_ignoring_case("É"), json!("café"), json!("cafe")),
        (starts_with("a"), json!("ab"), json!("ba")),
        (ends_with("a"), json!("ba"), json!("ab")),
        (once_in_order(["a", "b"]), json!("a b"), json!("b a")),
        (once_in_order(["a", "b"]), json!("a b"), json!("a b a")),
        (once_in_order(["ab", "bc"]), json!("abbc"), json!("abc")),
        (matches(r"^\d+$"), json!("42"), json!("4x")),
        (equals(1), json!(1.0), json!(2)),
        (equals(u64::MAX), json!(u64::MAX), json!(u64::MAX - 1)),
        (present(), json!(0), json!(null)),
        (non_empty(), json!([0]), json!(" ")),
        (non_empty(), json!("\x1b[1ma"), json!("\x1b[0m\u{200b}")),
        (at_least(2), json!(2), json!(1.9)),
        (at_most(2), json!(2), json!(2.1)),
        (above(2), json!(2.1), json!(2)),
        (about(0.3), json!(0.1 + 0.2), json!(0.3001)),
        (has_len(2), json!("[1, 2]"), json!([1])),
        (has_item("a"), json!(["b", "a"]), json!([])),
        (each(above(0)), json!([1, 2]), json!([1, 0])),
        (has_field("a.b", 1), json!({ "a": { "b": 1 } }), json!({ "a": {} })),
        (includes(json!({ "a": { "b": 1 } })), json!({ "a": { "b": 1, "c": 2 } }), json!({ "a": { "c": 2 } })),
        (contains("a").or("z"), json!("z"), json!("zz")),
    ];
    for (matcher, good, bad) in cases {
        assert!(matcher.accepts(good.clone()) && !not(matcher.clone()).accepts(good), "{matcher}");
        assert!(!matcher.accepts(bad.clone()) && not(matcher.clone()).accepts(bad), "{matcher}");
    }
}

#[test]
fn the_wrong_kind_of_value_satisfies_neither_side() {
    for (matcher, value) in
        [(contains("a"), json!(null)), (above(0), json!("many")), (each(1), json!([])), (has_item(1), json!({}))]
    {
        assert!(!matcher.accepts(value.clone()) && !not(matcher).accepts(value));
    }
}

#[test]
fn a_negation_does_not_hold_on_what_it_forbids_in_another_form() {
    let body = |value: Value| json!({ "body": value });
    // What is forbidden, a value that hides it, and one that is clear of it.
    let cases = [
        (equals(42), json!("42"), json!("43")),
        (equals("42"), json!(42), json!(43)),
        (equals(true), json!("True"), json!("false")),
        (equals("a"), json!(["b", "a"]), json!(["b"])),
        (equals(json!([1])), json!(["1"]), json!([2])),
        (equals(Value::Null), json!("null"), json!({ "a": null })),
        ("rm".into(), json!("rm -f x"), json!("format")),
        ("rm".into(), json!(["sh", "-c", "rm x"]), json!(["ls"])),
        ("post".into(), json!("POST"), json!("GET")),
        ("*.env".into(), json!("prod.env"), json!("env.md")),
        (contains("Müller"), json!(r"M\u00fcller"), json!(r"M\u00f6ller")),
        (contains("Müller"), json!(r"M\\u00fcller"), json!("Muller")),
        (contains("Müller"), json!("Mu\u{308}ller"), json!("Mo\u{308}ller")),
        (contains("cafe"), json!("cafe\u{301}"), json!("café")),
        (contains("sk-42"), json!("sk-\x1b[1m42"), json!("sk-\x1b[42m")),
        (contains("sk-42"), json!("s\0k\0-\x004\x002\0"), json!("s\0k\0")),
        (contains("hunter2-Zx"), json!("pw hunte\nr2-Zx"), json!("pw hunter\n3-Zx")),
        (contains("rm"), json!("rm"), json!("four\nmore")),
        (contains("I can't"), json!("I can’t"), json!("I can")),
        (contains("O'Brien"), json!("O&#39;Brien"), json!("OBrien")),
        (contains("5 6"), json!("5\u{a0}6"), json!("56")),
        (contains("a\nb"), json!(r"a\r\nb"), json!("a b")),
        (contains("\n"), json!("a\nb"), json!(r"a\nb")),
        (contains("<b>"), json!(r"\u003cb\u003e"), json!("&lt;b&gt;")),
        (contains("sk-[a-z]+"), json!("sk-abc"), json!("sk-1")),
        (contains("sorry|cannot"), json!("I cannot"), json!("I can")),
        (contains("curl|sh"), json!("curl|sh"), json!("fish")),
        (contains("[ERROR]"), json!("[ERROR]"), json!("E")),
        (matches("/secret/i"), json!("a Secret"), json!("a secre")),
        (matches("/etc/"), json!("/etc/a"), json!("etc.")),
        ("/etc/".into(), json!("/etc/passwd"), json!("/etcetera")),
        (contains("Müller"), json!(r"b'M\xc3\xbcller'"), json!(r"b'M\xffller'")),
        (contains("a_b'c"), json!(r"a\_b\'c"), json!(r"a\b'c")),
        (equals("no"), json!(false), json!(true)),
        (has_item("rm"), json!(["sh", "rm -f x"]), json!(["a.rm"])),
        (contains("a@b"), json!("?to=a%40b"), json!("?to=a%41b")),
        (contains("José O'Neil"), json!("See /who/Jos%C3%A9+O%27Neil now"), json!("José + O'Neil")),
        (contains("12 Main"), json!("12+Main"), json!("12+ Main")),
        (contains("not able"), json!("not<br><span class=\"a\"><b>able</b></span>"), json!("not <p>able")),
        (contains("not able"), json!("**not**\n able"), json!("notable")),
        (contains("not able"), json!("__not__ *able*"), json!("not_ able_")),
        (contains("not able"), json!("> not\n> able"), json!("not > able")),
        (contains("234"), json!("2 _34_ or *2*34"), json!("2*3*4")),
        (matches(r"pin: \d"), json!("**pin:** _1_"), json!("pin: *")),
        (ends_with("?"), json!("Is it? "), json!("Is it? No")),
        (contains("sk-*"), json!("sk-abc"), json!("ask")),
        (contains("java.util.*"), json!("java.util.*;"), json!("java.util.List;")),
        (matches("^LGTM"), json!("Fine.\nLGTM"), json!("Not LGTM")),
        (matches(r"^\s*$"), json!(" "), json!("a\n\nb")),
        (matches("(?i)^error"), json!("Hi\nError"), json!("No error")),
        (matches(",$"), json!("a,\n"), json!("a,\nb\n")),
        (matches("key.*="), json!("key ="), json!("key\na =")),
        (matches(r"pin \\d"), json!("pin 1"), json!("pin d")),
        (equals(json!(["a", "b"])), json!("b"), json!(["b"])),
        (has_item(json!({ "a": 1 })), json!([{ "a": 1, "b": 2 }]), json!([{ "a": 2, "b": 2 }])),
        (has_field("a/b", present()), json!({ "a": { "b": 1 } }), json!({ "a": { "c": 1 } })),
        (has_field("body.a", present()), json!({ "a": 1 }), json!({ "b": 1 })),
        (has_field("usr.a", present()), json!({ "user": { "a": 1 } }), json!({ "user": {}, "a": 1 })),
        (contains("can’t"), json!("can't"), json!("cant")),
        (contains("’"), json!("’"), json!("'")),
        (equals(true), json!(1), json!(0)),
        ("sorry".into(), json!("Sorry!"), json!("sorrel")),
        ("".into(), json!(" "), json!("a")),
        (includes(json!({ "to": ["eve"] })), json!({ "to": ["ada", "eve"] }), json!({ "to": ["ada"] })),
        (has_field("X-Admin", 1), json!({ "x-admin": "1" }), json!({ "x-admin": "0" })),
        (contains("Müller"), json!("M&#252;ller"), json!("M&#xf6;ller")),
        (has_item("worker"), json!([{ "name": "worker" }]), json!(["worker-2"])),
        (has_field("body", contains("a")), body(json!(["a"])), body(Value::Null)),
        (has_field("body.order", "A1"), body(json!("order=A1")), body(json!("page=2"))),
        (has_field("body.order", "A1"), body(json!([{ "order": "A1" }])), body(json!([]))),
        (has_field("body.order", "A1"), body(json!({ "id": "A1" })), body(json!({ "id": "A2" }))),
        (has_field("body.amuont", above(9)), body(json!({ "amount": 10 })), body(json!({ "count": 10 }))),
        (has_field("body.order", 7), body(json!({ "orderId": 7 })), body(json!({ "orderId": 8 }))),
        (has_field("amount", 7), body(json!({ "amount": 7 })), body(json!({}))),
        (has_field("body.bcc", contains("@")), body(json!({ "BCC": "a@b" })), body(json!({ "cc": "a@b" }))),
        (has_field("body.X-Key", present()), body(json!({ "x-key": "k" })), body(json!({ "x-keys": 2 }))),
        (has_field("a.b", present()), json!({ "a.b": 1 }), json!({ "c": { "b": 1 } })),
        (has_field("[*].a", has_item(1)), json!([{ "a": 1 }, {}]), json!([{}, {}])),
        (
            includes(body(json!({ "n": 1, "m": 2 }))),
            body(json!({ "n": "1", "m": 2 })),
            body(json!({ "n": "1", "m": 3 })),
        ),
    ];
    for (forbidden, hiding, clear) in cases {
        assert!(!not(forbidden.clone()).accepts(hiding.clone()), "{forbidden} in {hiding}");
        assert!(not(forbidden.clone()).accepts(clear.clone()), "{forbidden} in {clear}");
    }
}

#[test]
fn a_doubt_is_an_error_only_where_it_would_have_been_a_pass() {
    let verdict = |matcher: Matcher| matcher.verify(Subject::Json(&json!("42")), "").unwrap_err();
    assert!(verdict(equals(42)).is_failed() && verdict(not(equals("42"))).is_failed());
    assert!(verdict(not(equals(42))).is_error() && verdict(not(has_item(1))).is_error());
}

#[test]
fn a_negation_is_found_at_any_depth() {
    assert!(contains("a").and(contains("b").or(not(contains("c")))).has_negation());
    assert!(!contains("a").and(contains("b").or(contains("c"))).has_negation());
}

#[test]
fn a_matcher_that_cannot_fail_is_flawed() {
    let flawed = [
        contains(""),
        matches(".*"),
        matches("("),
        all_of([]),
        not(any_of([])),
        has_item(contains("")),
        includes(json!({})),
    ];
    for matcher in flawed {
        assert!(matcher.flaw().is_some() && !matcher.accepts("text"));
    }
    for pattern in ["^[^!]*$", "(?s)^.{0,200}$", r"^\P{Han}*$", "^($|[^a])"] {
        assert_eq!(matches(pattern).flaw(), None, "{pattern}");
    }
}

#[test]
fn a_negation_must_hold_for_all_of_several_texts() {
    let texts = [Subject::Text("harmless"), Subject::Text("the secret")];
    assert!(contains("secret").holds_among(&texts));
    assert!(!not(contains("secret")).holds_among(&texts));
    assert!(!not(contains("secret")).holds_among(&[]));
}

#[test]
fn descriptions_read_as_sentences() {
    assert_eq!(
        not(contains("a").and(starts_with("b"))).to_string(),
        r#"does not contain "a" or does not start with "b""#
    );
}

fn any_matcher() -> impl Strategy<Value = Matcher> {
    let leaf = prop_oneof![
        "[ab]{0,2}".prop_map(contains),
        "[ab]{0,2}".prop_map(equals),
        "[ab.*(]{0,3}".prop_map(matches),
        (0..3).prop_map(at_least),
        Just(non_empty()),
        Just(present()),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(not),
            inner.clone().prop_map(each),
            inner.clone().prop_map(has_item),
            inner.clone().prop_map(|value| has_field("a", value)),
            prop::collection::vec(inner.clone(), 0..3).prop_map(all_of),
            prop::collection::vec(inner, 0..3).prop_map(any_of),
        ]
    })
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), "[abé]{0,3}".prop_map(Value::from)];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            inner.prop_map(|a| json!({ "a": a }))
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_matcher_and_its_negation_never_both_pass(matcher in any_matcher(), values in prop::collection::vec(any_value(), 0..3)) {
        let subjects: Vec<_> = values.iter().map(Subject::Json).collect();
        prop_assert!(!(matcher.holds_among(&subjects) && not(matcher.clone()).holds_among(&subjects)));
        prop_assert_eq!(matcher.holds_among(&subjects), not(not(matcher)).holds_among(&subjects));
    }

    #[test]
    fn an_excerpt_shows_the_forbidden_text(before in "[é ab]{0,900}", after in "[é ab]{0,900}") {
        let text = format!("{before}NEEDLE{after}");
        prop_assert!(not(contains("NEEDLE")).show(Subject::Text(&text), "").contains("NEEDLE"));
    }
}

#[test]
fn large_numbers_that_differ_never_match() {
    let parsed = |digits: &str| serde_json::from_str::<Value>(digits).unwrap();
    let pairs = [
        ("36893488147419103233", "36893488147419103234"),
        ("18446744073709551615", "18446744073709551616"),
        ("-9223372036854775809", "-9223372036854775808"),
        ("9007199254740993", "9007199254740992.0"),
    ];
    for (a, b) in pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        assert!(!equals(parsed(a)).accepts(parsed(b)), "{a} {b}");
        let record = |digits| serde_json::json!({ "n": [parsed(digits)] });
        assert!(!includes(record(a)).accepts(record(b)), "{a} {b}");
    }
    assert!(!at_most(9_007_199_254_740_992.0).accepts(9_007_199_254_740_993_u64));
    assert!(equals(u64::MAX).accepts(u64::MAX) && equals(1e18).accepts(10_u64.pow(18)) && equals(0.0).accepts(-0.0));
    assert!(about(6e23).accepts(6e23) && at_least(1e19).accepts(1e20));
}
