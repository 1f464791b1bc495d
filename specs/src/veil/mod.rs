//! The Veil suite.

mod memory;
