//! Writes documentation as a C comment.

use crate::prose::{Block, wrap};

/// Columns in a header's line.
pub(crate) const WIDTH: usize = 100;

/// The comment with its line end, or nothing for no blocks.
pub(crate) fn render(blocks: &[Block], indent: &str) -> String {
    let width = WIDTH - indent.len() - " * ".len();
    let mut lines = Vec::new();
    let mut previous = None;
    for block in blocks {
        let in_list = matches!(
            (previous.replace(block), block),
            (Some(Block::Bullet(_)), Block::Bullet(_)) | (Some(Block::Row(..)), Block::Row(..))
        );
        if !lines.is_empty() && !in_list {
            lines.push(String::new());
        }
        match block {
            Block::Heading(title) => lines.push(title.to_uppercase()),
            Block::Paragraph(text) => lines.extend(wrap(text, width)),
            Block::Bullet(text) => lines.extend(bullet(text, width)),
            Block::Row(term, text) => lines.extend(bullet(&format!("{term}: {text}"), width)),
            Block::Code(code) => lines.extend(code.iter().map(|line| format!("    {line}"))),
        }
    }
    // Comments do not nest.
    let lines: Vec<_> =
        lines.iter().map(|line| line.replace("*/", "* /").replace("/*", "/ *")).collect();
    match lines.as_slice() {
        [] => String::new(),
        [line] if line.len() + " */".len() <= width => format!("{indent}/* {line} */\n"),
        _ => {
            let starred = |line: &String| format!("{indent} * {line}").trim_end().to_owned();
            let body: Vec<_> = lines.iter().map(starred).collect();
            format!("{indent}/*\n{}\n{indent} */\n", body.join("\n"))
        }
    }
}

fn bullet(text: &str, width: usize) -> impl Iterator<Item = String> {
    let marks = std::iter::once('-').chain(std::iter::repeat(' '));
    marks.zip(wrap(text, width - 2)).map(|(mark, line)| format!("{mark} {line}"))
}

#[cfg(test)]
mod tests {
    use super::Block::*;
    use super::*;

    #[test]
    fn a_short_comment_takes_one_line() {
        assert_eq!(render(&[Paragraph("Short.".into())], "  "), "  /* Short. */\n");
        assert_eq!(render(&[], ""), "");
    }

    #[test]
    fn blocks_are_set_apart_but_bullets_are_not() {
        let blocks = [Paragraph("A".into()), Bullet("b".into()), Bullet("c".into())];
        assert_eq!(render(&blocks, ""), "/*\n * A\n *\n * - b\n * - c\n */\n");
    }

    #[test]
    fn text_cannot_end_the_comment() {
        assert_eq!(render(&[Paragraph("a/*/b".into())], ""), "/* a/ * /b */\n");
    }
}
