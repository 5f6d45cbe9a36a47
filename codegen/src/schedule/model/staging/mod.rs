//! Proposes the shapes in which staging is estimated to be fastest, ahead of the other candidates if it beats them.

mod time;

use self::time::{Iteration, Plan, instructions, local_bytes};
use super::{Candidates, Case};
use crate::analysis::launch::{Assumptions, Constants, Numbers};
use crate::analysis::varying::{X, Y};
use crate::ir::*;
use crate::schedule::steps::specialise::specialise;
use crate::schedule::steps::stage::flat::{certain_rows, row_length, unflatten};
use crate::schedule::steps::stage::lanes::split_vectors;
use crate::schedule::steps::stage::loads::{SharedLoop, shared_loops};
use crate::schedule::steps::stage::nest::Nest;
use crate::schedule::steps::stage::quotients::{Divisor, make_uniform};
use crate::schedule::steps::stage::slice::{Slicer, constant_arguments};
use crate::schedule::steps::stage::walks::count_up;
use crate::schedule::steps::stage::{NOTHING_TO_STAGE, RUN, STAGED, ghosts, guards};
use crate::schedule::steps::{Shape, Specialise, Stage, StageFlat, StageNest, Step, Tile, Widen};
use crate::schedule::structure::structure_exits;
use crate::schedule::{Refusal, Schedule};
use crate::sort::sort_by_key;

/// How many times as fast as the best other schedule staging must be estimated, to be the first choice.
const MARGIN: f32 = 1.2;
/// How many shapes the tuner gets.
const SHAPES_TRIED: usize = 3;
/// The part of its time that a group loses if its rows have one thread.
const NARROW_ROWS: f32 = 0.2;
const SLABS: [u16; 5] = [32, 16, 8, 4, 2];
const MAX_COPIES: u32 = 64;

/// Gives the seconds of the first candidate, if that is now one of these.
pub(super) fn propose(case: &Case, launch: &dyn Numbers, candidates: &mut Candidates) -> Option<f32> {
    if case.profile.turns == 0.0 {
        return None;
    }
    let reason = match estimates(case, launch, candidates.schedules[0]) {
        Ok((plans, rival)) => {
            let (seconds, wins) = (plans[0].0, plans[0].0 * MARGIN < rival);
            let near = plans.into_iter().filter(|&(seconds, _)| seconds < rival * MARGIN).take(SHAPES_TRIED);
            let place = if wins { 0 } else { candidates.schedules.len() };
            candidates.schedules.splice(place..place, near.map(|(_, schedule)| schedule));
            if wins {
                // A shape has a group of its own, and tiles.
                (candidates.groups, candidates.refusals) = (Vec::new(), Vec::new());
                return Some(seconds);
            }
            "it is estimated to gain too little".to_owned()
        }
        Err(reason) => reason,
    };
    candidates.refusals.push(Refusal { participle: STAGED, reason });
    None
}

