//! `spvweld link`.

mod assembly;
mod cases;
mod compiled;
mod order;
mod properties;
mod shipping;
mod targets;
mod validity;
