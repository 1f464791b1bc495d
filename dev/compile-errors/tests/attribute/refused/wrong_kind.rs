use veil_spec::prelude::*;

fn main() {
    let _ = get("/status").streamed();
}
