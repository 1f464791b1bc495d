use veil_spec::prelude::*;

#[veil_spec]
#[should_panic]
async fn expected_to_panic() -> Outcome { Ok(()) }

#[veil_spec]
#[test]
async fn already_a_test() -> Outcome { Ok(()) }

#[veil_spec(cases = [])]
async fn no_rows() -> Outcome { Ok(()) }

#[veil_spec(cases = [1])]
async fn rows_without_arguments() -> Outcome { Ok(()) }

#[veil_spec(cases = [(1, 2), (1, 2, 3)], tags = slow)]
async fn long_row(_first: u8, _second: u8) -> Outcome { Ok(()) }

fn main() {}
