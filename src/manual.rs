//! Makes a doctest of each Rust code block in the README, the manual and the macros' documentation.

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
    readme "README.md"
    algorithms "docs/algorithms.md"
    architecture "docs/architecture.md"
    crates "docs/crates.md"
    debugging "docs/debugging.md"
    drivers "docs/drivers.md"
    existing_c "docs/existing-c.md"
    graphics "docs/graphics.md"
    language "docs/language.md"
    memory "docs/memory.md"
    parameters "docs/parameters.md"
    performance "docs/performance.md"
    races "docs/races.md"
    several_devices "docs/several-devices.md"
    tutorial "docs/tutorial.md"
    work_groups "docs/work-groups.md"
    compute_macro "kernel-macro/src/compute/README.md"
    device_fn_macro "kernel-macro/src/device_fn/README.md"
    kernel_macro "kernel-macro/src/kernel/README.md"
}
