//! Comparing two JSON values.

use serde_json::{Number, Value};

/// Equality in which `1` and `1.0` are one number.
pub(crate) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a == b || whole(a).is_some_and(|a| Some(a) == whole(b)),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// Whether a record has these fields with these values, at any depth.
pub(super) fn within(wanted: &Value, found: &Value) -> bool {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(found)) => {
            wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| within(wanted, found)))
        }
        _ => same(wanted, found),
    }
}

/// The number, if it is whole and within 64 bits.
fn whole(number: &Number) -> Option<i128> {
    let float = || number.as_f64().filter(|float| float.fract() == 0.0 && fits_64_bits(*float));
    number.as_i128().or_else(|| float().map(|float| float as i128))
}

pub(super) fn fits_64_bits(float: f64) -> bool {
    (i64::MIN as f64) < float && float < u64::MAX as f64
}
