use quote::ToTokens;

use super::captures;
use super::uses::Access;
use crate::kernel::tests::errors;

/// The captures of a block, with `mut` or `atomic` before those that are not just read.
fn captured(body: &str) -> String {
    let captures = captures::extract(&mut syn::parse_str(&format!("{{ {body} }}")).unwrap()).unwrap();
    let described = captures.iter().map(|capture| {
        let access = match capture.access {
            Access::Read => "",
            Access::Write => "mut ",
            Access::Atomic => "atomic ",
        };
        format!("{access}{}", capture.place.to_token_stream().to_string().replace(' ', ""))
    });
    described.collect::<Vec<_>>().join(", ")
}

#[test]
fn scopes_end_where_rusts_do() {
    assert_eq!(captured("let a = a; a"), "a");
    assert_eq!(captured("{ let a = 1; } a; let b; b = 2; b"), "a");
    assert_eq!(captured("if let Some(a) = b && a > c { a } else { a }"), "b, c, a");
    assert_eq!(captured("let Some(a) = b else { return a }; while let [c, ..] = a { c; } c"), "b, a, c");
    assert_eq!(captured("match a { P { b, c: d } if b > d => c, e @ 1..=5 => b + e }"), "a, c, b");
    assert_eq!(captured("for a in a { let f = |b| a + b; f(b) }"), "a, b");
}

#[test]
fn items_are_not_captured() {
    assert_eq!(captured("f(LIMIT, m::x, None, P { a, b: c }); d.iter().map(g).fold(e, h)"), "a, c, d, e");
    assert_eq!(captured("const K: usize = size(); [0; K]; cfg!(unix)"), "");
}

#[test]
fn the_strongest_use_decides() {
    assert_eq!(captured("a[0] = a[b[1]]; f(&mut c, &d); e.x[0].y ^= *g"), "mut a, b, mut c, d, mut e.x, *g");
    assert_eq!(captured("a.swap(0, 1); b[0].swap(1, Relaxed); b.len(); c[0].rotate_left(1)"), "mut a, atomic b, c");
}

#[test]
fn a_fields_name_never_hides_a_variable() {
    let mut body = syn::parse_str("p.x + p_x + self.r#type + *q").unwrap();
    captures::extract(&mut body).unwrap();
    assert_eq!(body.to_token_stream().to_string(), "p_x_value + p_x + self_type + q_value");
}

#[test]
fn a_mistake_gives_one_message() {
    for (input, advice) in [
        ("", "takes a closure"),
        ("out[0] = 1", "takes a closure"),
        ("|i| total += a[i]", "every work-item would write this one value"),
        ("|i| { a[i] = 0; a[0].load(Relaxed); }", "`store`"),
        ("|a, b, c, d| ()", "three axes"),
        ("async |i| ()", "enqueue"),
        ("|i|", "expected"),
    ] {
        let errors = errors(super::expand(input.parse().unwrap()));
        assert!(errors.len() == 1 && errors[0].contains(advice), "{input}: {errors:?}");
    }
}
