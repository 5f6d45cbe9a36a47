use std::io;

use super::signature::{Element, Kind};
use super::*;

/// Each kernel of `main.cl` as `name(parameter: kind, ..)`, or the error.
fn read(settings: &str, files: &[(&str, &[u8])]) -> Result<Vec<String>, String> {
    let settings: Settings = syn::parse_str(&format!("\"main.cl\", {settings}")).map_err(|error| error.to_string())?;
    let read = |path: &Path| {
        let found = files.iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(_, bytes)| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    };
    let rust = wrappers(&settings, Path::new(""), &read).map_err(|error| error.to_string())?;
    syn::parse2::<syn::File>(rust).expect("the expansion is Rust");

    let element = |element: &Element| match element {
        Element::Number(scalar, 1) => scalar.to_string(),
        Element::Number(scalar, lanes) => format!("[{scalar}; {lanes}]"),
        Element::Named(name) => name.clone(),
        Element::Any => "_".to_owned(),
    };
    let kind = |kind: &Kind| match kind {
        Kind::Value(value) => element(value),
        Kind::Global { element: item, written } => format!("&{}{}", if *written { "mut " } else { "" }, element(item)),
        Kind::Local(item) => format!("local {}", element(item)),
        Kind::Image { written } => format!("&{}Image", if *written { "mut " } else { "" }),
        Kind::Sampler => "Sampler".to_owned(),
    };
    let unit = preprocess::run(&settings, Path::new(""), &read).unwrap();
    let kernels = signature::find_kernels(&unit, &|name| settings.rust_type(name).is_some()).unwrap();
    let show = |kernel: &signature::Kernel| {
        let parameters: Vec<_> = kernel.parameters.iter().map(|p| format!("{}: {}", p.name, kind(&p.kind))).collect();
        format!("{}({})", kernel.name, parameters.join(", "))
    };
    Ok(kernels.iter().map(show).collect())
}

fn kernels(text: &str) -> Vec<String> {
    read("", &[("main.cl", text.as_bytes())]).unwrap()
}

fn error(text: &str) -> String {
    read("", &[("main.cl", text.as_bytes())]).unwrap_err()
}

const EVERY_KIND: &str = r#"
// kernel void in_a_comment(int x)
/* __kernel void in_a_block(
   int x) */
constant char text[] = "kernel void in_a_string(\" int x)";
typedef float real;
typedef __global real* output;
#define TWICE(T) kernel void twice_##T(global T* data) {}
TWICE(int) TWICE(
  uchar4)
__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void
every(const __global real* restrict a, global float const* b, output const c, __constant float3 table[], // note
      __local unsigned long int* scratch, global volatile unsigned* const type, short n, global void* any,
      __read_only image2d_t from, write_only image2d_t to, sam\
pler_t how) { if (n) { } }
kernel void nothing(void);
kernel void nothing() {}
"#;

#[test]
fn every_kind_of_parameter_is_understood() {
    let every = "every(a: &f32, b: &f32, c: &mut f32, table: &[f32; 4], scratch: local u64, type: &mut u32, n: i16, \
                 any: &mut _, from: &Image, to: &mut Image, how: Sampler)";
    assert_eq!(
        kernels(EVERY_KIND),
        ["twice_int(data: &mut i32)", "twice_uchar4(data: &mut [u8; 4])", every, "nothing()"]
    );
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    assert_eq!(kernels(&format!("\u{feff}{}", EVERY_KIND.replace('\n', "\r\n"))), kernels(EVERY_KIND));
    assert_eq!(read("", &[("main.cl", b"// caf\xe9\nkernel void k(int n) {}")]).unwrap(), ["k(n: i32)"]);
    assert!(read("", &[("main.cl", b"\xff\xfek\0e\0")]).unwrap_err().contains("UTF-8"));
}

#[test]
fn conditions_choose_kernels_and_types() {
    let text: &[u8] = b"#if defined(WIDE) && BITS * 2 > 0x40\n#define REAL double\n#elif 0\nit's prose\n#else\n#define REAL float\n#endif\n\
        #if 0\nkernel void old(int n) {}\n#endif\n#ifdef cl_khr_fp64\nkernel void precise(double x) {}\n#endif\nkernel void k(REAL x) {}";
    assert_eq!(read("", &[("main.cl", text)]).unwrap(), ["precise(x: f64)", "k(x: f32)"]);
    assert_eq!(read("define(WIDE, BITS = 64)", &[("main.cl", text)]).unwrap(), ["precise(x: f64)", "k(x: f64)"]);
}

#[test]
fn includes_are_followed_once_where_they_say_so() {
    let files: [(&str, &[u8]); 3] = [
        ("main.cl", b"#include \"types.h\"\n#include <lib/../types.h>\n#include \"more.cl\"\nkernel void k(global Body* b, id i) {}"),
        ("types.h", b"#pragma once\ntypedef struct { float x; } Body;\ntypedef ushort id;"),
        ("lib/more.cl", b"#ifndef __MORE_CL__\n#define __MORE_CL__\n#include \"more.cl\"\nkernel void more(Body b) {}\n#endif"),
    ];
    let found = read("include_dir(\"lib\"), types(Body = crate::Body)", &files).unwrap();
    assert_eq!(found, ["more(b: Body)", "k(b: &mut Body, i: u16)"]);
}

