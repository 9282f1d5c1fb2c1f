//! The fields as C numbers them.

use std::sync::LazyLock;

use ibmad::Field;
use ibmad::capi::mad::field_table::enumerators;

/// Each field with its value in `enum MAD_FIELDS`.
pub static FIELDS: LazyLock<Vec<(u32, Field)>> = LazyLock::new(|| {
    let id_of = |field: Field| enumerators().find(|&(name, _)| Some(name) == field.name());
    Field::all().map(|field| (id_of(field).unwrap().1, field)).collect()
});
