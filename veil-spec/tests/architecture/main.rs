//! The rules of docs/architecture.md, held against the source.

mod imports;
mod layers;
mod outsider;
