//! Writes documentation in the `man` macros.

use crate::prose::{Block, wrap};

/// Columns in a line of a page's source.
const SOURCE_WIDTH: usize = 80;

/// The blocks as roff. `heading` makes the request for a heading.
pub(crate) fn render(blocks: &[Block], heading: fn(&str) -> String) -> String {
    let mut roff = String::new();
    let mut starts_section = true;
    for block in blocks {
        let gap = if starts_section { "" } else { ".PP\n" };
        starts_section = false;
        roff += &match block {
            Block::Heading(title) => {
                let request = heading(title);
                starts_section = request.starts_with(".S");
                request
            }
            Block::Paragraph(words) => format!("{gap}{}", text(words)),
            Block::Bullet(words) => format!(".IP \\(bu 2\n{}", text(words)),
            Block::Row(term, words) => format!(".TP 12\n{}\n{}", line(&styled(term)), text(words)),
            Block::Code(lines) => format!("{gap}{}", code(&lines.join("\n"))),
        };
    }
    roff
}

/// Lines that keep their layout.
pub(crate) fn code(source: &str) -> String {
    let lines: Vec<_> = source.lines().map(|source| line(&escape(source))).collect();
    format!(".EX\n{}\n.EE\n", lines.join("\n"))
}

/// Running text, in bold where it has backticks.
pub(crate) fn text(words: &str) -> String {
    wrap(&styled(words), SOURCE_WIDTH).iter().map(|words| line(words) + "\n").collect()
}

fn styled(words: &str) -> String {
    let style = |(position, span): (usize, &str)| match position % 2 {
        0 => escape(span),
        _ => format!("\\fB{}\\fP", escape(span)),
    };
    words.split('`').enumerate().map(style).collect()
}

/// Keeps a line that starts with a full stop from being a request.
fn line(escaped: &str) -> String {
    let guard = if escaped.starts_with('.') { "\\&" } else { "" };
    format!("{guard}{escaped}")
}

/// Text that prints as it is typed.
pub(crate) fn escape(plain: &str) -> String {
    let escaped = |character: char| match character {
        '\\' => "\\e".to_owned(),
        '-' => "\\-".to_owned(),
        '\'' => "\\(aq".to_owned(),
        '"' => "\\(dq".to_owned(),
        _ if character.is_ascii() => character.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(character)),
    };
    plain.chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_become_bold() {
        assert_eq!(text("Returns `-EIO`."), "Returns \\fB\\-EIO\\fP.\n");
    }

    #[test]
    fn text_never_becomes_a_request_or_an_escape() {
        assert_eq!(code(".lid = '\\n' µ"), ".EX\n\\&.lid = \\(aq\\en\\(aq \\[u00B5]\n.EE\n");
    }

    #[test]
    fn only_later_paragraphs_of_a_section_get_a_gap() {
        let paragraph = || Block::Paragraph("a".into());
        let blocks = [paragraph(), paragraph(), Block::Heading("B".into()), paragraph()];
        assert_eq!(render(&blocks, |title| format!(".SH {title}\n")), "a\n.PP\na\n.SH B\na\n");
    }
}
