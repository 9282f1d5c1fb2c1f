//! Finds the functions and structures that a template defines by hand, for the manual.

use crate::prose::Block;
use crate::prototype::Prototype;
use crate::reference::Definition;
use crate::{Result, comment};

/// Each piece of code that directly follows a comment.
fn commented(template: &str) -> impl Iterator<Item = (Vec<Block>, &str)> {
    let pieces = template.split("\n\n").filter_map(comment::split_off);
    pieces.map(|(paragraphs, code)| (paragraphs.into_iter().map(Block::Paragraph).collect(), code))
}

/// The `static inline` functions.
pub(crate) fn functions(template: &str) -> Result<Vec<Prototype>> {
    let functions = commented(template).filter_map(|(doc, code)| {
        let (signature, _body) = code.strip_prefix("static inline ")?.split_once("\n{")?;
        let signature = signature.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(Prototype::parse(&format!("{signature};"), doc))
    });
    functions.collect()
}

/// The structures and unions.
pub(crate) fn structures(template: &str) -> impl Iterator<Item = Definition> {
    let is_structure = |code: &str| {
        let first = code.lines().next().unwrap_or_default().trim_start_matches("typedef ");
        first.ends_with('{') && (first.starts_with("struct ") || first.starts_with("union "))
    };
    let structures = commented(template).filter(move |(_, code)| is_structure(code));
    structures.map(|(doc, code)| Definition { doc, code: code.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comment_and_signature_may_span_lines() {
        let template = "/* A macro. */\n#define A 1\n\n\
            /*\n * Adds\n * up.\n */\nstatic inline int add(int a,\n    int b)\n{\n    int c;\n\n}\n";
        let functions = functions(template).unwrap();
        assert_eq!(functions.len(), 1);
        assert_eq!(functions[0].declare(), "/* Adds up. */\nint add(int a, int b);\n");
    }

    #[test]
    fn a_structure_needs_its_members() {
        let template =
            "/* Opaque. */\nstruct a;\n\n/* B. */\ntypedef struct b {\n    int c;\n} b_t;";
        let found: Vec<_> = structures(template).map(|it| it.code).collect();
        assert_eq!(found, ["typedef struct b {\n    int c;\n} b_t;"]);
    }
}
