//! Finds the inline functions in a template, so that the manual covers them too.

use crate::Result;
use crate::prose::Block;
use crate::prototype::Prototype;

/// Each `static inline` function that directly follows a comment.
pub(crate) fn documented(template: &str) -> Result<Vec<Prototype>> {
    let functions = template.split("\n\n").filter_map(|paragraph| {
        let (comment, code) = paragraph.strip_prefix("/*")?.split_once("*/\nstatic inline ")?;
        let (signature, _body) = code.split_once("\n{")?;
        let doc = Block::Paragraph(one_line(&comment.replace("\n *", "\n")));
        Some(Prototype::parse(&format!("{};", one_line(signature)), vec![doc]))
    });
    functions.collect()
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comment_and_signature_may_span_lines() {
        let template = "/* A macro. */\n#define A 1\n\n\
            /*\n * Adds\n * up.\n */\nstatic inline int add(int a,\n    int b)\n{\n    int c;\n\n}\n";
        let functions = documented(template).unwrap();
        assert_eq!(functions.len(), 1);
        assert_eq!(functions[0].declare(), "/* Adds up. */\nint add(int a, int b);\n");
    }
}
