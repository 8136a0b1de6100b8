//! The links of the manual work in the repository and in rustdoc. This needs no driver.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag, TagEnd};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let pages = Vec::from_iter(files.filter(|file| file.extension() == Some("md".as_ref())));
    assert!(!pages.is_empty());
    pages
}

/// Each link or image whose target is in the repository: how it is written, and that target.
fn links(page: &Path) -> Vec<(Option<LinkType>, String)> {
    let text = fs::read_to_string(page).unwrap();
    let undefined = |link: BrokenLink<'_>| {
        assert_ne!(
            link.link_type,
            LinkType::Reference,
            "{page:?} does not define [{}]",
            link.reference
        );
        None
    };
    let events =
        Parser::new_with_broken_link_callback(&text, Options::ENABLE_TABLES, Some(undefined));
    let links = events.filter_map(|event| match event {
        Event::Start(Tag::Link {
            link_type,
            dest_url,
            ..
        }) => Some((Some(link_type), dest_url.to_string())),
        Event::Start(Tag::Image { dest_url, .. }) => Some((None, dest_url.to_string())),
        _ => None,
    });
    links
        .filter(|(_, target)| !target.contains("://"))
        .collect()
}

fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let others = [
        "README.md",
        "CHANGELOG.md",
        "gen/README.md",
        "benches/peers/README.md",
    ]
    .map(|name| Path::new(ROOT).join(name));
    for page in pages().into_iter().chain(others) {
        for (_, target) in links(&page) {
            let (name, anchor) = target.split_once('#').unwrap_or((&target, ""));
            let file = if name.is_empty() {
                page.clone()
            } else {
                page.with_file_name(name)
            };
            assert!(
                file.exists() && (anchor.is_empty() || anchors(&file).contains(&anchor.into())),
                "{page:?} links to {target}, which does not exist"
            );
        }
    }
}

/// dyncl does not depend on dyncl-compute, so its own tests cannot compile that code.
#[test]
fn the_readmes_kernel_in_rust_is_part_of_a_tested_page() {
    let (_, rest) = include_str!("../README.md")
        .split_once("```rust,ignore\n")
        .unwrap();
    let mut tested = include_str!("../docs/compute.md").lines().map(str::trim);
    for line in rest.lines().take_while(|line| *line != "```") {
        assert!(tested.any(|own| own == line.trim()), "{line}");
    }
}

#[test]
fn each_page_is_in_rustdoc_with_its_links() {
    for page in pages() {
        let name = page.file_name().unwrap().to_str().unwrap();
        // This page is the front page of dyncl-compute, in whose rustdoc the others are not.
        if name == "compute.md" {
            let front_page = Path::new(ROOT).join("compute/manual.md");
            assert_eq!(fs::read(front_page).unwrap(), fs::read(&page).unwrap());
            assert!(links(&page).iter().all(|(_, to)| to.starts_with('#')));
            continue;
        }
        // A page that `compute/` links to belongs to that crate, which alone can run its programs.
        let (file, folder) = match fs::read(Path::new(ROOT).join("compute").join(name)) {
            Ok(linked) => {
                assert_eq!(linked, fs::read(&page).unwrap(), "compute/{name} differs");
                ("compute/src/lib.rs", "..")
            }
            Err(_) => ("src/manual.rs", "../docs"),
        };
        let module = fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
        let require = |needed: &str| assert!(module.contains(needed), "{file} lacks {needed}");
        require(&format!("\"{folder}/{name}\""));
        for (kind, target) in links(&page) {
            let (file, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
            let needed = match kind {
                _ if file.is_empty() => continue,
                None => format!("\"{folder}/{file}\""),
                Some(LinkType::Reference) if file == "compute.md" => {
                    format!("\n[{target}]: crate{anchor}\n")
                }
                Some(LinkType::Reference) => {
                    let page = file.trim_end_matches(".md").replace('-', "_");
                    format!("\n[{target}]: crate::manual::{page}{anchor}\n")
                }
                Some(_) => panic!(
                    "{name}: write `[text][{target}]`, and `[{target}]: {target}` at the foot"
                ),
            };
            require(&needed);
        }
    }
}
