//! Finds the pages for a SEE ALSO.

use super::page::Page;

/// The names that refer to a page without being among its entries.
fn aliases(page: &Page) -> &[&str] {
    if page.name == super::fields::NAME { &["MAD_FIELDS"] } else { &[] }
}

fn mentions(page: &Page, other: &Page) -> bool {
    // The escapes that change the font would otherwise join the word after them.
    let text = page.text.replace("\\fB", " ");
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    page.name != other.name
        && words
            .any(|word| other.entries.iter().any(|it| it == word) || aliases(other).contains(&word))
}

/// The pages whose functions or types `page` mentions. If it mentions none, those that mention it.
pub(super) fn to<'a>(page: &Page, pages: &'a [Page]) -> impl Iterator<Item = &'a str> {
    let mut related: Vec<_> = pages.iter().filter(|other| mentions(page, other)).collect();
    if related.is_empty() {
        related.extend(pages.iter().filter(|other| mentions(other, page)));
    }
    related.sort_by_key(|page| &page.name);
    related.into_iter().map(|page| page.name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_relates_two_pages() {
        let page = |name: &str, entry: &str, text: &str| Page {
            name: name.into(),
            title: String::new(),
            entries: vec![entry.into()],
            text: format!("{entry} {text}"),
        };
        let pages = [
            page("a", "open", "\\fBsend\\fP, poll_all"),
            page("b", "send", ""),
            page("c", "poll", ""),
        ];
        let related = |index: usize| to(&pages[index], &pages).collect::<Vec<_>>();
        assert_eq!([related(0), related(1), related(2)], [vec!["b"], vec!["a"], vec![]]);
    }
}
