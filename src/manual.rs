//! Makes a doctest of each Rust code block in the README and the manual.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../", $path))]
            mod $name {}
        )*

        #[test]
        fn every_page_is_listed() {
            let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
            let paths = pages.map(|page| format!("docs/{}", page.unwrap().file_name().display()));
            let missing: Vec<_> = paths.filter(|path| path.ends_with(".md") && ![$($path),*].contains(&&**path)).collect();
            assert!(missing.is_empty(), "add {missing:?} to {}", file!());
        }
    };
}

pages! {
    debugging "docs/debugging.md"
    tutorial "docs/tutorial.md"
}
