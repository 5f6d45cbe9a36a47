//! Well-known kernels, as people write them, lose their checks and their 64-bit arithmetic.

use super::super::analysis::Launches;
use super::*;

/// `a`, `b` and `out` are arguments 0 to 2, `n` and `m` are 3 and 4, and `x` and `y` are the ids.
fn kernel(header: &str, ty: &str, body: &str) -> String {
    let y = if header.contains("rank 2") { "let y = global_id(1)" } else { "" };
    format!(
        "kernel k {header} memory a: f32 read 0 memory b: f32 read 1 memory out: f32 write 2
         input n: {ty} field 3 0 input m: {ty} field 4 0 input a_len: u64 len 0 input b_len: u64 len 1
         input size: u64 grid_size 0 var sum: f32 let x = global_id(0) {y}
         {body}"
    )
}

/// With exactly these lengths nothing is checked, and with one element less of any buffer something is.
#[track_caller]
fn proves(text: &str, grid: [u64; 3], numbers: [i128; 5]) {
    for debug in [false, true] {
        let prover = Prover::new(lowered(text, debug), NARROW);
        let launch = sized(grid, &numbers);
        let variant = prover.select(&inputs(&launch));
        assert_eq!(variant.remaining, [], "debug: {debug}\n{}", variant.kernel);
        assert_eq!((checks(&variant.kernel), wide_statements(&variant.kernel)), (0, 0), "{}", variant.kernel);
        let size = prover.derive(Launches::Like(&inputs(&launch))).0.size();
        assert!(size <= 24, "{size} inequalities");
        for argument in (0..3).filter(|&argument| numbers[argument] > 0 && !text.contains("_len)")) {
            let mut short = launch.clone();
            short.arguments[argument].len -= 1;
            assert_ne!(checks(&prover.select(&inputs(&short)).kernel), 0, "argument {argument} is too short");
        }
    }
}

macro_rules! suite {
    ($($name:ident: $header:literal, $ty:literal, $grid:expr, $numbers:expr, $body:literal;)*) => {$(
        #[test]
        fn $name() {
            proves(&kernel($header, $ty, $body), $grid, $numbers);
        }
    )*};
}

