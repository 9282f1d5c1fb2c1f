//! The page that lists the fields by attribute, from the crate's table.

use ibmad::Field;

use super::page::{CODE_WIDTH, Page, include, paragraphs, start, subheading};
use crate::roff::{self, escape};

pub(super) const NAME: &str = "libibmad-field-list";
const TITLE: &str = "The values of `enum MAD_FIELDS`, by attribute";

const DESCRIPTION: [&str; 3] = [
    "Each name below stands for one field of an attribute or a header. Pass it to \
     `mad_get_field` or `mad_set_field` if the field has up to 32 bits, to `mad_get_field64` or \
     `mad_set_field64` if it has 64, and to `mad_get_array` or `mad_set_array` if it is an array. \
     `mad_decode_field` takes a field of any size, and `mad_dump_field` prints one.",
    "A row gives the field's first bit, its number of bits, its name, and the label that \
     `mad_field_name` returns and dumps print. Bit 0 is the top bit of the first byte, as in the \
     InfiniBand specification.",
    "The fields under MAD count from the start of the packet. The others count from the start of \
     their attribute, record or table entry, as calls such as `smp_query_via` return it.",
];

/// In the order in which the attributes first appear, and each one's fields by position.
fn by_attribute() -> Vec<(&'static str, Vec<Field>)> {
    let mut attributes = Vec::new();
    for name in Field::all().filter_map(Field::attribute) {
        if attributes.iter().all(|&(known, _)| known != name) {
            let mut fields: Vec<_> = Field::of(name).collect();
            fields.sort_by_key(|field| field.first_bit());
            attributes.push((name, fields));
        }
    }
    attributes
}

/// The label takes a line of its own where the name leaves no room for it.
fn row(field: Field) -> String {
    const NAME_WIDTH: usize = 34;
    let [name, label] = [field.name(), field.label()].map(Option::unwrap_or_default);
    let row = format!("{:>4} {:>4}  {name:NAME_WIDTH$} {label}", field.first_bit(), field.bits());
    if row.len() <= CODE_WIDTH {
        return row;
    }
    format!("{}\n{label:>width$}", row.trim_end_matches(label).trim_end(), width = CODE_WIDTH)
}

pub(super) fn page() -> Page {
    let mut text = start(NAME, 3, &escape(NAME), TITLE) + &include("mad.h");
    text += &format!(".SH DESCRIPTION\n{}", paragraphs(&DESCRIPTION));
    for (attribute, fields) in by_attribute() {
        let rows: Vec<_> = fields.into_iter().map(row).collect();
        text += &(subheading(attribute) + &roff::code(&rows.join("\n")));
    }
    Page { name: NAME.into(), title: TITLE.into(), entries: Vec::new(), text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_that_was_added_late_joins_its_attribute() {
        let attributes = by_attribute();
        let counters: Vec<_> =
            attributes.iter().filter(|(name, _)| *name == "PortCounters").collect();
        let [(_, fields)] = counters[..] else { panic!("PortCounters is not listed once") };
        let position = |field| fields.iter().position(|&it| it == field).unwrap();
        assert!(
            position(ibmad::field::IB_PC_QP1_DROP_F) < position(ibmad::field::IB_PC_VL15_DROPPED_F)
        );
    }
}
