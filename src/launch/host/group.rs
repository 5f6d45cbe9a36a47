//! Groups whose work-items wait for each other.

use std::cell::RefCell;
use std::ops::Range;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use oxcl_codegen::ir::fold;
use oxcl_runtime::api::Result;

use super::{Frame, Run, panic, position};
use crate::builtins::work_item::{Meeting, Outcome, Running, with_handover};

impl Run {
    /// Runs groups one after the other, by their numbers in row order.
    pub(super) fn groups(&self, mut groups: Range<usize>) -> Result<()> {
        let members: usize = self.geometry.group.iter().product();
        self.with_stacks(members + usize::from(self.outgrows_thread()), |stacks| {
            let (stacks, spare) = stacks.split_at_mut(members);
            let running = Running::enter(self.geometry);
            let mut run = || groups.try_for_each(|group| self.group(group, stacks, &running));
            // A `Local` is made between the work-items' turns, and passes through that stack.
            match spare.first_mut() {
                Some(stack) => corosensei::on_stack(stack, run),
                None => run(),
            }
        })
    }

    fn group(&self, group: usize, stacks: &mut [DefaultStack], running: &Running) -> Result<()> {
        let (size, shape) = (self.geometry.size, self.geometry.group);
        let corner = position(group, std::array::from_fn(|axis| self.ids[axis].len() / shape[axis]));
        let corner: [usize; 3] = std::array::from_fn(|axis| self.ids[axis].start + corner[axis] * shape[axis]);
        let renewals: Vec<_> = stacks.iter().map(|_| RefCell::default()).collect();
        let work_item = self.definition.work_item;

        // Dropped outside `catch`, since that unwinds the coroutines that a panic left waiting.
        let mut members: Vec<_> = (stacks.iter_mut().zip(&renewals).enumerate())
            .map(|(member, (stack, renewals))| {
                let local = position(member, shape);
                let id: [usize; 3] = std::array::from_fn(|axis| corner[axis] + local[axis]);
                let frame = Frame::new(&self.arguments, (id[2] * size[1] + id[1]) * size[0] + id[0], Some(renewals));
                let body = move |handover: &_, _| with_handover(handover, || work_item(&frame));
                // SAFETY: the coroutine is dropped before what it borrows, at the end of this function.
                (id, frame, unsafe { Coroutine::with_stack_unchecked(stack, body) })
            })
            .collect();

        panic::catch(&self.definition.declaration, || {
            let (mut outcomes, mut meetings) = (vec![Outcome::Nothing; members.len()], Vec::new());
            loop {
                for ((id, frame, coroutine), outcome) in members.iter_mut().zip(outcomes.drain(..)) {
                    running.switch_to(*id);
                    // SAFETY: every work-item came to the last meeting, so this one has not finished.
                    unsafe { frame.renew() };
                    if let CoroutineResult::Yield(meeting) = coroutine.resume(outcome) {
                        meetings.push(meeting);
                    }
                }
                if meetings.is_empty() {
                    return;
                }
                assert!(meetings.len() == members.len(), "only part of the group reached a barrier");
                settle(&meetings, &mut outcomes);
                meetings.clear();
            }
        })
    }
}

/// Gives each work-item of a group the outcome of the meeting that they have all come to.
fn settle(meetings: &[Meeting], outcomes: &mut Vec<Outcome>) {
    let operand = |meeting: &Meeting| match *meeting {
        Meeting::Combine(_, value) | Meeting::Broadcast { value, .. } | Meeting::Shuffle { value, .. } => value,
        _ => unreachable!("a whole group comes to the same meeting"),
    };
    let for_all = match meetings[0] {
        Meeting::Barrier => Outcome::Nothing,
        Meeting::Allocate(allocate) => Outcome::Memory(allocate()),
        Meeting::Broadcast { from, .. } => Outcome::Number(operand(&meetings[from])),
        Meeting::Shuffle { .. } => {
            return outcomes.extend(meetings.iter().map(|meeting| match *meeting {
                Meeting::Shuffle { from, .. } => Outcome::Number(operand(&meetings[from])),
                _ => unreachable!("a whole group comes to the same meeting"),
            }));
        }
        Meeting::Multiply(factors, _) => {
            let operand = |item: usize, at: usize| match &meetings[item] {
                Meeting::Multiply(_, operands) => operands[at],
                _ => unreachable!("a whole group comes to the same meeting"),
            };
            let sums = |item| Outcome::Sums(factors.multiply(item, operand).map(|sum| sum.bits));
            return outcomes.extend((0..meetings.len()).map(sums));
        }
        Meeting::Combine(op, _) => {
            let mut operands: Vec<_> = meetings.iter().map(operand).collect();
            fold::group(op, &mut operands);
            return outcomes.extend(operands.into_iter().map(Outcome::Number));
        }
    };
    outcomes.resize(meetings.len(), for_all);
}
