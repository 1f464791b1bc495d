//! The rules that the configuration's reader keeps on any input.

use std::path::Path;

use super::Config;

/// Every problem has the file and a line of it.
pub(crate) fn fuzz(text: &str) {
    let problems = match Config::parse(Path::new("v.toml"), text.to_owned()) {
        Ok(config) => {
            let tables = [&config.model, &config.judge].into_iter().flatten();
            tables.filter_map(|table| config.endpoint("model", table, None).err()).collect()
        }
        Err(problem) => vec![problem],
    };
    for problem in problems {
        let line = problem.strip_prefix("v.toml:").and_then(|rest| rest.split(':').next()?.parse::<usize>().ok());
        assert!(line.is_some_and(|line| (1..=text.lines().count() + 1).contains(&line)), "{problem}");
    }
}
