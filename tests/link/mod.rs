//! `spvweld link`.

mod assembly;
mod cases;
mod compiled;
mod properties;