/// The staged schedules and their seconds, the fastest first and never none, and the seconds of the kernel as `rival`.
fn estimates(case: &Case, launch: &dyn Numbers, rival: Schedule) -> Result<(Vec<(f32, Schedule)>, f32), String> {
    let Case { profile, extent, .. } = *case;
    let shares = profile.shared_loads != [0.0; 2] || extent[2] > 1 || profile.divergent_work > 0.0;
    if !shares && row_length(case.kernel).is_none() {
        return Err(NOTHING_TO_STAGE.to_owned());
    }
    let mut kernel = case.kernel.clone();
    let specialised = profile.short_loops && specialise(&mut kernel, &Assumptions::new(Some(launch)));
    structure_exits(&mut kernel);
    count_up(&mut kernel);
    split_vectors(&mut kernel);
    let flat = row_length(&kernel).map(|divisor| (kernel.clone(), divisor));
    let mut longest = extent.map(|size| size.min(u32::MAX as usize) as u32);
    make_uniform(&mut kernel, [RUN; 3], &mut |axis, divisor| {
        let divisor = divisor.map_or_else(|number| number, |source| launch.input(source));
        let aligned = 1 << (divisor | launch.input(InputSource::GridSize(axis))).trailing_zeros().min(31);
        let side = &mut longest[usize::from(axis)];
        *side = if aligned >= RUN { aligned.min(*side) } else { *side };
        aligned >= RUN
    });
    let is_filled = |argument| launch.input(InputSource::Len(argument)) > 0;
    let may_speculate = !launch.is_part() && constant_arguments(&kernel).into_iter().all(is_filled);
    let base = Schedule::plain([1; 2]).with(Widen).with_if(specialised, Specialise);
    let mut search = Search { case, launch, kernel: &kernel, longest, may_speculate, base, plans: Vec::new() };

    let Tile { adjacent, strided, rows } = rival.steps.tile().unwrap_or(Tile::ONE);
    let rival = [(adjacent * strided) as u8, rows as u8, 1];
    let single = search.loops(&kernel, launch.extent(), longest, rival, |shape| Some(Stage(shape).into()))?;
    let (flat, nested) = (flat.and_then(|(kernel, divisor)| search.flat(kernel, divisor, rival)), search.nest());
    match flat.or(single).or(nested).filter(|_| !search.plans.is_empty()) {
        None => Err(NOTHING_TO_STAGE.to_owned()),
        Some(unstaged) if unstaged < 2.0 * case.device.launch_seconds => {
            Err("the launch is too small to gain from it".to_owned())
        }
        Some(unstaged) => {
            sort_by_key(&mut search.plans, |(seconds, _)| seconds.to_bits());
            Ok((search.plans, unstaged))
        }
    }
}

/// Times the shapes of each step.
struct Search<'a> {
    case: &'a Case<'a>,
    launch: &'a dyn Numbers,
    /// The kernel as the steps will see it, before they lift its loops.
    kernel: &'a Kernel,
    /// The longest side that a block may have along each axis.
    longest: [u32; 3],
    may_speculate: bool,
    /// The other steps.
    base: Schedule,
    plans: Vec<(f32, Schedule)>,
}

