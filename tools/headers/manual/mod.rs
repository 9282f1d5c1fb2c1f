//! Lays out the manual: a page per library in section 7, and a page per topic in section 3.

pub(crate) mod examples;
mod fields;
mod page;
mod related;
mod topic;
mod types;

use crate::Result;
use crate::reference::{Introduction, Reference, Topic};
use crate::roff::{self, escape};
use examples::Example;
pub(crate) use page::BANNER;
use page::{Page, library, start};

/// The path and text of each page, and of `man/links`, which says where each function is.
pub(crate) fn files(reference: &Reference, examples: &[Example]) -> Result<Vec<(String, String)>> {
    let mut unshown: Vec<_> = reference.definitions.iter().collect();
    let shared_types = types::pages(&mut unshown)?;
    let topics = reference.topics.iter().chain(&reference.inlines);
    let page_of =
        |topic: &Topic| topic::page(topic, &types::take_used(topic, &mut unshown), examples);
    let pages: Vec<_> = topics.map(page_of).chain(shared_types).chain([fields::page()]).collect();

    let mut files = Vec::new();
    for page in &pages {
        let overview = reference.overviews.iter().find(|it| it.page == library(&page.name));
        let mut others: Vec<_> = related::to(page, &pages).map(|name| (name, 3)).collect();
        others.push((overview.map_or("libibmad", |overview| &overview.page), 7));
        files.push((format!("man/man3/{}.3", page.name), page.text.clone() + &see_also(&others)));
    }
    for overview in &reference.overviews {
        let others = reference.overviews.iter().filter(|other| other.page != overview.page);
        let others: Vec<_> = others.map(|other| (other.page.as_str(), 7)).collect();
        let text = overview_page(overview, &pages) + &see_also(&others);
        files.push((format!("man/man7/{}.7", overview.page), text));
    }
    files.push(("man/links".to_owned(), links(&pages)));
    Ok(files)
}

fn links(pages: &[Page]) -> String {
    let mut links = Vec::new();
    for Page { name, entries, .. } in pages {
        links.extend(entries.iter().map(|entry| format!("{entry}.3 {name}.3\n")));
    }
    links.sort();
    links.concat()
}

fn see_also(pages: &[(&str, u8)]) -> String {
    let entry = |(name, section): &(&str, u8)| format!(".BR {} ({section})", escape(name));
    format!(".SH SEE ALSO\n{}\n", pages.iter().map(entry).collect::<Vec<_>>().join(",\n"))
}

fn overview_page(overview: &Introduction, pages: &[Page]) -> String {
    let name = overview.page.as_str();
    let summary = overview.title.split_once(": ").map_or(overview.title.as_str(), |(_, rest)| rest);
    let mut text = start(name, 7, name, summary) + ".SH DESCRIPTION\n";
    text += &roff::render(&overview.text, |title| {
        format!(".SH \"{}\"\n", escape(&title.to_uppercase()))
    });
    text += ".SH PAGES\nEach function also finds its page under its own name.\n";
    for page in pages.iter().filter(|page| library(&page.name) == name) {
        text += &format!(".TP\n.BR {} (3)\n{}", escape(&page.name), roff::text(&page.title));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prototype::Prototype;
    use crate::reference::Definition;

    fn topic(page: &str, code: &str) -> Topic {
        Topic {
            header: "mad.h",
            introduction: Introduction { page: page.into(), title: "Title".into(), text: vec![] },
            functions: vec![Prototype::parse(code, vec![]).unwrap()],
        }
    }

    #[test]
    fn each_function_is_linked_and_a_structure_is_shown_once() {
        let shared = types::SHARED.iter().flat_map(|page| page.names);
        let mut definitions: Vec<_> =
            shared.map(|name| format!("typedef struct {{\n}} {name};")).collect();
        definitions.push("struct inner {\n    int unique;\n};".into());
        definitions.push("typedef struct {\n    struct inner attr;\n} ib_rpc_t;".into());
        let reference = Reference {
            overviews: vec![],
            definitions: definitions
                .into_iter()
                .map(|code| Definition { doc: vec![], code })
                .collect(),
            topics: vec![
                topic("libibcommon", "int c(void);"),
                topic("libibmad-sa-table", "int b(ib_rpc_t *rpc);"),
            ],
            inlines: vec![topic("libibumad-io", "int a(ib_rpc_t *rpc);")],
        };
        let files = files(&reference, &[]).unwrap();
        let showing: Vec<_> = files.iter().filter(|(_, text)| text.contains("unique")).collect();
        assert_eq!(showing.len(), 1);
        assert_eq!(showing[0].0, "man/man3/libibmad-sa-table.3");
        let links = "a.3 libibumad-io.3\nb.3 libibmad-sa-table.3\nc.3 libibcommon.3\n";
        let (name, text) = files.last().unwrap();
        assert!(name == "man/links" && text.starts_with(links), "{text}");
        assert!(text.contains("ib_portid_t.3 libibmad-types.3\n"));
    }
}
