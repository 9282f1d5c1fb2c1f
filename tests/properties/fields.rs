//! The C accessors against a model that moves one bit at a time.

use std::ops::Range;

use ibmad::capi::mad::field_table::enumerators;
use ibmad::capi::mad::fields::*;

use crate::checks::Source;
use crate::for_seeds;

/// Each field's name, id and bits. They come from the table's text, not from what it compiles to.
fn table() -> Vec<(&'static str, u32, Range<usize>)> {
    let row = |line: &'static str| {
        let name = line.split([':', '|']).next()?.trim();
        let (_, id) = enumerators().find(|(known, _)| *known == name)?;
        let mut numbers =
            line.split([',', ';']).filter_map(|word| word.trim().parse::<usize>().ok());
        let (first, count) = (numbers.next()?, numbers.next()?);
        Some((name, id, first..first + count))
    };
    let rows: Vec<_> = include_str!("../../src/wire/table.rs").lines().filter_map(row).collect();
    assert_eq!(rows.len(), ibmad::Field::all().count());
    rows
}

fn bit(bytes: &[u8], at: usize) -> bool {
    bytes[at / 8] & 0x80 >> (at % 8) != 0
}

fn read(bytes: &[u8], bits: Range<usize>) -> u64 {
    bits.fold(0, |value, at| value << 1 | u64::from(bit(bytes, at)))
}

/// `bytes` with the last bits of the big-endian `value` in `bits`.
fn written(bytes: &[u8], bits: Range<usize>, value: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for (at, from) in bits.rev().zip((0..value.len() * 8).rev()) {
        let place = 0x80 >> (at % 8);
        bytes[at / 8] = bytes[at / 8] & !place | if bit(value, from) { place } else { 0 };
    }
    bytes
}

/// The same memory after `change`.
fn after(memory: &[u8], change: impl FnOnce(*mut u8)) -> Vec<u8> {
    let mut memory = memory.to_vec();
    change(memory.as_mut_ptr());
    memory
}

fn check(source: &mut Source<'_>, memory: &[u8], name: &str, id: u32, bits: Range<usize>) {
    let base = source.within(0..=7);
    let (width, bits) = (bits.len(), bits.start + 8 * base..bits.end + 8 * base);
    let (start, offset) = (memory.as_ptr().cast_mut(), base as i32);
    let (number, array) = (source.number(), source.bytes(width / 8));
    let (mut on_wire, mut in_c) = match width {
        ..=32 => ((number as u32).to_be_bytes().to_vec(), (number as u32).to_ne_bytes().to_vec()),
        64 => (number.to_be_bytes().to_vec(), number.to_ne_bytes().to_vec()),
        _ => (array.clone(), array),
    };
    let expected = written(memory, bits.clone(), &on_wire);
    let stored = read(&expected, bits.clone());

    // SAFETY: the memory holds a MAD at any of these bases, and each value has its field's size.
    // Nothing is written through `start`.
    unsafe {
        let encoded =
            after(memory, |m| mad_encode_field(m.add(base), id, in_c.as_mut_ptr().cast()));
        assert_eq!(encoded, expected, "encoding {name}");
        let decoded = after(memory, |value| {
            mad_decode_field(expected.as_ptr().add(base).cast_mut(), id, value.add(1).cast());
        });
        if width < 32 {
            in_c = (stored as u32).to_ne_bytes().to_vec();
        }
        let untouched = &memory[1 + in_c.len()..];
        assert_eq!(decoded, [&memory[..1], &in_c, untouched].concat(), "decoding {name}");

        if width <= 32 {
            let value = mad_get_field(start.cast(), offset, id);
            assert_eq!(u64::from(value), read(memory, bits.clone()), "{name}");
            let set = after(memory, |m| mad_set_field(m.cast(), offset, id, number as u32));
            assert_eq!(set, expected, "{name}");
        }
        if width <= 64 {
            assert_eq!(
                mad_get_field64(start.cast(), offset, id),
                read(memory, bits.clone()),
                "{name}"
            );
            let set = after(memory, |m| mad_set_field64(m.cast(), offset, id, number));
            assert_eq!(set, expected, "{name}");
        }
        if width >= 64 {
            let set =
                after(memory, |m| mad_set_array(m.cast(), offset, id, on_wire.as_mut_ptr().cast()));
            assert_eq!(set, expected, "{name}");
            mad_get_array(start.cast(), offset, id, on_wire.as_mut_ptr().cast());
            assert_eq!(on_wire, memory[bits.start / 8..bits.end / 8], "{name}");
        }
    }
}

#[test]
fn every_field_holds_its_value_in_its_own_bits() {
    let table = table();
    for_seeds(20, |source| {
        let memory = source.bytes(256 + 16);
        for (name, id, bits) in &table {
            check(source, &memory, name, *id, bits.clone());
        }
    });
}