impl Search<'_> {
    /// What a work-item in the middle row of a grid knows.
    fn known_at(&self, kernel: &Kernel, extent: [usize; 3], x: usize) -> Constants {
        let [_, y, z] = extent.map(|size| size as u64 / 2);
        Constants::at(kernel, self.launch, &[x as u64, y, z])
    }

    fn add(&mut self, step: Step, shape: Shape, plan: Plan, other_seconds: f32) {
        let schedule =
            Schedule { group: [shape.threads(), 1], registers: Some(plan.registers), ..self.base.with(step) };
        self.plans.push((plan.seconds + other_seconds, schedule));
    }

    /// The seconds of this many operations, if the whole device is busy with them.
    fn seconds(&self, operations: f32) -> f32 {
        let device = self.case.device;
        operations / (device.compute_units as f32 * device.operations_per_cycle * device.clock_hz)
    }

    /// Adds the shapes of [`StageFlat`], as [`loops`](Self::loops) does.
    fn flat(&mut self, mut kernel: Kernel, divisor: Divisor, rival: [u8; 3]) -> Option<f32> {
        let columns = divisor.map_or_else(|number| number, |source| self.launch.input(source));
        let work_items = self.launch.extent()[0];
        let rows = certain_rows(work_items as u64, columns).min(u32::MAX.into());
        (self.may_speculate && rows > 1).then_some(())?;
        unflatten(&mut kernel, divisor);
        let extent = [columns as usize, work_items.div_ceil(columns as usize), 1];
        let step = |shape: Shape| (shape.spread() == X | Y).then_some(StageFlat(shape).into());
        self.loops(&kernel, extent, [columns as u32, rows as u32, 1], rival, step).ok()?
    }

    /// Adds the `step` for each shape with at most the `longest` sides, judged by the longest loop. Gives the seconds in
    /// tiles of `rival`, if there is such a loop.
    fn loops(
        &mut self,
        kernel: &Kernel,
        extent: [usize; 3],
        longest: [u32; 3],
        rival: [u8; 3],
        step: fn(Shape) -> Option<Step>,
    ) -> Result<Option<f32>, String> {
        let case = self.case;
        let all = (0..3).filter(|&axis| extent[axis] > 1).map(|axis| 1 << axis).sum();
        // A loop may be common to a row of the grid, and not to all of it.
        for spread in [all, X] {
            let mut kernel = kernel.clone();
            let edges = guards::lift_shared_loops(&mut kernel, spread, 1, &|_| self.may_speculate);
            let (kernel, slicer, known) =
                (&kernel, &Slicer::of(&kernel), self.known_at(&kernel, extent, extent[0] / 2));
            let mut loops = shared_loops(kernel, slicer, spread, 1);
            loops.retain(|found| !edges.contains(&found.id));
            if !self.may_speculate && loops.iter().any(SharedLoop::speculates) {
                return Err(
                    "it would load ahead of a branch or a check, from slices that may be empty or in parts".to_owned()
                );
            }
            let timed = loops.iter().filter_map(|found| {
                let (counted, times) = locate(&kernel.body, found.id, &known)?;
                Some((found, counted, times, known.trip_count(counted)? as f32))
            });
            let Some((found, counted, times, trips)) = timed.max_by(|a, b| (a.2 * a.3).total_cmp(&(b.2 * b.3))) else {
                continue;
            };
            ghosts::check(kernel, &kernel.body[..=loops[loops.len() - 1].top])?;
            let iteration = Iteration::of(kernel, slicer, counted, None, &found.families, trips, case.device);
            // What lies outside the loop costs the same either way.
            let work_items = extent.iter().product::<usize>() as f32;
            let rest = self.seconds((case.profile.work - times * trips * iteration.work).max(0.0) * work_items);
            let sides = [0, 1, 2].map(|axis| if spread & 1 << axis == 0 { 1 } else { longest[axis] });
            let local = |shape| loops.iter().map(|found| local_bytes(&found.families, shape)).sum();
            for shape in shapes(sides, false, case) {
                let groups = (0..3).map(|axis| extent[axis].div_ceil(shape.block()[axis] as usize)).product();
                if let Some((plan, shape)) = iteration.best_slab(shape, groups, [times; 2], &local)
                    && let Some(step) = step(shape)
                {
                    // Other accesses usually run along x, and coalesce better in long rows of threads.
                    let uncoalesced =
                        plan.seconds * NARROW_ROWS / f32::from(shape.lanes[0].min(case.device.lanes as u16 / 2));
                    self.add(step, shape, plan, rest + uncoalesced);
                }
            }
            return Ok(Some(iteration.unstaged(rival, extent, times) + rest));
        }
        Ok(None)
    }

    /// Adds the shapes of [`StageNest`]. Gives the seconds with a thread for each work-item, if the step applies.
    fn nest(&mut self) -> Option<f32> {
        let mut kernel = self.kernel.clone();
        guards::lift_nests(&mut kernel, &|_| self.may_speculate);
        let (case, kernel, slicer) = (self.case, &kernel, &Slicer::of(&kernel));
        let extent @ [width, height, depth] = self.launch.extent();
        let nest = Nest::find(kernel, slicer).filter(|_| self.may_speculate)?;
        ghosts::check(kernel, &kernel.body[..nest.found.top]).ok()?;
        let [first, middle, next, last] =
            [0, width / 2, width / 2 + 1, width.max(1) - 1].map(|x| self.known_at(kernel, extent, x));
        let mean = middle.trip_count(&nest.outer)? as f32;
        let most = mean.max(first.trip_count(&nest.outer)?.max(last.trip_count(&nest.outer)?) as f32);
        // How far the outer loop's start moves from one work-item to the next.
        let drift = middle.get(nest.outer.start)?.as_int().abs_diff(next.get(nest.outer.start)?.as_int()) as f32;
        let (trips, families) = (middle.trip_count(&nest.inner)? as f32, &nest.found.families);
        let iteration = Iteration::of(kernel, slicer, &nest.inner, Some(&nest.outer), families, trips, case.device);
        let result_bytes: usize = nest.results.iter().map(|&var| kernel.vars[var].ty.bytes()).sum();
        // The rest of an outer iteration runs on the work-item's own thread, and stalls the group meanwhile.
        let rest = |statement: &Statement| instructions(std::slice::from_ref(statement), kernel.fast_math);
        let fold =
            mean * nest.outer.body.iter().filter(|statement| statement.id != nest.found.id).map(rest).sum::<f32>();
        for shape in shapes([self.longest[0], most as u32, 1], true, case) {
            let [across, down, _] = shape.block().map(|side| side as usize);
            let groups = width.div_ceil(across) * height * depth;
            let blocks = [mean, most].map(|trips| ((trips + drift * across as f32) / down as f32).ceil());
            let local = |shape| local_bytes(families, shape) + result_bytes * across * down;
            if across <= shape.threads()
                && let Some((plan, shape)) = iteration.best_slab(shape, groups, blocks, &local)
            {
                self.add(StageNest(shape).into(), shape, plan, self.seconds(fold * (groups * shape.threads()) as f32));
            }
        }
        Some(iteration.unstaged([1; 3], extent, most) + self.seconds(fold * (width * height * depth) as f32))
    }
}

