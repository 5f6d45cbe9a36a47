//! Snapshots of the C for small kernels. The tests of `oxcl` give such C to real drivers.

use super::*;
use crate::ir::parse;
use crate::schedule::{Binding, bind_grid};

fn written(text: &str, options: &Options) -> Result<Source, CompileError> {
    let mut kernel = parse(text);
    bind_grid(&mut kernel, Binding::default());
    let legalised = crate::compile::legalise(&mut kernel, &options.device).unwrap();
    write(&kernel, legalised, options)
}

fn text(text: &str) -> String {
    written(text, &Options::default()).unwrap().text
}

const SAXPY: &str = "
    kernel saxpy
    input a: f32 field 0 0
    memory x: f32 read 1
    memory y: f32 write 2
    input x_len: u64 len 1
    input y_len: u64 len 2
    let i = global_id(0)
    check i < x_len bounds(x_len, i)
    let %product = a * x[i]
    check i < y_len bounds(y_len, i)
    y[i] = y[i] + %product";

#[test]
fn saxpy() {
    insta::assert_snapshot!(text(SAXPY));
}

#[test]
fn control_flow() {
    insta::assert_snapshot!(text(
        "kernel flow
         memory out: i32 write 0
         input n: i32 field 1 0
         var s: i32
         var sign: i32
         var m: u32
         s = 0
         for 'rows y in 0..n {
             for 'columns x in -2..=n {
                 if x == 3 { continue 'columns }
                 if x > y { continue 'rows }
                 if (y == 7) & (x != 1) { break 'rows }
                 s = s + (x * y)
             }
         }
         if s < 0 { sign = -1 out[1] = 0 } else { if s > 0 { sign = 1 } else { sign = 0 out[2] = 0 } }
         m = s as u32
         loop 'halve { if m > 1 { m = m / 2 } else { break 'halve } }
         for k in 0u8..9 rev { out[k] = ((k * 3) >> 1) as i32 }
         let %old = s
         s = sign
         out[0] = %old - s"
    ));
}

#[test]
fn vectors_tables_and_mixed_memory() {
    insta::assert_snapshot!(text(
        "kernel dot
         memory points: f32x4 own 0
         memory pairs: f32 write 1 bytes 8 mixed
         memory WEIGHTS: f32 constant(0.25, 0.5, -1e20)
         let i = global_id(0)
         let p = points[i * 4]
         let w = WEIGHTS[i % 3]
         points[i * 4] = vector(lane(p, 2), lane(p, 1), lane(p, 0), lane(p, 3)) * vector(w, w, w, w)
         points[(i * 4) + 1: f32] = 0.0
         pairs[(i * 4) + 2: u16] = pairs[i * 2] as u16"
    ));
}

#[test]
fn a_check_before_a_barrier() {
    insta::assert_snapshot!(text(
        "kernel reverse group 64 1 1
         memory x: u32 write 0
         memory block: u32 local 64
         input len: u64 len 0
         let i = global_id(0)
         clear block
         check i < len bounds(len, i)
         block[local_id(0)] = x[i]
         barrier
         x[i] = block[63 - local_id(0)]"
    ));
}

#[test]
fn parameters_follow_the_arguments() {
    let source = written(SAXPY, &Options { offsets: vec![2], line_marks: true, ..Options::default() }).unwrap();
    let expected = [Parameter::Buffer { argument: 2 }, Parameter::Offset { argument: 2, unit_bytes: 4 }];
    assert_eq!(source.parameters[3..5], expected);
    assert_eq!(source.parameters.last(), Some(&Parameter::Fault { words: 6 }));
    assert!(source.text.contains("#line 12 \"test.ir\"\n    y[i] += a * x[i];"), "{}", source.text);
}

#[test]
fn a_table_that_constant_memory_cannot_hold_is_a_buffer() {
    let options = Options { device: DeviceSpec { constant_bytes: 0, ..DeviceSpec::default() }, ..Options::default() };
    let source =
        written("kernel k memory t: u16 constant(1, 258) memory y: u16 own 0 y[0] = t[global_id(0)]", &options);
    assert_eq!(source.unwrap().parameters[1], Parameter::Table([1, 0, 2, 1].into()));
}

#[test]
fn what_a_device_lacks_is_refused() {
    let device = DeviceSpec { family: Family::Other, extensions: "".into(), local_bytes: 16, ..DeviceSpec::default() };
    let options = Options { device, ..Options::default() };
    for (body, feature) in [
        ("memory y: f32 own 0 y[0] = ((y[0] as f64) * 0.1) as f32", "`f64`"),
        ("memory y: u64 atomic 0 let old = atomic add relaxed y[0](1)", "64-bit atomics"),
        ("memory y: u32 atomic 0 let old = atomic add seq_cst y[0](1)", "`Ordering::SeqCst`"),
        ("memory y: u32 local 5 y[0] = 1", "the 20 bytes of local memory"),
    ] {
        let refusal = written(&format!("kernel k group 1 1 1 {body}"), &options).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("test.ir:1:1: this device lacks {feature}")), "{refusal}");
    }
}

#[test]
fn subgroup_functions_are_called_only_where_they_are_not_emulated() {
    let usual = DeviceSpec { family: Family::Other, extensions: "cl_intel_subgroups".into(), ..DeviceSpec::default() };
    for (driver, native) in [(usual.driver, true), (Driver::Pocl(7), false), (Driver::IntelCpu, false)] {
        let options = Options { device: DeviceSpec { driver, ..usual.clone() }, ..Options::default() };
        let text = written("kernel k group 8 1 1 memory y: u32 own 0 y[0] = reduce_max(y[0])", &options).unwrap().text;
        assert_eq!(text.contains("sub_group_reduce_max"), native, "{text}");
    }
}

#[test]
fn intels_cpu_runtime_vectorises_no_loop() {
    let kernel = "kernel k\n memory y: u64 write 0\n input n: u64 len 0
        for i in 0..n { y[i + 2] = y[i] }
        loop 'l { if y[0] >= n { break 'l }\n y[0] = y[0] + 3 }";
    for (driver, hints) in [(Driver::IntelCpu, 2), (Driver::Pocl(7), 0)] {
        let options = Options { device: DeviceSpec { driver, ..DeviceSpec::CPU }, ..Options::default() };
        assert_eq!(written(kernel, &options).unwrap().text.matches("vectorize(disable)").count(), hints);
    }
}

#[test]
fn llvmpipe_is_refused_more_exits_than_it_has_masks() {
    for (driver, exits, fits) in
        [(Driver::Llvmpipe, 60, true), (Driver::Llvmpipe, 80, false), (Driver::Other, 80, true)]
    {
        let options = Options { device: DeviceSpec { driver, ..DeviceSpec::CPU }, ..Options::default() };
        let body = String::from_iter((0..exits).map(|at| format!("if y[{at}] == 0 {{ return }}\n y[{at}] = 0\n")));
        let refusal = written(&format!("kernel k\n memory y: u32 write 0\n{body}"), &options).err();
        assert_eq!(refusal.map(|why| why.to_string().contains("80 nested branches")), (!fits).then_some(true));
    }
}
