//! `spvweld link`.

mod assembly;
mod cases;
mod compiled;
mod order;
mod properties;
mod targets;
mod validity;