/// The loop with this id, and how often a work-item enters it.
fn locate<'a>(block: &'a [Statement], id: StmtId, known: &Constants) -> Option<(&'a ForLoop, f32)> {
    block.iter().find_map(|statement| match &statement.kind {
        Stmt::For(counted) if statement.id == id => Some((counted, 1.0)),
        other => {
            let (counted, times) = other.blocks().find_map(|inner| locate(inner, id, known))?;
            let turns = if let Stmt::For(around) = other { known.trip_count(around) } else { None };
            Some((counted, times * turns.unwrap_or(1) as f32))
        }
    })
}

/// The shapes whose blocks have at most these sides. Their slabs are still to be chosen.
fn shapes(longest: [u32; 3], nested: bool, case: &Case) -> impl Iterator<Item = Shape> {
    let (warp, most) = (case.device.lanes as u16, case.device.max_group_threads);
    let mut arrangements = Vec::new();
    for threads in [2 * warp, 4 * warp, 8 * warp].into_iter().filter(|&threads| usize::from(threads) <= most) {
        // The second side of a nest is often by far the longer.
        for across in [2, 4, 8, 16, 32].into_iter().skip(if nested { 0 } else { 2 }).filter(|&across| across < threads)
        {
            arrangements.extend([[across, threads / across, 1], [across, 1, threads / across]]);
        }
        arrangements.push([threads, 1, 1]);
    }
    let fits = move |shape: &Shape| shape.block().into_iter().zip(longest).all(|(side, most)| side <= most);
    let tiles = [1, 2, 4, 8]
        .into_iter()
        .flat_map(|x| [1, 4, 8].into_iter().flat_map(move |y| [1, 4, 8, 16].map(|z| [x, y, z])));
    let tiles = tiles.map(|tile| Shape { lanes: [1; 3], tile, slab: 1, unroll: 1 });
    let tiles = tiles.filter(move |shape| shape.copies(!0) <= MAX_COPIES && fits(shape));
    tiles
        .flat_map(move |shape| arrangements.clone().into_iter().map(move |lanes| Shape { lanes, ..shape }))
        .filter(fits)
}