#[test]
fn cargo_is_told_of_every_file() {
    let read =
        |path: &Path| Ok(if path.ends_with("main.cl") { "#include \"more.h\"" } else { "kernel void k() {}" }.into());
    let rust = wrappers(&syn::parse_quote!("main.cl"), Path::new("root"), &read).unwrap().to_string().replace(' ', "");
    assert!(rust.contains("include_bytes!(\"root/main.cl\")") && rust.contains("include_bytes!(\"root/more.h\")"));
}

#[test]
fn what_cannot_be_understood_is_an_error_with_its_place() {
    let doubt =
        "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\nkernel void k(real x) {}";
    let cases = [
        ("\n  kernel void k(int a,\n global Body* b) {}", "main.cl:3:2: cannot understand the type `Body`"),
        ("kernel void k(float* a) {}", "main.cl:1:15: a kernel's pointer needs `__global`"),
        ("kernel void k(global int** a) {}", "main.cl:1:15: a kernel cannot take a pointer to a pointer"),
        ("kernel void k(size_t n) {}", "main.cl:1:15: the size of `size_t`"),
        ("kernel void k(image3d_t i) {}", "main.cl:1:15: `image3d_t` is not supported"),
        ("kernel int k() {}", "main.cl:1:8: expected `void`, not `int`"),
        ("kernel void k(int a", "main.cl:1:14: expected the parameters of `k`"),
        ("kernel void k(int a,) {}", "main.cl:1:14: a parameter in this list is empty"),
        ("kernel void k(int a);\nkernel void k(long a) {}", "main.cl:2:1: `k` has other parameters in line 1"),
        ("/* open", "main.cl:1:1: this comment is never closed"),
        ("#if 1\nkernel void k() {}", "main.cl:1:2: this has no `#endif`"),
        ("#include \"gone.h\"", "main.cl:1:2: cannot find \"gone.h\""),
        ("#include \"main.cl\"", "main.cl:1:2: includes are nested"),
        (doubt, "main.cl:6:15: `real` has several meanings"),
        ("void helper() {}", "the file has no kernel"),
    ];
    for (text, expected) in cases {
        assert!(error(text).starts_with(expected), "{text:?} gave {:?}", error(text));
    }
    assert!(read("", &[]).unwrap_err().starts_with("cannot read main.cl"));
    assert!(read("option(\"-DX=1\")", &[]).unwrap_err().contains("define("));
}

#[test]
fn macros_that_explode_are_refused() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    assert!(error(&format!("{doubling}M40")).contains("grow past"));
    assert!(error(&format!("#define F(x) x\n{}0{}", "F(".repeat(300), ")".repeat(300))).contains("grow past"));
    assert_eq!(kernels("#define int int\n#define F(x) F(x)\nF(F(1))\nkernel void k(int n) {}"), ["k(n: i32)"]);
}

const DIRECTIVES: &str = r#"
#include "more.h"
#define BITS (1 << 6)
#define LIST(first, ...) first, __VA_ARGS__
#define NAME(a, b) a ## _ ## b
#if defined(BITS) && !defined WIDE && (BITS * 2 / 3 % 5 > -0x40 || ~07 == 1)
kernel void NAME(scale, all)(LIST(global float* x, id n, uchar m)) {}
#elif defined cl_khr_fp64
#undef BITS
#endif
"#;

#[test]
fn macros_paste_and_take_lists() {
    let files: [(&str, &[u8]); 2] = [("main.cl", DIRECTIVES.as_bytes()), ("more.h", b"typedef uint id;")];
    assert_eq!(read("", &files).unwrap(), ["scale_all(x: &mut f32, n: u32, m: u8)"]);
}

/// Any text gives Rust that parses, or an error: never a panic or a hang.
#[test]
fn damaged_files_never_panic() {
    const PIECES: [&str; 30] = [
        "kernel ",
        "void ",
        "(",
        ")",
        ",",
        "*",
        "\n",
        "\\\n",
        "/*",
        "*/",
        "//",
        "\"",
        "'",
        "#",
        "##",
        "\n#define ",
        "\n#if ",
        "\n#else\n",
        "\n#endif\n",
        "\n#undef ",
        "\n#include ",
        "defined ",
        "typedef ",
        "TWICE",
        "T",
        "...",
        "é",
        "1<<99",
        "self",
        "[",
    ];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..3000 {
        let mut bytes = random.choice([EVERY_KIND, DIRECTIVES]).unwrap().as_bytes().to_vec();
        for _ in 0..random.usize(1..6) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..12));
            let piece =
                if random.u8(..8) == 0 { vec![random.u8(..)] } else { PIECES[random.usize(..PIECES.len())].into() };
            bytes.splice(start..end, piece);
        }
        accepted +=
            usize::from(read("", &[("main.cl", &bytes), ("more.h", b"#pragma once\ntypedef uint id;")]).is_ok());
    }
    assert!((100..2900).contains(&accepted), "{accepted} accepted: the damage should reach both outcomes");
}
