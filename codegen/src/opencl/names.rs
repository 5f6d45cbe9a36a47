//! The one place where identifiers are made.
//!
//! Names are lower case, which keeps them clear of every driver's macros and of ours. Helpers start with `rust_`.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

/// Keywords, types and predefined macros, and the parameters that the writer adds.
const KEYWORDS: &str = "
    asm auto break case char const continue default do double else enum extern float for goto if inline int long
    register restrict return short signed sizeof static struct switch typedef typeof union unsigned void volatile while
    bool true false half quad uchar ushort uint ulong ulonglong complex imaginary global local constant private generic
    kernel read_only write_only read_write uniform pipe vec_step kernel_exec unroll defined linux unix i386 main
    faults alarms fault_at printed print_capacity";

/// Functions that generated code may call, and that a variable therefore must not hide.
const CALLED: &str = "
    acos acosh add_sat asin asinh atan atan2 atanh barrier cbrt ceil clz copysign cos cosh divide exp exp2 expm1 fabs
    floor fma fmax fmin fmod hypot isfinite isinf isnan log log10 log1p log2 max mem_fence min mul_hi popcount pow pown
    rint rotate round rsqrt sin sinh sqrt sub_sat tan tanh trunc erf erfc lgamma tgamma";

/// The other built-in functions, which only names at program scope must avoid.
const UNCALLED: &str = "
    abs abs_diff acospi all any asinpi atan2pi atanpi bitselect clamp cospi cross ctz degrees distance dot
    exp10 fast_distance fast_length fast_normalize fdim fract frexp hadd ilogb isequal isgreater isgreaterequal isless
    islessequal islessgreater isnormal isnotequal isordered isunordered ldexp length lgamma_r logb mad mad24
    mad_hi mad_sat maxmag memcpy memmove memset minmag mix modf mul24 nan nextafter normalize powr prefetch printf
    radians read_mem_fence recip remainder remquo rhadd rootn select shuffle shuffle2 sign signbit sincos sinpi
    smoothstep step tanpi to_global to_local to_private upsample wait_group_events write_mem_fence bit_reverse";

const FAMILIES: &str = "
    as_ async_work atom_ atomic_ cl_ cles_ clk_ convert_ get_ intel_ memory_order memory_scope native_ read_image rust_
    sub_group_ vload vstore work_group_ write_image amd_ bitfield_ pocl_";

fn is_reserved(name: &str, program_scope: bool) -> bool {
    static WORDS: LazyLock<[FxHashSet<&str>; 4]> =
        LazyLock::new(|| [KEYWORDS, CALLED, UNCALLED, FAMILIES].map(|list| list.split_whitespace().collect()));
    let [keywords, called, uncalled, families] = &*WORDS;
    let is_function = |name: &str| called.contains(name) || (program_scope && uncalled.contains(name));
    let is_vector = ["bool", "char", "short", "int", "long", "half", "float", "double", "quad"].iter().any(|scalar| {
        let lanes = name.strip_prefix('u').unwrap_or(name).strip_prefix(scalar);
        lanes.is_some_and(|lanes| lanes.bytes().all(|byte| byte.is_ascii_digit() || byte == b'x'))
    });
    let is_type = name.strip_suffix("_t").is_some_and(|stem| {
        ["size", "ptrdiff", "intptr", "uintptr", "event", "sampler", "queue", "ndrange", "reserve_id"].contains(&stem)
            || stem.starts_with("image")
            || stem.trim_start_matches('u').starts_with("int")
    });
    keywords.contains(name)
        || is_function(name.strip_prefix("half_").unwrap_or(name))
        || is_vector
        || is_type
        || families.iter().any(|family| name.starts_with(family))
}

fn legal(wanted: &str, program_scope: bool) -> String {
    let wanted = wanted.trim_start_matches("r#").to_ascii_lowercase();
    let words: Vec<_> = wanted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut name = words.join("_");
    // PoCL makes a file name from a kernel's.
    name.truncate(60);
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert(0, 'v');
    }
    if is_reserved(&name, program_scope) { name + "_" } else { name }
}

/// Gives out names that differ from every other that is in scope.
#[derive(Default)]
pub struct Namer {
    taken: FxHashSet<String>,
    /// How many names have been tried for each stem, so that none is tried twice.
    tried: FxHashMap<String, usize>,
    /// Each name in scope, with its stem and what `tried` held before it.
    given: Vec<(String, String, usize)>,
}

impl Namer {
    /// A name inside the kernel.
    pub fn local(&mut self, wanted: &str) -> String {
        self.unique(legal(wanted, false))
    }

    /// A name at program scope.
    pub fn global(&mut self, wanted: &str) -> String {
        self.unique(legal(wanted, true))
    }

    fn unique(&mut self, stem: String) -> String {
        let tried = self.tried.entry(stem.clone()).or_default();
        let before = *tried;
        loop {
            *tried += 1;
            let name = if *tried == 1 { stem.clone() } else { format!("{}_{tried}", stem.trim_end_matches('_')) };
            if self.taken.insert(name.clone()) {
                self.given.push((name.clone(), stem, before));
                return name;
            }
        }
    }

    /// Starts a scope.
    pub fn mark(&self) -> usize {
        self.given.len()
    }

    /// Frees the names given since `mark`.
    pub fn release(&mut self, mark: usize) {
        for (name, stem, before) in self.given.drain(mark..).rev() {
            self.taken.remove(&name);
            self.tried.insert(stem, before);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_legal_and_distinct() {
        let mut namer = Namer::default();
        let wanted = ["x", "x", "x_2", "float4", "M_PI", "r#in", "größe", "__global", "0", "min", "min", "step", "名"];
        let names = wanted.map(|name| namer.local(name)).join(" ");
        assert_eq!(names, "x x_2 x_2_2 float4_ m_pi in gr_e global_ v0 min_ min_2 step v");
        assert_eq!(namer.global("dot"), "dot_");
    }
}
