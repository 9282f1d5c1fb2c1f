//! Gives cbindgen's constants and types the spelling that C programs know.

/// The typedefs whose structure has a tag as well, and that tag.
const TAGS: [(&str, &str); 9] = [
    ("ib_bm_call_t", "ib_bm_call"),
    ("ib_portid_t", "portid"),
    ("ib_sa_call_t", "ib_sa_call"),
    ("ib_vendor_call_t", "ib_vendor_call"),
    ("ibmad_ports_item_t", "ibmad_ports_item"),
    ("ibnd_config_t", "ibnd_config"),
    ("ibnd_fabric_t", "ibnd_fabric"),
    ("umad_ca_t", "umad_ca"),
    ("umad_port_t", "umad_port"),
];

/// An enumerator, and another of the same value, which a Rust enum cannot have.
const TWINS: [(&str, &str); 5] = [
    ("NODE_RNIC", "IB_NODE_MAX"),
    ("UMAD_CLASS_APPLICATION_START", "UMAD_CLASS_DEVICE_ADM"),
    ("UMAD_LEN_SMP_DATA", "UMAD_SMP_MAX_HOPS"),
    ("UMAD_SA_SELECTOR_LARGEST_AVAIL", "UMAD_SA_SELECTOR_SMALLEST_AVAIL"),
    ("UMAD_STATUS_INVALID_ATTR_VALUE", "UMAD_STATUS_INVALID_FIELD_MASK"),
];

/// Respells one definition that cbindgen made from the source text `rust`.
pub(crate) fn restore(code: &str, rust: &str) -> String {
    let lines: Vec<_> = restore_tag(code).lines().map(|line| restore_value(line, rust)).collect();
    lines.join("\n")
}

/// cbindgen writes `typedef struct {...} NAME;`, even where `NAME` is `struct umad_hdr`.
fn restore_tag(code: &str) -> String {
    let parts = code.split_once('{').and_then(|(_, rest)| rest.rsplit_once("} "));
    let Some((body, name)) = parts else {
        return code.to_owned();
    };
    let name = name.trim_end_matches(';');
    if matches!(name.split(' ').next(), Some("struct" | "enum")) {
        format!("{name} {{{body}}};")
    } else if let Some(tag) = look_up(&TAGS, name) {
        format!("typedef struct {tag} {{{body}}} {name};")
    } else {
        code.to_owned()
    }
}

fn restore_value(line: &str, rust: &str) -> String {
    let mut words = line.split_whitespace();
    match (words.next(), words.next()) {
        (Some("#define"), Some(name)) => hexadecimal(name, rust)
            .map_or_else(|| line.to_owned(), |value| format!("#define {name} {value}")),
        (Some(word), Some("=") | None) => {
            let name = word.trim_end_matches(',');
            let line = hexadecimal(name, rust)
                .map_or_else(|| line.to_owned(), |value| format!("    {name} = {value},"));
            match look_up(&TWINS, name) {
                Some(twin) => format!("{line}\n    {twin} = {name},"),
                None => line,
            }
        }
        _ => line.to_owned(),
    }
}

/// The value of `name`, if Rust has it in hexadecimal. cbindgen's decimal is harder to read, and
/// of another type: 0x80010000 is an `unsigned`, but 2147549184 a `long`.
fn hexadecimal(name: &str, rust: &str) -> Option<String> {
    rust.lines().find_map(|line| {
        let (left, right) = line.trim().trim_start_matches("pub const ").split_once(" = 0x")?;
        let (defined, kind) = left.split_once(": ").unwrap_or((left, ""));
        let digits = right.trim_end_matches([',', ';']).replace('_', "");
        let is_literal = digits.chars().all(|digit| digit.is_ascii_hexdigit());
        let suffix = if kind == "u64" { "ULL" } else { "" };
        (defined == name && is_literal).then(|| format!("0x{digits}{suffix}"))
    })
}

fn look_up(table: &[(&str, &'static str)], key: &str) -> Option<&'static str> {
    table.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_restored_and_none_is_invented() {
        for (from, to) in [
            ("typedef struct {\n} struct umad_hdr;", "struct umad_hdr {\n};"),
            ("typedef enum {\n} enum;", "enum {\n};"),
            ("typedef struct {\n} ib_portid_t;", "typedef struct portid {\n} ib_portid_t;"),
            ("typedef struct {\n} ib_rpc_t;", "typedef struct {\n} ib_rpc_t;"),
        ] {
            assert_eq!(restore(from, ""), to);
        }
    }

    #[test]
    fn hexadecimal_stays_hexadecimal() {
        let rust = "pub const KEY: u32 = 0x8001_0000;\npub const WIDE: u64 = 0xfe;\n\
                    pub const SUM: u8 = 0x10 + 1;\n    GET = 0x01,";
        assert_eq!(restore("#define KEY 2147549184", rust), "#define KEY 0x80010000");
        assert_eq!(restore("#define WIDE 254", rust), "#define WIDE 0xfeULL");
        assert_eq!(restore("#define SUM (16 + 1)", rust), "#define SUM (16 + 1)");
        assert_eq!(restore("    GET = 1,", rust), "    GET = 0x01,");
    }

    #[test]
    fn a_twin_joins_the_same_enum() {
        let expected = "    NODE_RNIC,\n    IB_NODE_MAX = NODE_RNIC,";
        assert_eq!(restore("    NODE_RNIC,", ""), expected);
    }
}
