//! Every variant does what the original does, on lengths either side of safe and numbers at the edges of their types.
//!
//! `OXCL_PROOF_SEEDS=1000..50000` runs more.

use fastrand::Rng;

use super::super::{Survey, without_needless_checks};
use super::*;

const AMPLE: usize = 96;
/// A run with more iterations of loops than this is left out.
const MAX_TURNS: i128 = 60;

fn buffer(rng: &mut Rng, scalar: Scalar) -> Argument {
    let rare = [-1, i32::MAX.into(), i32::MIN.into()];
    Argument::ints(scalar, (0..AMPLE).map(|_| if rng.u8(..40) == 0 { rare[rng.usize(..3)] } else { rng.i128(0..6) }))
}

fn scalar(rng: &mut Rng, ty: &str) -> Argument {
    let scalar = Scalar::integer(if ty == "u64" { 8 } else { 4 }, ty == "i32");
    let edge = [0, 1 << 8, 1 << 16, 1 << 31, 1 << 32, 1 << 63][rng.usize(..6)];
    Argument::ints(scalar, [if rng.u8(..6) == 0 { edge + rng.i128(-3..3) } else { rng.i128(0..7) }])
}

fn shorten(argument: &mut Argument, len: u64) {
    argument.len = len.min(AMPLE as u64);
    argument.bytes.resize(argument.len as usize * 4, 0);
}

/// An access that a run made.
struct Seen {
    argument: usize,
    writes: bool,
    index: u64,
    x: u64,
}

/// A copy of the kernel that prints its accesses from the sites after its own, and panics there if it runs long.
fn observed(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.clone();
    let turns = kernel.vars.add(VarInfo { ty: Scalar::U32.into(), name: None });
    let number = |value: i128| Operand::from(Const::int(Scalar::U32, value));
    kernel.rewrite(&mut |out, mut statement| {
        if let Stmt::Loop(_, body) | Stmt::For(ForLoop { body, .. }) = &mut statement.kind {
            body.insert(0, out.kernel.statement(Stmt::Set(turns, number(0)), out.at));
        }
        out.keep(statement);
    });
    instrument(&mut kernel, &mut |code, statement| {
        if let Some(Address { memory, index, .. }) = statement.address()
            && let Space::Global { argument, .. } = code.kernel.memories[memory].space
        {
            let x = code.define(Scalar::U64, Expr::Grid(GridQuery::GlobalId, 0));
            let words = vec![number(argument as i128), number(matches!(statement, Stmt::Store(..)).into()), index, x];
            let kind = Stmt::Print(code.site(SiteKind::Stderr), words);
            code.out.push(code.kernel.statement(kind, code.at));
        } else if matches!(statement, Stmt::Set(var, _) if *var == turns) {
            let before = code.define(Scalar::U32, Expr::Get(turns));
            code.check(Expr::Compare(CompareOp::Lt, before, number(MAX_TURNS)), SiteKind::Assertion, Vec::new());
            code.define(Scalar::U32, Expr::Binary(BinaryOp::Add, before, number(1)));
        }
    });
    let mut last = number(0);
    walk_mut(&mut kernel.body, &mut |statement| match &mut statement.kind {
        Stmt::Let(value, _) => last = (*value).into(),
        Stmt::Set(var, count) if *var == turns => *count = last,
        _ => {}
    });
    let start = kernel.statement(Stmt::Set(turns, number(0)), Location::default());
    kernel.body.insert(0, start);
    kernel
}

#[derive(Debug, Default)]
struct Tally {
    runs: usize,
    panics: usize,
    removed_by_launch: usize,
    skipped_uploads: usize,
}

struct Trial<'a> {
    context: String,
    kernel: Kernel,
    observed: Kernel,
    prover: Prover,
    tally: &'a mut Tally,
}

