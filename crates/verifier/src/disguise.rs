//! Files that verify as one thing while a browser shows another.
//!
//! Every format has members that no hash covers, and any of them can hold a whole forged page. A
//! browser draws that page if the file's name tells it to.

use crate::{Evidence, Verdict};

const HTML: [&str; 5] = ["htm", "html", "shtm", "shtml", "ehtml"];
/// The other extensions under which a browser draws a document, and does not show the file's text.
const DRAWN: [&str; 13] = [
    "xht", "xhtm", "xhtml", "xml", "xsl", "xslt", "svg", "svgz", "mht", "mhtml", "eml", "hta",
    "pdf",
];

/// Whether `document` is a web page, and not JSON.
pub(crate) fn is_page(document: &str) -> bool {
    document.trim_start().starts_with('<')
}

/// Fails a document that a browser would draw as other than its proof.
pub(crate) fn check(document: &str, file_name: Option<&str>, verdict: &mut Verdict) {
    // Windows ignores dots and spaces at the end of a name.
    let name = file_name.unwrap_or_default().trim_end_matches(['.', ' ']).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_json = !is_page(document);
    if DRAWN.contains(&extension) || is_json && HTML.contains(&extension) {
        let message = format!(
            "under a name that ends in .{extension}, a browser does not show this file's proof, \
             and may show a forgery; trust nothing that you saw in it"
        );
        verdict.broken("disguised_file", message);
    } else if is_json && verdict.format() == Evidence::FORMAT && document.contains('<') {
        let message = "the proof of an evidence page never holds markup, and this one does; trust \
                       nothing that a browser shows of it";
        verdict.broken("disguised_file", message);
    }
}
