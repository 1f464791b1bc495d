use veil_spec::prelude::*;

#[veil_spec(group = "memory", level = 7)]
async fn level_too_high() -> Outcome { Ok(()) }

#[veil_spec(group = "memory", level = 3, timeuot = 5)]
async fn unknown_option() -> Outcome { Ok(()) }

#[veil_spec(group = "a::b", level = 1, level = 2, timeout = 0, needs = node)]
async fn several_at_once() -> Outcome { Ok(()) }

#[veil_spec(group = "memory", level = 3, passes = "4 of 3", runs = 3)]
async fn impossible_repeats() -> Outcome { Ok(()) }

fn main() {}
