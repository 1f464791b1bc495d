//! Lists the files in `presets`, so that adding one takes no Rust.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=presets");
    let mut paths = fs::read_dir("presets")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let mut rows = String::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        writeln!(rows, "({name:?}, {:?}),", fs::read_to_string(&path)?)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("presets.rs"), format!("&[{rows}]"))?)
}
