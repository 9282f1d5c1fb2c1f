//! The programs of `examples/manual`. Each goes on the page of the function that it is named after.

use std::fs;
use std::path::Path;

use super::page::{CODE_WIDTH, paragraphs};
use crate::{CRATE_ROOT, Result, comment, read, roff};

const FOLDER: &str = "examples/manual";

pub(crate) struct Example {
    pub(crate) function: String,
    /// The comment that opens the file.
    introduction: String,
    code: String,
}

/// By name.
pub(crate) fn all() -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    for entry in fs::read_dir(Path::new(CRATE_ROOT).join(FOLDER))? {
        let name = entry?.file_name();
        if let Some(function) = name.to_string_lossy().strip_suffix(".c") {
            let path = format!("{FOLDER}/{function}.c");
            let example = Example::parse(function, &read(&path)?);
            examples.push(example.map_err(|fault| format!("{path}: {fault}"))?);
        }
    }
    examples.sort_by(|a, b| a.function.cmp(&b.function));
    Ok(examples)
}

impl Example {
    fn parse(function: &str, source: &str) -> Result<Self> {
        let (introduction, code) =
            comment::split_off(source).ok_or("it must open with a comment")?;
        let code = code.replace('\t', "    ");
        if let Some(line) = code.lines().find(|line| line.len() > CODE_WIDTH) {
            return Err(format!("this line is too wide for a manual page: {}", line.trim()).into());
        }
        Ok(Self { function: function.into(), introduction: introduction.join(" "), code })
    }

    pub(super) fn render(&self) -> String {
        format!("{}.PP\n{}", paragraphs(&[&self.introduction]), roff::code(&self.code))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comment_becomes_text_and_wide_code_is_refused() {
        let example = Example::parse("f", "/* Does it. */\n\tf();\n").unwrap();
        assert_eq!(example.render(), "Does it.\n.PP\n.EX\n    f();\n.EE\n");
        assert!(Example::parse("f", &format!("/* A. */\n{}", "f();".repeat(18))).is_err());
        assert!(Example::parse("f", "f();").is_err());
    }
}
