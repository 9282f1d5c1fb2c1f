//! Checks that the headers and the manual describe exactly the functions that are exported.

use std::collections::BTreeSet;

use crate::manual::examples::Example;
use crate::prototype::Prototype;
use crate::reference::Reference;
use crate::{Result, read};

const VERSION_SCRIPTS: [&str; 4] = [
    "src/capi/umad/exports.map",
    "src/capi/mad/exports.map",
    "src/capi/netdisc/exports.map",
    "src/capi/common/exports.map",
];

/// Declared by hand in `mad.h`.
const VARIABLE: &str = "ibdebug";

/// Fails with a list of all that is amiss.
pub(crate) fn check(reference: &Reference, examples: &[Example]) -> Result<()> {
    let scripts = VERSION_SCRIPTS.map(read).into_iter().collect::<Result<String>>()?;
    let functions = reference.topics.iter().flat_map(|topic| &topic.functions);
    let exported = exported(&scripts);
    let mut faults = faults(exported.clone(), functions);
    let topics = reference.topics.iter().chain(&reference.inlines);
    faults.extend(topics.flat_map(|topic| &topic.functions).filter_map(unexplained_result));
    for Example { function, .. } in examples {
        if !exported.contains(function.as_str()) {
            faults.push(format!("{function} has an example, but is not exported"));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn unexplained_result(function: &Prototype) -> Option<String> {
    (function.has_result() && function.parts().returns.is_empty())
        .then(|| format!("{} has no paragraph that starts with \"Returns\"", function.name))
}

/// The functions in version scripts that have one symbol to a line.
fn exported(scripts: &str) -> BTreeSet<&str> {
    let is_name = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let statements = scripts.lines().filter_map(|line| line.trim().strip_suffix(';'));
    statements.filter(|text| is_name(text) && *text != VARIABLE).collect()
}

fn faults<'a>(
    mut undeclared: BTreeSet<&str>,
    functions: impl Iterator<Item = &'a Prototype>,
) -> Vec<String> {
    let mut faults = Vec::new();
    for Prototype { name, doc, .. } in functions {
        if !undeclared.remove(name.as_str()) {
            faults.push(format!("{name} is declared twice, or is in no version script"));
        }
        if doc.is_empty() {
            faults.push(format!("{name} has no doc comment"));
        }
    }
    let unlisted = |name: &&str| format!("{name} is exported, but no template has a @topic for it");
    faults.extend(undeclared.iter().map(unlisted));
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_result_needs_its_paragraph() {
        let is_faulty = |code, text: &str| {
            let doc = vec![crate::prose::Block::Paragraph(text.into())];
            unexplained_result(&Prototype::parse(code, doc).unwrap()).is_some()
        };
        assert!(is_faulty("void *f(void);", "Acts. Returns it."));
        assert!(!is_faulty("void *f(void);", "Returns it."));
        assert!(!is_faulty("void f(void);", "Acts."));
    }

    #[test]
    fn each_kind_of_gap_is_reported() {
        let script = "A_1.0 {\n global:\n  bare;\n  hidden;\n  ibdebug;\n local: *;\n} A_0.9;\n};";
        let doc = vec![crate::prose::Block::Paragraph("Documented.".into())];
        let functions = [
            Prototype::parse("int bare(void);", vec![]).unwrap(),
            Prototype::parse("int extra(void);", doc).unwrap(),
        ];
        assert_eq!(
            faults(exported(script), functions.iter()),
            [
                "bare has no doc comment",
                "extra is declared twice, or is in no version script",
                "hidden is exported, but no template has a @topic for it",
            ]
        );
    }
}
