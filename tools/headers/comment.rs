//! Writes documentation as a C comment, and reads it back.

use crate::prose::{Block, wrap};

/// Columns in a header's line.
pub(crate) const WIDTH: usize = 100;

/// The comment with its line end, or nothing for no blocks.
pub(crate) fn render(blocks: &[Block], indent: &str) -> String {
    render_within(blocks, indent, WIDTH)
}

fn render_within(blocks: &[Block], indent: &str, columns: usize) -> String {
    let width = columns - indent.len() - " * ".len();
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

/// The paragraphs of the comment that `code` opens with, and the lines after it.
pub(crate) fn split_off(code: &str) -> Option<(Vec<String>, &str)> {
    let (comment, rest) = code.strip_prefix("/*")?.split_once("*/\n")?;
    let lines: Vec<_> =
        comment.lines().map(|line| line.trim().trim_start_matches('*').trim()).collect();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    Some((paragraphs.map(|lines| lines.join(" ")).collect(), rest))
}

/// `code` with the comments that have lines of their own wrapped to `columns`.
pub(crate) fn narrow(mut code: &str, columns: usize) -> String {
    let mut narrowed = String::new();
    while let Some(line) = code.split_inclusive('\n').next() {
        let (indent, text) = code.split_at(line.len() - line.trim_start_matches(' ').len());
        if let Some((paragraphs, rest)) = split_off(text) {
            let blocks: Vec<_> = paragraphs.into_iter().map(Block::Paragraph).collect();
            narrowed += &render_within(&blocks, indent, columns);
            code = rest;
        } else {
            narrowed += line;
            code = &code[line.len()..];
        }
    }
    narrowed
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
    fn narrowing_wraps_comments_and_keeps_code() {
        let code = "{\n  /* One two three. */\n  int a_very_long_name;\n}";
        assert_eq!(
            narrow(code, 16),
            "{\n  /*\n   * One two\n   * three.\n   */\n  int a_very_long_name;\n}"
        );
    }

    #[test]
    fn text_cannot_end_the_comment() {
        assert_eq!(render(&[Paragraph("a/*/b".into())], ""), "/* a/ * /b */\n");
    }
}