impl Trial<'_> {
    /// The accesses of a launch, unless it is too long.
    fn accesses(&self, launch: &Launch) -> Option<Vec<Seen>> {
        let (outcome, after) = run(&self.observed, launch);
        let added = |site: Site| site.index() >= self.kernel.sites.len();
        match outcome {
            Err(Failure::Undefined(what)) => panic!("{what}\n{}", self.context),
            Err(Failure::Panic { site, .. }) if added(site) => return None,
            _ => {}
        }
        let seen = |(_, words): &(Site, Vec<u64>)| Seen {
            argument: words[0] as usize,
            writes: words[1] == 1,
            index: words[2],
            x: words[3],
        };
        Some(after.printed.iter().filter(|line| added(line.0)).map(seen).collect())
    }

    fn compare(&mut self, launch: &Launch, others: &[&Kernel]) -> Option<Vec<Seen>> {
        let seen = self.accesses(launch)?;
        let expected = run(&self.kernel, launch);
        let variant = self.prover.select(&inputs(launch));
        let numbers: Vec<_> = launch
            .arguments
            .iter()
            .map(|argument| (argument.len, &argument.bytes[..argument.bytes.len().min(8)]))
            .collect();
        let context =
            |kernel: &Kernel| format!("{}\n{kernel}\ngrid {:?}, arguments {numbers:?}", self.context, launch.grid);
        for kernel in others.iter().copied().chain([&*variant.kernel]) {
            let (outcome, after) = run(kernel, launch);
            assert_eq!(outcome, expected.0, "{}", context(kernel));
            assert!(after == expected.1, "different output: {}", context(kernel));
        }
        for &argument in &variant.overwritten {
            let mut stale = launch.clone();
            stale.arguments[argument].bytes.iter_mut().for_each(|byte| *byte = !*byte);
            let found = run(&variant.kernel, &stale);
            // After a panic, nothing is downloaded.
            let same = if expected.0.is_ok() { found == expected } else { found.0 == expected.0 };
            assert!(same, "the upload matters: {}", context(&variant.kernel));
        }
        self.tally.runs += 1;
        self.tally.panics += usize::from(expected.0.is_err());
        self.tally.removed_by_launch += usize::from(variant.remaining.len() < self.prover.checked().remaining.len());
        self.tally.skipped_uploads += variant.overwritten.len();
        Some(seen)
    }

    fn check_footprint(&self, launch: &Launch, seen: &[Seen], xs: std::ops::Range<u64>) {
        let survey = Survey { kernel: &self.kernel, inputs: &inputs(launch), most_strips: 16 };
        let footprint = survey.footprint(&[xs.clone(), 0..launch.grid[1], 0..1]);
        for access in seen.iter().filter(|access| xs.contains(&access.x)) {
            let allowed =
                if access.writes { footprint.written(access.argument) } else { footprint.touched(access.argument) };
            assert!(
                allowed.ranges().any(|range| range.contains(&access.index)),
                "{xs:?} touches {}: {}",
                access.index,
                self.context
            );
        }
    }
}

fn try_seed(seed: u64, tally: &mut Tally) {
    let rng = &mut Rng::with_seed(seed);
    let (rank, group) = (rng.u8(1..=2), (rng.u8(..4) == 0).then(|| rng.u64(2..4)));
    let (text, debug) = (generator::kernel(rng, rank, group), rng.u8(..3) == 0);
    let kernel = lowered(&text, debug);
    let prover = Prover::new(kernel.clone(), Options { narrow: rng.u8(..8) > 0 });
    let unconditional = [without_needless_checks(&kernel), (*prover.checked().kernel).clone()];
    let context = format!("seed {seed}, debug {debug}\n{text}");
    let mut trial = Trial { context, observed: observed(&kernel), kernel, prover, tally };
    for round in 0..3 {
        let grid = [rng.u64(1..4) * group.unwrap_or(1), if rank == 2 { rng.u64(1..4) } else { 1 }, 1];
        let buffers = [Scalar::U32, Scalar::I32, Scalar::U32].map(|ty| buffer(rng, ty));
        let mut launch =
            Launch::new(grid, buffers.into_iter().chain(generator::SCALARS.map(|ty| scalar(rng, ty))).collect());
        let Some(seen) = trial.compare(&launch, &[&unconditional[0], &unconditional[1]]) else { continue };
        if round == 0 {
            let first = rng.u64(..grid[0]);
            trial.check_footprint(&launch, &seen, first..rng.u64(first..grid[0]) + 1);
        }
        let safe = [0, 1, 2].map(|argument| {
            seen.iter().filter(|access| access.argument == argument).map(|access| access.index + 1).max()
        });
        (0..3).for_each(|argument| shorten(&mut launch.arguments[argument], safe[argument].unwrap_or(0)));
        trial.compare(&launch, &[]);
        for argument in 0..6 {
            let mut near = launch.clone();
            match safe.get(argument) {
                Some(Some(safe)) => {
                    shorten(&mut near.arguments[argument], if rng.u8(..4) == 0 { safe + 1 } else { safe - 1 })
                }
                Some(None) => continue,
                None => near.arguments[argument] = scalar(rng, generator::SCALARS[argument - 3]),
            }
            trial.compare(&near, &[]);
        }
    }
}

#[test]
fn variants_agree_with_the_original() {
    let seeds = std::env::var("OXCL_PROOF_SEEDS").unwrap_or_else(|_| "0..60".to_owned());
    let (first, end) = seeds.split_once("..").expect("a range");
    let mut tally = Tally::default();
    (first.parse().unwrap()..end.parse().unwrap()).for_each(|seed| try_seed(seed, &mut tally));
    println!("{tally:?}");
    assert!(tally.panics > tally.runs / 10 && tally.panics < tally.runs * 9 / 10, "{tally:?}");
    assert!(tally.removed_by_launch > tally.runs / 4 && tally.skipped_uploads > 0, "{tally:?}");
}
