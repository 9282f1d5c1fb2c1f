//! The declarations that macros make. cbindgen cannot see them, so the crate lists them.

use ibmad::Field;
use ibmad::capi::mad::dumpers::DUMPERS;
use ibmad::capi::mad::field_table::enumerators;

use crate::Result;
use crate::prototype::Prototype;
use crate::translate::Translator;

/// `enum MAD_FIELDS`, with each field's place beside the last of its names.
pub(crate) fn fields() -> String {
    let mut code = String::from("enum MAD_FIELDS {\n");
    let mut enumerators = enumerators().peekable();
    while let Some((name, id)) = enumerators.next() {
        let is_last_name = enumerators.peek().is_none_or(|next| next.1 != id);
        let gap = if name.ends_with("_FIRST_F") { "\n" } else { "" };
        let enumerator = format!("{name} = {id},");
        code += &match Field::named(name).filter(|_| is_last_name) {
            Some(field) => format!(
                "{gap}    {enumerator:<47} /* {}: {} at {} */\n",
                field.label().unwrap_or_default(),
                field.bits(),
                field.first_bit(),
            ),
            None => format!("{gap}    {enumerator}\n"),
        };
    }
    code + "};\n"
}

/// The functions of type `ib_mad_dump_fn`.
pub(crate) fn dumpers(translator: &Translator) -> Result<Vec<Prototype>> {
    let prototype = |(name, doc): &(&str, &str)| {
        let code = format!("void {name}(char *buf, int bufsz, void *val, int valsz);");
        Prototype::parse(&code, translator.prose(doc))
    };
    DUMPERS.iter().map(prototype).collect()
}
