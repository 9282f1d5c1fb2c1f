//! Runs cbindgen on one Rust file at a time, and splits its output into declarations.

use std::path::Path;

use cbindgen::{Builder, Config, ItemType};

use crate::prose::{self, Block};
use crate::prototype::Prototype;
use crate::reference::{Definition, Introduction};
use crate::{CRATE_ROOT, Result, comment, read, spelling};

/// Turns Rust into C with the settings of `cbindgen.toml`.
pub(crate) struct Translator {
    config: Config,
}

impl Translator {
    pub(crate) fn new() -> Result<Self> {
        let config = Config::from_file(Path::new(CRATE_ROOT).join("cbindgen.toml"))?;
        Ok(Self { config })
    }

    /// Parses a doc comment, with C's names in its links.
    pub(crate) fn prose(&self, doc: &str) -> Vec<Block> {
        prose::parse(doc, &self.config.export.rename)
    }

    /// The `//!` comment of a file, whose first paragraph is its title.
    pub(crate) fn introduction(&self, source: &str) -> Result<Introduction> {
        let rust = read(source)?;
        let lines: Vec<_> = rust.lines().filter_map(|line| line.strip_prefix("//!")).collect();
        let mut blocks = self.prose(&lines.join("\n")).into_iter();
        let Some(Block::Paragraph(title)) = blocks.next() else {
            return Err(format!("{source} does not begin with a title").into());
        };
        Ok(Introduction {
            page: page_name(source),
            title: title.trim_end_matches('.').to_owned(),
            text: blocks.collect(),
        })
    }

    /// The public constants and types of a file.
    pub(crate) fn definitions(&self, source: &str) -> Result<Vec<Definition>> {
        let rust = read(source)?;
        let mut config = self.config.clone();
        // cbindgen leaves out the types that no function uses, unless they are named.
        for name in type_names(&rust) {
            let spelled = config.export.rename.get(name);
            spelled.ok_or_else(|| format!("cbindgen.toml gives {name} no C name"))?;
            config.export.include.push(name.to_owned());
        }
        let kinds = [ItemType::Constants, ItemType::Enums, ItemType::Structs, ItemType::Typedefs];
        config.export.item_types = kinds.to_vec();
        let output = run(config, source)?;
        let define = |(doc, code): (String, String)| Definition {
            doc: self.prose(&doc),
            code: self.convert_member_comments(&spelling::restore(&code, &rust)),
        };
        Ok(split(&output).map(define).collect())
    }

    /// The exported functions of a file.
    pub(crate) fn functions(&self, source: &str) -> Result<Vec<Prototype>> {
        let mut config = self.config.clone();
        config.export.item_types = vec![ItemType::Functions];
        split(&run(config, source)?)
            .map(|(doc, code)| Prototype::parse(&code, self.prose(&doc)))
            .collect()
    }

    fn convert_member_comments(&self, code: &str) -> String {
        let (mut converted, mut doc) = (Vec::new(), Vec::new());
        for line in code.lines() {
            if let Some(text) = line.trim_start().strip_prefix("//") {
                doc.push(text);
            } else {
                converted.push(comment::render(&self.prose(&doc.join("\n")), "    ") + line);
                doc.clear();
            }
        }
        converted.join("\n")
    }
}

/// `libibmad-smp` for `src/capi/mad/smp.rs`. The hyphen keeps it apart from any function's name.
fn page_name(source: &str) -> String {
    let path =
        source.trim_start_matches("src/capi/").trim_end_matches("/mod.rs").trim_end_matches(".rs");
    format!("libib{}", path.replace(['/', '_'], "-"))
}

fn run(config: Config, source: &str) -> Result<String> {
    let builder = Builder::new().with_config(config);
    let bindings = builder.with_src(Path::new(CRATE_ROOT).join(source)).generate()?;
    let mut output = Vec::new();
    bindings.write(&mut output);
    Ok(String::from_utf8(output)?)
}

/// The doc comment and the code of each declaration in cbindgen's output.
fn split(output: &str) -> impl Iterator<Item = (String, String)> {
    let declarations = output.split("\n\n").filter(|text| !text.trim().is_empty());
    declarations.map(|text| {
        let lines = text.trim().lines();
        let doc: Vec<_> = lines.clone().map_while(|line| line.strip_prefix("//")).collect();
        let code: Vec<_> = lines.skip(doc.len()).collect();
        (doc.join("\n"), code.join("\n"))
    })
}

fn type_names(rust: &str) -> impl Iterator<Item = &str> {
    rust.lines().filter_map(|line| {
        let mut words = line.strip_prefix("pub ")?.split([' ', '(', ';']);
        let keyword = words.next()?;
        words.next().filter(|_| matches!(keyword, "struct" | "enum" | "type"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_members_comment_stays_with_the_code() {
        let output =
            "// A.\n//\n// B.\ntypedef struct {\n    // C.\n    int c;\n} t;\n\nint f(void);\n";
        let parts: Vec<_> = split(output).collect();
        let code = "typedef struct {\n    // C.\n    int c;\n} t;";
        assert_eq!(
            parts,
            [(" A.\n\n B.".into(), code.into()), (String::new(), "int f(void);".into())]
        );
    }

    #[test]
    fn pages_are_named_after_their_files() {
        assert_eq!(page_name("src/capi/mad/sa_table.rs"), "libibmad-sa-table");
        assert_eq!(page_name("src/capi/umad/mod.rs"), "libibumad");
    }

    #[test]
    fn only_public_types_are_named() {
        let rust =
            "pub struct A {\n    pub b: u8,\n}\nstruct C;\npub type D = u8;\npub const E: u8 = 1;";
        assert_eq!(type_names(rust).collect::<Vec<_>>(), ["A", "D"]);
    }
}
