//! Each link between pages leads to a file, and to a heading in it.

use regex_lite::Regex;

use super::page::Page;

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#\s]*)(?:#([^)\s]+))?\)").unwrap();
    let (mut broken, mut count) = (Vec::new(), 0);
    for page in Page::all() {
        for found in page.prose().flat_map(|line| link.captures_iter(line)) {
            let path = match &found[1] {
                "" => page.path.clone(),
                relative => page.path.with_file_name(relative),
            };
            let has_heading = |anchor| anchors(&Page::read(&path)).any(|it| it == anchor);
            if !path.exists() || !found.get(2).map(|it| it.as_str()).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.path.display(), &found[0]));
            }
            count += 1;
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(count > 100, "only {count} links were found");
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &Page) -> impl Iterator<Item = String> {
    page.prose().filter(|line| line.starts_with('#')).map(|heading| {
        let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
        let title: String = heading.chars().filter(is_kept).collect();
        title.trim().to_lowercase().replace(' ', "-")
    })
}
