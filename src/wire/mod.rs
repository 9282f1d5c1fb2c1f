//! What travels on the fabric: fields, attributes, packets and addresses.

pub mod address_text;
pub mod attribute;
pub mod class;
pub mod destination;
pub mod field;
pub mod id;
pub mod method;
pub mod names;
pub mod packet;
pub mod place;
pub mod states;
pub mod status;
pub mod table;
pub mod text;
pub mod umad;

pub use address_text::ParseAddressError;
pub use destination::{Destination, Route};
pub use field::Field;
pub use id::{Gid, Guid};
pub use packet::Mad;
pub use states::{NodeType, PhysicalState, PortState};
pub use status::Status;
