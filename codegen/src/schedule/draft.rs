//! A kernel on its way through the steps of a schedule.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Recipe;
use super::bind::{Binding, bind_grid};
use super::steps::Tile;
use super::steps::tile::obstacle::obstacle;
use super::structure::structure_exits;
use crate::analysis::alignment::AlignedIndices;
use crate::analysis::launch::Assumptions;
use crate::analysis::varying::Votes;
use crate::device::DeviceSpec;
use crate::ir::*;

/// What a step changes, and what it leaves for the steps after it.
pub(crate) struct Draft<'a> {
    pub kernel: Kernel,
    pub device: &'a DeviceSpec,
    /// All that a step may take for granted about the launch.
    pub assumptions: &'a Assumptions<'a>,
    pub binding: Binding,
    /// The group that the kernel will be built for, if the recipe fixes one.
    pub group: Option<[u32; 3]>,
    /// The work-items that a thread runs in step, if the recipe deals out tiles.
    pub tile: Option<Tile>,
    /// Why the kernel, as it was before any step, cannot have those tiles.
    pub tiling_obstacle: Option<String>,
    /// Whether `Grid` has been replaced by arithmetic on `Thread`. The step that does so sets this.
    pub bound: bool,
    /// Whether no `Return` or `Continue` is left.
    structured: bool,
    pub votes: Votes,
    pub aliases: Aliases,
    /// The loops that most work-items run, if others are copies for the edges that are not worth more code.
    pub hot: Option<FxHashSet<StmtId>>,
    /// The form of each integer, once common subexpressions are shared.
    pub aligned: Option<AlignedIndices<'a>>,
}

impl<'a> Draft<'a> {
    pub fn new(kernel: Kernel, recipe: &Recipe, assumptions: &'a Assumptions<'a>, device: &'a DeviceSpec) -> Self {
        let (binding, group, tile) = (recipe.binding, recipe.group, recipe.steps.tile());
        let tiling_obstacle = tile.and_then(|_| obstacle(&kernel));
        let (bound, structured, votes, aliases, hot, aligned) = Default::default();
        Self {
            kernel,
            device,
            assumptions,
            binding,
            group,
            tile,
            tiling_obstacle,
            bound,
            structured,
            votes,
            aliases,
            hot,
            aligned,
        }
    }

    /// Gives each work-item a thread of its own, unless a step has bound the kernel.
    pub fn bind(&mut self) {
        if !std::mem::replace(&mut self.bound, true) {
            bind_grid(&mut self.kernel, self.binding);
        }
    }

    /// Turns early exits into branches, unless that has been done.
    pub fn structure_exits(&mut self) {
        if !std::mem::replace(&mut self.structured, true) {
            structure_exits(&mut self.kernel);
        }
    }

    /// Makes the schedule's group the kernel's own, so that a step may add barriers and local memory.
    pub fn take_group(&mut self) -> Result<[u32; 3], String> {
        let group = self.group.ok_or_else(|| match self.kernel.group_size {
            Some(_) => "it has a group size of its own".to_owned(),
            None => format!("the device allows no such group, and at most {} threads", self.device.max_group_threads),
        })?;
        Ok(*self.kernel.group_size.insert(group))
    }
}

/// Each work-item of a tile writes an argument under a name of its own, which tells later passes that the accesses of different ones
/// need no order: work-items that depend on it are racing.
#[derive(Default)]
pub(crate) struct Aliases(pub FxHashMap<Memory, Memory>);

impl Aliases {
    /// The argument that a memory stands for.
    pub fn original(&self, memory: Memory) -> Memory {
        self.0.get(&memory).copied().unwrap_or(memory)
    }

    /// Goes back to one name for each argument.
    pub fn resolve(&self, kernel: &mut Kernel) {
        walk_mut(&mut kernel.body, &mut |statement| {
            if let Some(place) = statement.kind.address_mut() {
                place.memory = self.original(place.memory);
            }
        });
        // Aliases were added last, so the other handles stay as they are.
        let all = std::mem::take(&mut kernel.memories);
        for (_, info) in all.iter().filter(|(memory, _)| !self.0.contains_key(memory)) {
            kernel.memories.add(info.clone());
        }
    }
}