suite! {
    saxpy: "", "u64", [100, 1, 1], [100, 0, 100, 0, 0], "out[x] = out[x] + (2.0 * a[x])";
    guarded_by_a_scalar: "", "u32", [128, 1, 1], [100, 0, 100, 100, 0], "let i = x as u32
        if i >= n { return } out[i as u64] = a[i as u64]";
    transpose: "rank 2", "u64", [30, 20, 1], [600, 0, 600, 30, 20], "out[x * m + y] = a[y * n + x]";
    matmul: "rank 2", "u64", [30, 20, 1], [200, 300, 600, 30, 10], "sum = 0.0
        for k in 0..m { sum = sum + (a[y * m + k] * b[k * n + x]) } out[y * n + x] = sum";
    matmul_in_i32: "rank 2", "i32", [30, 20, 1], [200, 300, 600, 30, 10], "let i = y as i32 let j = x as i32
        var k: i32 k = 0 sum = 0.0
        loop 'l { if !(k < m) { break 'l } sum = sum + (a[i * m + k as u64] * b[k * n + j as u64]) k = k + 1 }
        out[i * n + j as u64] = sum";
    jacobi: "rank 2", "u64", [30, 20, 1], [599, 0, 600, 30, 20], "let i = y * n + x
        if (x == 0) | (y == 0) | (x == (n - 1)) | (y == (m - 1)) { out[i] = 0.0 return }
        out[i] = a[i - 1] + a[i + 1] + a[i - n] + a[i + n]";
    jacobi_with_a_flag: "rank 2", "u64", [30, 20, 1], [599, 0, 569, 30, 20], "let i = y * n + x var inside: bool
        inside = false if x > 0 { if y > 0 { if x + 1 < n { inside = y + 1 < m } } }
        if inside { out[i] = a[i - 1] + a[i + 1] + a[i - n] + a[i + n] }";
    blur: "rank 2", "u64", [30, 20, 1], [600, 25, 600, 30, 20], "sum = 0.0
        for dy in -2i32..=2i32 { for dx in -2i32..=2i32 {
            let u = min(max(x as i32 + dx, 0i32), n as i32 - 1) as u64
            let t = y as i32 + dy let last = m as i32 - 1
            check 0 <= last assertion
            let v = select(t < 0, 0i32, select(t > last, last, t)) as u64
            sum = sum + (a[v * n + u] * b[dy + 2 * 5 + dx + 2 as u64]) } }
        out[y * n + x] = sum";
    blur_with_saturation: "rank 2", "u64", [30, 20, 1], [600, 0, 600, 30, 20], "sum = 0.0
        for v in saturating_sub(y, 2)..min(y + 3, m) { for u in saturating_sub(x, 2)..=min(x + 2, n - 1) {
            sum = sum + a[v * n + u] } } out[y * n + x] = sum";
    neighbours_by_unsigned_comparison: "rank 2", "u64", [30, 20, 1], [600, 0, 600, 30, 20], "
        for d in -1i64..2i64 { let u = x as i64 + d as u64 if u < n { out[y * n + x] = a[y * n + u] } }";
    hotspot: "rank 2", "i32", [30, 20, 1], [600, 0, 600, 30, 20], "let c = x as i32 let r = y as i32 var up: i32 var right: i32
        if r == 0 { up = r } else { up = r - 1 } if c == (n - 1) { right = c } else { right = c + 1 }
        out[r * n + c as u64] = a[up * n + c as u64] + a[r * n + right as u64]";
    torus: "rank 2", "u64", [30, 20, 1], [600, 0, 600, 30, 20], "out[y * n + x] = a[(y + m - 1 % m) * n + (x + 1 % n)]";
    rem_euclid: "", "i32", [30, 1, 1], [30, 0, 30, 30, 0], "let r = x as i32 - 3 % n var i: i32
        if r < 0 { i = r + n } else { i = r } out[x] = a[i as u64]";
    flat_ids: "", "u64", [600, 1, 1], [600, 0, 600, 30, 20], "out[x % n * m + (x / n)] = a[x]";
    flat_ids_with_a_short_last_row: "", "u64", [590, 1, 1], [590, 0, 590, 30, 0], "out[x / n * n + (x % n)] = a[x]";
    three_flat_ids: "", "u32", [600, 1, 1], [600, 0, 600, 10, 6], "let i = x as u32
        out[x] = a[(i / (n * m)) * m + (i / n % m) * n + (i % n) as u64]";
    n_body: "", "u64", [50, 1, 1], [50, 50, 50, 0, 0], "sum = 0.0
        for j in 0..min(a_len, b_len) { if j != x { sum = sum + (a[j] * b[j]) } } out[x] = sum";
    mandelbrot: "rank 2", "u32", [30, 20, 1], [0, 0, 600, 30, 1000], "var turns: u32 turns = 0 sum = x as f32
        loop 'l { if !((turns < m) & (sum < 4.0)) { break 'l } sum = sum * sum turns = turns + 1 }
        out[y * (n as u64) + x] = turns as f32";
    k_means: "", "u64", [100, 1, 1], [400, 28, 7, 4, 7], "var best: u64 var nearest: f32 best = 0 nearest = 1e9
        for c in 0..m { sum = 0.0 for d in 0..n { sum = sum + (a[x * n + d] - b[c * n + d]) }
            if sum < nearest { nearest = sum best = c } }
        out[best] = nearest";
    subslice: "", "u64", [20, 1, 1], [600, 0, 20, 30, 0], "let start = x * n let end = x + 1 * n
        check start <= end bounds check end <= a_len bounds
        sum = 0.0 for k in 0..(end - start) { sum = sum + a[start + k] } out[x] = sum";
    chunks_and_windows: "", "u64", [20, 1, 1], [103, 50, 20, 8, 0], "sum = 0.0
        for c in 0..(a_len / n) { for k in 0..n { sum = sum + a[c * n + k] } }
        for c in 0..(a_len + n - 1 / n) { let start = c * n for k in 0..min(n, a_len - start) { sum = sum + a[start + k] } }
        for w in 0..saturating_sub(b_len + 1, n) { for k in 0..n { sum = sum + b[w + k] } }
        out[x] = (sum + (min(a_len, b_len) as f32))";
    grid_stride: "", "u64", [64, 1, 1], [3000, 0, 1000, 1000, 0], "var i: u64 i = x
        loop 'l { if i >= n { break 'l } out[i] = a[i * 3 + 2] i = i + size }";
    stepped: "", "u64", [64, 1, 1], [1000, 0, 1000, 1000, 0], "for i in x..n step size { out[i] = a[i] }";
    running_index: "", "u64", [10, 1, 1], [120, 0, 10, 3, 4], "var p: u64 p = x * n * m sum = 0.0
        for i in 0..n { for j in 0..m { sum = sum + a[p] p = p + 1 } } out[x] = sum";
    two_counters: "", "u64", [10, 1, 1], [39, 20, 10, 20, 0], "var i: u64 var j: u64 i = 0 j = 0
        loop 'l { if !(i < n) { break 'l } out[x] = a[j] + b[i] i = i + 1 j = j + 2 }";
    counting_down: "", "u64", [10, 1, 1], [20, 0, 10, 20, 0], "var i: u64 i = n
        loop 'l { if i == 0 { break 'l } i = i - 1 out[x] = a[i] }";
    compaction: "", "u64", [10, 1, 1], [80, 0, 80, 8, 0], "var kept: u64 kept = 0
        for k in 0..n { let v = a[x * n + k] if v > 0.0 { out[x * n + kept] = v kept = kept + 1 } }";
    binary_search: "", "u64", [10, 1, 1], [100, 0, 10, 100, 0], "var low: u64 var high: u64 low = 0 high = n
        loop 'l { if !(low < high) { break 'l } let middle = low + (high - low / 2)
            if a[middle] < 1.0 { low = middle + 1 } else { high = middle } } out[x] = 0.0";
    insertion_sort: "", "u64", [10, 1, 1], [0, 0, 80, 8, 0], "var j: u64
        for i in 1..n { j = i let v = out[x * n + i]
            loop 'l { if j == 0 { break 'l } if out[x * n + j - 1] <= v { break 'l } out[x * n + j] = out[x * n + j - 1] j = j - 1 }
            out[x * n + j] = v }";
    triangular: "rank 2", "i32", [20, 20, 1], [400, 0, 400, 20, 0], "let i = y as i32 let j = x as i32
        if j <= i { for k in j..=i { out[i * n + j as u64] = a[k * n + j as u64] } }";
    gaussian_elimination: "rank 2", "u64", [20, 20, 1], [400, 0, 400, 20, 3], "
        if (y < (n - 1 - m)) & (x < (n - m)) { out[n * (y + 1 + m) + x + m] = a[n * (y + 1 + m) + x + m] }";
    bitonic_step: "", "u64", [128, 1, 1], [128, 0, 128, 16, 0], "let other = x ^ n if other > x { out[other] = a[x] }";
    butterfly: "", "u32", [64, 1, 1], [128, 0, 128, 3, 0], "let half = 1u64 << n let k = x & (half - 1)
        let i = (x >> n << n) * 2 + k out[i] = a[i + half] out[i + half] = a[i]";
    checked_sub: "", "u64", [30, 1, 1], [27, 0, 30, 3, 0], "var some: u8 var i: u64
        if x >= n { some = 1 i = x - n } else { some = 0 } if some == 1 { out[x] = a[i] }";
    table_of_bytes: "", "u64", [30, 1, 1], [30, 256, 30, 0, 0], "out[x] = b[a[x] as u8 as u64]";
    reduction: "group 64 1 1", "u64", [256, 1, 1], [512, 0, 4, 0, 0], "memory tile: f32 local 64 var s: u64
        let l = local_id(0) let g = group_id(0) tile[l] = a[g * 128 + l] + a[g * 128 + l + 64] barrier s = 32
        loop 'l { if !(s > 0) { break 'l } if l < s { tile[l] = tile[l] + tile[l + s] } barrier s = s / 2 }
        if l == 0 { out[g] = tile[0] }";
    scan: "group 64 1 1", "u64", [256, 1, 1], [200, 0, 256, 200, 0], "memory tile: f32 local 64 var d: u64
        let l = local_id(0) if x < n { tile[63 - l] = a[group_id(0) * 64 + l] } d = 1
        loop 'l { if !(d < 64) { break 'l } barrier if l >= d { sum = tile[l - d] } barrier tile[l] = sum d = d * 2 }
        out[x] = tile[l]";
    tiled_matmul: "rank 2 group 16 16 1", "u64", [64, 32, 1], [1536, 3072, 2048, 64, 48], "memory tile: f32 local 256
        let u = local_id(0) let v = local_id(1) sum = 0.0
        for t in 0..m step 16 { tile[v * 16 + u] = a[y * m + t + u] barrier
            for k in 0..16 { sum = sum + (tile[v * 16 + k] * b[(t + k) * n + x]) } barrier }
        var t: u64 t = 0
        loop 'l { if !(t < m) { break 'l } sum = sum + a[y * m + t + u] t = t + 16 }
        for t in 0..(m / 16) { sum = sum + b[(t * 16 + v) * n + (group_id(0) * 16) + u] }
        out[y * n + x] = sum";
}
