//! The page of a group of functions.

use super::examples::Example;
use super::page::{CODE_WIDTH, Page, include, library, start, subheading};
use super::types;
use crate::prose::Block;
use crate::prototype::Prototype;
use crate::reference::{Definition, Introduction, Topic};
use crate::roff::{self, escape};

pub(super) fn page(topic: &Topic, types: &[&Definition], examples: &[Example]) -> Page {
    let Introduction { page: name, title, text: introduction } = &topic.introduction;
    let functions = topic.functions.as_slice();
    let entries: Vec<_> = functions.iter().map(|function| function.name.clone()).collect();
    let mut text = start(name, 3, &entries.join(",\n"), title) + &include(topic.header);
    for function in functions {
        text += &format!(".PP\n{}", roff::code(&(function.signature(CODE_WIDTH) + ";")));
    }
    let linking = format!("Link with `pkg-config --libs {}`.", library(name));
    text += &format!(".PP\n{}", roff::text(&linking));

    // An introduction may end with the errors that all the functions share.
    let mut sections = introduction.splitn(2, |block| *block == Block::Heading("Errors".into()));
    let [introduction, shared_errors] = [(); 2].map(|()| sections.next().unwrap_or_default());
    text += &format!(".SH DESCRIPTION\n{}", roff::render(introduction, subheading));
    text.extend(functions.iter().map(describe));
    text += &section("TYPES", types::render(types));
    text += &section("RETURN VALUE", by_function(functions, |it| it.parts().returns.to_vec()));
    let mut errors = vec![
        roff::render(&tagged(shared_errors), minor_heading),
        by_function(functions, |it| tagged(it.parts().errors)),
    ];
    errors.retain(|text| !text.is_empty());
    text += &section("ERRORS", errors.join(".PP\n"));
    let examples = examples.iter().filter(|example| entries.contains(&example.function));
    text += &section("EXAMPLES", examples.map(Example::render).collect::<Vec<_>>().join(".PP\n"));
    Page { name: name.clone(), title: title.clone(), entries, text }
}

/// Nothing if it would be empty.
fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!(".SH {title}\n{body}") }
}

fn minor_heading(title: &str) -> String {
    format!(".PP\n.I {}\n", escape(title))
}

/// A function whose comment only says what it returns is described by that.
fn describe(function: &Prototype) -> String {
    let parts = function.parts();
    let mut blocks = parts.description;
    if blocks.is_empty() {
        blocks = parts.returns.to_vec();
    }
    if function.is_deprecated() {
        blocks.push(Block::Paragraph("The header marks this function as deprecated.".into()));
    }
    subheading(&format!("{}()", function.name)) + &roff::render(&blocks, minor_heading)
}

/// A name such as errno or ib_umad keeps its spelling.
fn capitalised(text: &str) -> String {
    let word = text.split(' ').next().unwrap_or(text);
    let is_name = word.contains('_') || word == "errno" || word.starts_with("libib");
    match text.split_at_checked(1) {
        Some((first, rest)) if !is_name => first.to_uppercase() + rest,
        _ => text.to_owned(),
    }
}

/// Items of the form "ENAME: cause" become a tagged list.
fn tagged(errors: &[Block]) -> Vec<Block> {
    let tag = |block: &Block| match block {
        Block::Bullet(text) => match text.split_once(": ") {
            Some((names, cause)) => {
                Block::Row(format!("`{}`", names.replace('`', "")), capitalised(cause))
            }
            None => block.clone(),
        },
        _ => block.clone(),
    };
    errors.iter().map(tag).collect()
}

/// Each function's part under its name. Functions whose parts are the same share an entry.
fn by_function(functions: &[Prototype], part: impl Fn(&Prototype) -> Vec<Block>) -> String {
    let mut entries: Vec<(Vec<String>, Vec<Block>)> = Vec::new();
    for function in functions {
        let (name, blocks) = (format!("`{}`()", function.name), part(function));
        match entries.iter_mut().find(|(_, known)| *known == blocks) {
            Some((names, _)) => names.push(name),
            None if blocks.is_empty() => {}
            None => entries.push((vec![name], blocks)),
        }
    }
    let entry = |(names, blocks): &(Vec<String>, Vec<Block>)| {
        let body = roff::render(blocks, minor_heading);
        match functions {
            [_] => body,
            // Without the gaps, a list stays close to the name that it belongs to.
            _ => format!("{}.RS 4\n.PD 0\n{body}.PD\n.RE\n", roff::text(&names.join(", "))),
        }
    };
    entries.iter().map(entry).collect::<Vec<_>>().join(".PP\n")
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::prose;

    #[test]
    fn results_and_errors_get_their_sections_and_equal_ones_are_shared() {
        let function = |name: &str, doc: &str| {
            let doc = prose::parse(doc, &HashMap::new());
            Prototype::parse(&format!("int {name}(void);"), doc).unwrap()
        };
        let failing = "Acts.\n\nReturns 0.\n\n# Errors\n- EIO: it broke.";
        let topic = Topic {
            header: "mad.h",
            introduction: Introduction { page: "a-b".into(), title: "T".into(), text: vec![] },
            functions: vec![function("f", failing), function("g", "Rests.\n\nReturns 0.")],
        };
        let text = page(&topic, &[], &[]).text;
        let (description, rest) = text.split_once(".SH RETURN VALUE\n").unwrap();
        let (returns, errors) = rest.split_once(".SH ERRORS\n").unwrap();
        assert!(description.contains("Acts.") && !description.contains("Returns"));
        assert!(returns.starts_with("\\fBf\\fP(), \\fBg\\fP()\n"));
        assert_eq!(returns.matches("Returns 0.").count(), 1);
        assert!(errors.contains("\\fBEIO\\fP\nIt broke.\n") && !errors.contains("\\fBg"));
    }
}
