//! Where structures are shown: on the first page that uses them, or on a page of their own.

use super::page::{CODE_WIDTH, Page, include, start, subheading};
use crate::reference::{Definition, Topic};
use crate::{Result, comment, roff};

/// A page for structures that many topics use.
pub(super) struct Shared {
    page: &'static str,
    header: &'static str,
    title: &'static str,
    pub(super) names: &'static [&'static str],
}

pub(super) const SHARED: [Shared; 2] = [
    Shared {
        page: "libibumad-types",
        header: "umad.h",
        title: "The header and the address in a umad buffer",
        names: &["ib_user_mad_t", "ib_mad_addr_t"],
    },
    Shared {
        page: "libibmad-types",
        header: "mad.h",
        title: "The destination of a request",
        names: &["ib_portid_t", "ib_dr_path_t"],
    },
];

/// How C names the type, if the definition is a structure, a union or an enumeration.
fn name(definition: &Definition) -> Option<&str> {
    let code = definition.code.as_str();
    if code.starts_with("typedef struct") {
        code.trim_end_matches(';').rsplit(' ').next()
    } else {
        let name = code.split(" {").next()?;
        ["struct ", "union ", "enum "].iter().any(|tag| name.starts_with(tag)).then_some(name)
    }
}

/// Takes out the structures that `code` declares something of, and those inside them.
fn take_named<'a>(mut code: String, unshown: &mut Vec<&'a Definition>) -> Vec<&'a Definition> {
    let mut used = Vec::new();
    let is_named = |code: &str, it: &Definition| {
        name(it)
            .is_some_and(|name| !name.starts_with("enum ") && code.contains(&format!("{name} ")))
    };
    while let Some(position) = unshown.iter().position(|it| is_named(&code, it)) {
        let definition = unshown.remove(position);
        code += &definition.code;
        used.push(definition);
    }
    used
}

/// Takes out the structures that a topic's prototypes need, so that each is shown once, and adds
/// the enumerations of their members.
pub(super) fn take_used<'a>(
    topic: &Topic,
    unshown: &mut Vec<&'a Definition>,
) -> Vec<&'a Definition> {
    let prototypes = topic.functions.iter().map(|it| it.signature(CODE_WIDTH)).collect();
    let mut used = take_named(prototypes, unshown);
    let members: String = used.iter().map(|it| it.code.as_str()).collect();
    let is_member = |it: &&Definition| {
        name(it)
            .is_some_and(|name| name.starts_with("enum ") && members.contains(&format!("{name} ")))
    };
    used.extend(unshown.iter().copied().filter(is_member));
    used
}

/// The pages of [`SHARED`], whose structures it takes out.
pub(super) fn pages(unshown: &mut Vec<&Definition>) -> Result<Vec<Page>> {
    let page = |Shared { page, header, title, names }: &Shared| {
        let mut definitions = Vec::new();
        for &wanted in *names {
            let position = unshown.iter().position(|it| name(it) == Some(wanted));
            definitions
                .push(unshown.remove(position.ok_or(format!("no header defines {wanted}"))?));
        }
        let code = definitions.iter().map(|definition| definition.code.as_str()).collect();
        definitions.extend(take_named(code, unshown));
        let text = start(page, 3, &names.join(",\n"), title) + &include(header);
        Ok(Page {
            name: page.to_string(),
            title: title.to_string(),
            entries: names.iter().map(|name| name.to_string()).collect(),
            text: format!("{text}.SH DESCRIPTION\n{}", render(&definitions)),
        })
    };
    SHARED.iter().map(page).collect()
}

pub(super) fn render(definitions: &[&Definition]) -> String {
    let one = |definition: &&Definition| {
        format!(
            "{}{}.PP\n{}",
            subheading(name(definition).unwrap_or_default()),
            roff::render(&definition.doc, subheading),
            roff::code(&comment::narrow(&definition.code, CODE_WIDTH)),
        )
        .replace("\"\n.PP\n.EX", "\"\n.EX")
    };
    definitions.iter().map(one).collect()
}
