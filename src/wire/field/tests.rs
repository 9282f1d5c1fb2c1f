use super::*;

/// Each byte holds its own offset, so a value shows where it was read.
fn numbered_bytes() -> [u8; 256] {
    std::array::from_fn(|offset| offset as u8)
}

fn bit(bytes: &[u8], at: usize) -> bool {
    bytes[at / 8] & 0x80 >> (at % 8) != 0
}

#[test]
fn any_number_is_read_and_written_as_a_bit_by_bit_model_does() {
    let before: [u8; 11] = std::array::from_fn(|offset| (offset as u8 + 3).wrapping_mul(157));
    for (first, bits) in (0..24).flat_map(|first| (0..=64).map(move |bits| (first, bits))) {
        let (field, own) = (Field::new(first, bits), first..first + bits);
        let value = own.clone().fold(0, |value, at| value << 1 | u64::from(bit(&before, at)));
        assert_eq!(field.get(&before), Some(value), "{field:?}");
        let mut after = before;
        field.set(&mut after, !value & field.highest().unwrap()).unwrap();
        let changed = (0..88).filter(|&at| bit(&before, at) != bit(&after, at));
        assert!(changed.eq(own), "{field:?}");
    }
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() {
    let mut bytes = [0x5a; 16];
    let outside = [(121, 8), (usize::MAX, 8), (0, usize::MAX), (usize::MAX, usize::MAX)];
    for field in outside.map(|(first, bits)| Field::new(first, bits)) {
        assert_eq!((field.get(&bytes), field.get_bytes(&bytes)), (None, None));
        assert_eq!(field.after(usize::MAX).set(&mut bytes, 0), Err(FieldError::Outside));
        assert_eq!(field.set_bytes(&mut bytes, &[]), Err(FieldError::Outside));
    }
    assert_eq!(Field::new(0, 65).get(&bytes), None);
    assert_eq!(Field::new(0, 65).set(&mut bytes, 0), Err(FieldError::WrongKind));
    assert_eq!(Field::new(4, 8).set_bytes(&mut bytes, &[0]), Err(FieldError::WrongKind));
    assert_eq!(Field::new(4, 4).set(&mut bytes, 16), Err(FieldError::TooLarge));
    assert_eq!(Field::new(8, 8).set_bytes(&mut bytes, &[0, 0]), Err(FieldError::TooLarge));
    assert_eq!(bytes, [0x5a; 16]);
}

#[test]
fn a_wide_field_is_bytes() {
    let mut bytes = numbered_bytes();
    assert_eq!(IB_SA_PR_DGID_F.get_bytes(&bytes), Some(&numbered_bytes()[8..24]));
    Field::new(8, 24).set_bytes(&mut bytes, b"ab").unwrap();
    assert_eq!(bytes[..5], *b"\0ab\0\x04");
}

#[test]
fn the_fields_that_rdma_core_misplaces_read_their_own_bytes() {
    let golden = [
        (IB_PC_QP1_DROP_F, 0x1415),
        (IB_PC_VL15_DROPPED_F, 0x1617),
        (IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F, 0x0e0f),
        (IB_PORT_EXT_HDR_FEC_MODE_ENABLED_F, 0x1011),
        (IB_PORT_EXT_NDR_FEC_MODE_SUPPORTED_F, 0x1213),
        (IB_PORT_EXT_NDR_FEC_MODE_ENABLED_F, 0x1415),
    ];
    for (field, value) in golden {
        assert_eq!(field.get(&numbered_bytes()), Some(value), "{field:?}");
    }
}

#[test]
fn every_field_is_found_by_its_name_and_its_label() {
    assert!(Field::all().count() > 600);
    for field in Field::all() {
        assert_eq!(Field::named(field.name().unwrap()), Some(field));
        // GUIDInfo has two names for its first GUID.
        let found = Field::labelled(field.attribute().unwrap(), field.label().unwrap()).unwrap();
        assert_eq!((found.first_bit(), found.bits()), (field.first_bit(), field.bits()));
    }
}

#[test]
fn a_name_is_found_as_people_type_it() {
    assert_eq!(Field::named(" ib_port_first_f\r\n"), Some(IB_PORT_MKEY_F));
    assert_eq!(Field::labelled("portcounters ", " QP1dropped"), Some(IB_PC_QP1_DROP_F));
    assert_eq!((Field::named("IB_PORT_LAST_F"), Field::labelled("PortInfo", "")), (None, None));
}
