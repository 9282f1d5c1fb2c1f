//! The rows of the table as C numbers them, markers included, and where each lies.

use super::place::Place;
use crate::wire::table::with_field_table;

macro_rules! define_fields {
    ($($attribute:ident { $(
        $name:ident $(| $alias:ident)?
        $(: $label:literal, $first:literal, $bits:literal, $format:ident)?;
    )* })*) => {
        /// A row of the table, under the name that every InfiniBand program knows it by.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum Row { $($($name,)*)* }

        const COUNT: usize = [$($(Row::$name,)*)*].len();

        /// Every field, by number.
        pub static FIELDS: [Row; COUNT] = [$($(Row::$name,)*)*];
        /// Every field's place, by number.
        pub static PLACES: [Place; COUNT] =
            [$($([$(Place::new($first, $bits),)? Place::MARKER][0],)*)*];
    };
}

with_field_table!(define_fields);

impl Row {
    #[inline(always)]
    #[allow(clippy::indexing_slicing)] // The table gives each field a place.
    pub fn place(self) -> &'static Place {
        &PLACES[self as usize]
    }

    /// The field's own bytes in `buffer`, which must hold them.
    #[inline(always)]
    pub fn bytes(self, buffer: &[u8]) -> &[u8] {
        debug_assert!(self.place().range().end <= buffer.len(), "{self:?} is cut off");
        buffer.get(self.place().range()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn bytes_mut(self, buffer: &mut [u8]) -> &mut [u8] {
        debug_assert!(self.place().range().end <= buffer.len(), "{self:?} is cut off");
        buffer.get_mut(self.place().range()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn get(self, buffer: &[u8]) -> u32 {
        self.place().get(self.bytes(buffer))
    }

    #[inline(always)]
    pub fn set(self, buffer: &mut [u8], value: u32) {
        self.place().set(self.bytes_mut(buffer), value);
    }

    #[inline(always)]
    pub fn get64(self, buffer: &[u8]) -> u64 {
        self.place().get64(self.bytes(buffer))
    }

    #[inline(always)]
    pub fn set64(self, buffer: &mut [u8], value: u64) {
        self.place().set64(self.bytes_mut(buffer), value);
    }
}

#[cfg(test)]
mod tests {
    use super::Row::*;

    /// Each byte holds its own offset, so a value shows where it was read.
    fn numbered_bytes() -> [u8; 256] {
        std::array::from_fn(|offset| offset as u8)
    }

    #[test]
    fn fields_of_each_width_read_golden_values() {
        let bytes = numbered_bytes();
        assert_eq!(IB_PC_ERR_LOCALINTEG_F.get(&bytes), 0x1);
        assert_eq!(IB_PC_ERR_EXCESS_OVR_F.get(&bytes), 0x3);
        assert_eq!(IB_CPI_REDIRECT_FL_F.get(&bytes), 0x9_1a1b);
        assert_eq!(IB_CPI_CAPMASK2_F.get(&bytes), 0x0405_0607 >> 5);
        assert_eq!(IB_PC_XMT_BYTES_F.get(&bytes), 0x1819_1a1b);
        assert_eq!(IB_NODE_GUID_F.get64(&bytes), 0x0c0d_0e0f_1011_1213);
        assert_eq!(IB_SA_PR_DGID_F.bytes(&bytes), &bytes[8..24]);
    }

    #[test]
    fn an_oversized_value_spares_its_neighbours() {
        let mut bytes = [0; 28];
        IB_CPI_REDIRECT_FL_F.set(&mut bytes, u32::MAX);
        assert_eq!(bytes[24..], [0, 0x0f, 0xff, 0xff]);
    }
}
