//! What travels on the fabric: fields, attributes, packets and addresses.

pub mod class;
pub mod field;
pub mod text;
