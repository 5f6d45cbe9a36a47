use proc_macro2::{TokenStream, TokenTree};

/// The messages of the `compile_error!`s in an expansion.
pub(crate) fn errors(expansion: TokenStream) -> Vec<String> {
    let (mut found, mut next_is_message) = (Vec::new(), false);
    for token in expansion {
        match token {
            TokenTree::Ident(name) => next_is_message = name == "compile_error",
            TokenTree::Group(group) if std::mem::take(&mut next_is_message) => found.push(group.stream().to_string()),
            TokenTree::Group(group) => found.extend(errors(group.stream())),
            _ => {}
        }
    }
    found
}

fn expand(options: &str, item: &str) -> TokenStream {
    super::expand(options.parse().unwrap(), item.parse().unwrap())
}

#[track_caller]
fn assert_refused(options: &str, item: &str, advice: &str) {
    let expansion = expand(options, item);
    let errors = errors(expansion.clone());
    assert!(errors.len() == 1 && errors[0].contains(advice), "{options} {item}: {errors:?}");
    let items = syn::parse2::<syn::File>(expansion).unwrap().items;
    let keeps_its_name = items.iter().any(|item| matches!(item, syn::Item::Fn(function) if function.sig.ident == "k"));
    assert_eq!(keeps_its_name, item.contains("fn k"));
}

#[test]
fn a_bad_option_gives_one_message() {
    for (options, advice) in [
        ("fastmath", "unknown option `fastmath`; a kernel takes `fast_math`, `race_free` and `group_size = ..`"),
        ("groupsize = 4", "unknown option `groupsize`"),
        ("fast_math, fast_math", "Duplicate"),
        ("group_size", "group_size = 256"),
        ("group_size(4)", "group_size = 256"),
        ("group_size = \"4\"", "group_size = 256"),
        ("group_size = (4, 4)", "[16, 16]"),
        ("group_size = [1, 2, 3, 4]", "up to three axes"),
        ("group_size = [4, 0]", "at least one"),
        ("256", ""),
        ("= ,", ""),
    ] {
        assert_refused(options, "fn k() {}", advice);
    }
}

#[test]
fn a_bad_signature_gives_one_message() {
    for (item, advice) in [
        ("fn k(x: Vec<f32>) {}", "`&[T]`"),
        ("fn k(x: &mut std::vec::Vec<f32>) {}", "`&mut [T]`"),
        ("fn k(x: &Buffer<f32>) {}", "`&[T]`"),
        ("fn k(x: &Image<[u8; 4]>) {}", "ImageView"),
        ("fn k(x: &[Vec<f32>]) {}", "flat"),
        ("fn k(x: &[&[f32]]) {}", "flat"),
        ("fn k(x: &str) {}", "bytes"),
        ("fn k(x: &dyn Shape) {}", "enum"),
        ("fn k(x: impl Shape) {}", "generic parameter"),
        ("fn k(x: *mut f32) {}", "slice"),
        ("fn k(x: &AtomicU32) {}", "&[AtomicU32]"),
        ("fn k(x: &mut [AtomicU32]) {}", "not `&mut`"),
        ("fn k(x: &[AtomicU8]) {}", "32- and 64-bit"),
        ("fn k(&self) {}", "free function"),
        ("fn k() -> f32 { 1.0 }", "returns nothing"),
        ("async fn k() {}", "enqueue"),
        ("unsafe fn k() {}", "safe Rust"),
        ("const fn k() {}", "#[device]"),
        ("struct S;", "goes on a function"),
    ] {
        assert_refused("", item, advice);
    }
}

#[test]
fn independent_mistakes_are_reported_together() {
    assert_eq!(errors(expand("fast, group_size = 0", "fn k(a: String, b: Box<u8>) -> u8 { 0 }")).len(), 5);
}

#[test]
fn a_users_type_may_have_a_name_like_a_refused_one() {
    assert_eq!(errors(expand("", "fn k(a: &[AtomicMass], b: Image, c: &Buffer) -> () {}")), [""; 0]);
}
