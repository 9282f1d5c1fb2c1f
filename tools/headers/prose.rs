//! Parses the Markdown of doc comments, and takes out what only rustdoc understands.

use std::collections::HashMap;

/// A piece of documentation. Text keeps its backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    Heading(String),
    Paragraph(String),
    Bullet(String),
    /// A table's row: the first cell, and the others joined.
    Row(String, String),
    Code(Vec<String>),
}

/// Parses a doc comment. A link to a Rust type becomes its entry in `c_names`.
pub(crate) fn parse(doc: &str, c_names: &HashMap<String, String>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line));
    let mut after_text = false;
    while let Some(source) = lines.next() {
        let line = unlink(source.trim(), c_names);
        let continues = std::mem::replace(&mut after_text, false);
        if line.is_empty() || line == "# Safety" {
            // What Rust calls safety is, in C, simply what the caller must pass.
        } else if line.starts_with("```") {
            let code = lines.by_ref().take_while(|line| line.trim() != "```");
            blocks.push(Block::Code(code.map(str::to_owned).collect()));
        } else if let Some(title) = line.strip_prefix("# ").or_else(|| line.strip_prefix("## ")) {
            blocks.push(Block::Heading(title.to_owned()));
        } else if line.starts_with("|-") {
            blocks.pop(); // The row above the rule only names the columns.
        } else if line.starts_with('|') {
            let mut cells = line.trim_matches('|').split('|').map(str::trim);
            let term = cells.next().unwrap_or_default().to_owned();
            let rest: Vec<_> = cells.filter(|cell| !cell.is_empty()).collect();
            blocks.push(Block::Row(term, rest.join("; ")));
        } else {
            after_text = true;
            match (line.strip_prefix("- "), blocks.last_mut()) {
                (Some(item), _) => blocks.push(Block::Bullet(item.to_owned())),
                (None, Some(Block::Paragraph(text) | Block::Bullet(text))) if continues => {
                    *text = format!("{text} {line}");
                }
                (None, _) => blocks.push(Block::Paragraph(line)),
            }
        }
    }
    blocks
}

/// Replaces each link to an item by the item's name in C.
fn unlink(line: &str, c_names: &HashMap<String, String>) -> String {
    let link =
        line.split_once("[`").and_then(|(before, rest)| Some((before, rest.split_once("`]")?)));
    let Some((before, (path, after))) = link else {
        return line.to_owned();
    };
    let target = after.strip_prefix('(').and_then(|target| target.split_once(')'));
    let after = target.map_or(after, |(_, after)| after);
    let name = path.rsplit("::").next().unwrap_or(path);
    let name = c_names.get(name).map_or(name, String::as_str);
    format!("{before}`{name}`{}", unlink(after, c_names))
}

/// Breaks text into lines of at most `width` columns, where its words allow.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= width => {
                *line = format!("{line} {word}");
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::Block::*;
    use super::*;

    fn blocks(doc: &str) -> Vec<Block> {
        parse(doc, &HashMap::from([("PortId".into(), "ib_portid_t".into())]))
    }

    #[test]
    fn lines_join_and_the_safety_heading_goes() {
        assert_eq!(
            blocks(" One\n two.\n\n # Safety\n Three.\n - Four\n   five.\n\n # Threads"),
            [
                Paragraph("One two.".into()),
                Paragraph("Three.".into()),
                Bullet("Four five.".into()),
                Heading("Threads".into()),
            ]
        );
    }

    #[test]
    fn links_become_c_names_and_indexes_stay() {
        assert_eq!(
            blocks("[`PortId`], [`super::f`], [`g`](super::g) (or not) and `p[1]`"),
            [Paragraph("`ib_portid_t`, `f`, `g` (or not) and `p[1]`".into())]
        );
    }

    #[test]
    fn tables_lose_their_head_and_code_keeps_its_layout() {
        assert_eq!(
            blocks(" | A | B |\n |---|---|\n | a | b |\n ```c\n if (x)\n     y();\n ```"),
            [Row("a".into(), "b".into()), Code(vec!["if (x)".into(), "    y();".into()])]
        );
    }

    #[test]
    fn wrapping_fills_lines_and_splits_no_word() {
        assert_eq!(wrap("aa bb c overlong d", 5), ["aa bb", "c", "overlong", "d"]);
    }
}
