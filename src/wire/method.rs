//! Management methods.

pub const GET: u8 = 0x01;
pub const SET: u8 = 0x02;
pub const SEND: u8 = 0x03;
pub const TRAP: u8 = 0x05;
pub const TRAP_REPRESS: u8 = 0x07;
pub const GET_TABLE: u8 = 0x12;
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
