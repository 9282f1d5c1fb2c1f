//! The constants and layouts of the C interface, from which the headers are generated.

// The names are C's. An enumerator or a member named after the specification needs no comment.
#![allow(non_camel_case_types, missing_docs)]

pub mod mad_constants;
pub mod mad_ext;
pub mod mad_structs;
pub mod umad_cm;
pub mod umad_constants;
pub mod umad_sa;
pub mod umad_sa_mcm;
pub mod umad_sm;
pub mod umad_structs;
pub mod umad_types;

pub use mad_constants::*;
pub use mad_ext::*;
pub use mad_structs::*;
pub use umad_constants::*;
pub use umad_structs::*;
