//! Management methods.

/// Asks for an attribute.
pub const GET: u8 = 0x01;
/// Changes an attribute, and asks for its new value.
pub const SET: u8 = 0x02;
/// A message that needs no response.
pub const SEND: u8 = 0x03;
/// An agent tells its manager of an event.
pub const TRAP: u8 = 0x05;
/// A manager tells a subscriber of an event.
pub const REPORT: u8 = 0x06;
/// A manager tells an agent to stop repeating a trap.
pub const TRAP_REPRESS: u8 = 0x07;
/// Asks the subnet administrator for all records that match.
pub const GET_TABLE: u8 = 0x12;
/// Asks the subnet administrator to remove a record.
pub const DELETE: u8 = 0x15;
/// The bit that turns a method into its response.
pub const RESPONSE: u8 = 0x80;

/// The method that answers `request`.
pub fn response_to(request: u8) -> u8 {
    match request {
        SEND => SEND,
        SET => GET | RESPONSE,
        _ => request | RESPONSE,
    }
}
