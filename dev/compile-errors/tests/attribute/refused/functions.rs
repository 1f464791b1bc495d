use veil_spec::prelude::*;

#[veil_spec(group = "memory", level = 3)]
fn not_async() -> Outcome { Ok(()) }

#[veil_spec(group = "memory", level = 3)]
async fn with_arguments<T>(_value: T) -> Outcome { Ok(()) }

#[veil_spec(group = "memory", level = 3)]
async fn returns_nothing() {}

#[veil_spec(group = "memory", level = 3)]
struct NotAFunction;

fn main() {}
