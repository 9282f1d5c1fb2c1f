//! What goes into the headers, as the manual needs it.

use crate::comment;
use crate::prose::Block;
use crate::prototype::Prototype;

/// A constant or a type, in C.
pub(crate) struct Definition {
    pub(crate) doc: Vec<Block>,
    pub(crate) code: String,
}

impl Definition {
    /// The definition as a header has it.
    pub(crate) fn declare(&self) -> String {
        format!("{}{}\n", comment::render(&self.doc, ""), self.code)
    }
}

/// The `//!` comment of a Rust file.
pub(crate) struct Introduction {
    /// The name of its manual page, which starts with the library's.
    pub(crate) page: String,
    pub(crate) title: String,
    pub(crate) text: Vec<Block>,
}

/// The functions of one manual page.
pub(crate) struct Topic {
    pub(crate) header: &'static str,
    pub(crate) introduction: Introduction,
    pub(crate) functions: Vec<Prototype>,
}

/// The documented parts of all headers.
#[derive(Default)]
pub(crate) struct Reference {
    pub(crate) overviews: Vec<Introduction>,
    pub(crate) definitions: Vec<Definition>,
    pub(crate) topics: Vec<Topic>,
    pub(crate) inlines: Vec<Topic>,
}
