//! Several devices as one target.

use std::fmt;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use oxcl_runtime::api::{Device, Error, Result};

use super::link::{Alone, Link};
use super::partition::Partitions;
use super::shares::{self, Learnt};
use super::{lock, run};
use crate::launch::job::Job;
use crate::launch::target::{RunJob, Target};

/// Several devices that run one launch together, each its own part of the grid.
///
/// The kernel is unchanged, and its ids stay those of the whole grid. Each device is sent only what its part can read,
/// and gives back only what it can write. To keep data on the devices between launches, put it in a
/// [`Sharded`](crate::Sharded) buffer.
///
/// ```
/// # use oxcl::prelude::*;
/// let group = oxcl::DeviceGroup::new([Device::best()?])?; // or `Device::all()?`
/// let mut squares = vec![0; 1000];
/// compute!(|i| squares[i] = i * i).run(&group, 1000)?;
/// assert_eq!(squares[999], 998_001);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// A launch is refused with [`Error::Split`] unless the compiler can prove that no part touches what another writes. A
/// failure in one part is an [`Error::Part`], once all parts have ended. Clones are the same group, and operations on it
/// from several threads take turns.
#[derive(Clone)]
pub struct DeviceGroup(pub(super) Arc<Team>);

/// The bytes that a [`DeviceGroup`] has moved for this process, from when it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// From slices on the host to the devices.
    pub uploaded: u64,
    /// From the devices to slices and vectors on the host.
    pub downloaded: u64,
    /// Received by this process's devices from other members, for sharded buffers: halos, mostly.
    pub exchanged: u64,
}

pub(super) struct Team {
    /// This process's devices, which are the members from `first` on.
    pub devices: Vec<Device>,
    pub first: usize,
    /// One for each member. They add up to 1.
    pub shares: Vec<f64>,
    /// Held for the whole of an operation.
    pub state: Mutex<State>,
}

pub(super) struct State {
    pub link: Box<dyn Link>,
    pub partitions: Partitions,
    /// `None` where the shares are fixed.
    pub learnt: Option<Learnt>,
    pub traffic: Traffic,
    /// How many sharded buffers were made, which numbers them alike in every process.
    pub buffers: u64,
}

pub(super) fn invalid(reason: impl Into<String>) -> Error {
    Error::Invalid { what: "device group", reason: reason.into() }
}

fn check_members(devices: &[Device]) -> Result<()> {
    if devices.is_empty() {
        return Err(invalid("it has no devices; `Device::all()` is empty where no OpenCL driver is installed"));
    }
    Ok(())
}

impl DeviceGroup {
    /// A group that shares work by measured speed.
    ///
    /// Devices of different models are timed on a small kernel now. Launches on host slices then adjust the shares for
    /// their kernel; launches on sharded buffers keep them, so that the data can stay where it is.
    ///
    /// # Errors
    ///
    /// If there is no device, or if a device fails.
    pub fn new(devices: impl IntoIterator<Item = Device>) -> Result<Self> {
        let devices: Vec<Device> = devices.into_iter().collect();
        check_members(&devices)?;
        let first_alike = |device| devices.iter().position(|other| shares::model(other) == shares::model(device));
        let mut speeds = vec![1.0; devices.len()];
        if devices.iter().any(|device| first_alike(device) != Some(0)) {
            for (member, device) in devices.iter().enumerate() {
                speeds[member] = match first_alike(device).filter(|&first| first < member) {
                    Some(first) => speeds[first],
                    None => shares::speed(device).map_err(|error| blame(member, device, error))?,
                };
            }
        }
        Ok(Self::of(devices, 0, &speeds, Some(Learnt::default()), Box::new(Alone)))
    }

    /// A group that always shares work in these proportions, such as `[(gpu, 9.0), (cpu, 1.0)]`.
    ///
    /// # Errors
    ///
    /// If there is no device, or if a share is not a positive number.
    pub fn with_shares(members: impl IntoIterator<Item = (Device, f64)>) -> Result<Self> {
        let (devices, shares): (Vec<Device>, Vec<f64>) = members.into_iter().unzip();
        check_members(&devices)?;
        if !(shares.iter().all(|&share| share > 0.0) && shares.iter().sum::<f64>().is_finite()) {
            return Err(invalid(format!("its shares must be positive and finite, but are {shares:?}")));
        }
        Ok(Self::of(devices, 0, &shares, None, Box::new(Alone)))
    }

    pub(super) fn of(
        devices: Vec<Device>,
        first: usize,
        weights: &[f64],
        learnt: Option<Learnt>,
        link: Box<dyn Link>,
    ) -> Self {
        let state = State { link, partitions: Partitions::default(), learnt, traffic: Traffic::default(), buffers: 0 };
        Self(Arc::new(Team { devices, first, shares: shares::normalised(weights), state: Mutex::new(state) }))
    }

    /// The devices that this process has in the group.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// The fraction of a sharded buffer that each device gets, or under MPI each rank.
    pub fn shares(&self) -> &[f64] {
        &self.0.shares
    }

    /// The bytes moved so far.
    pub fn traffic(&self) -> Traffic {
        lock(&self.0.state).traffic
    }
}

fn blame(index: usize, device: &Device, error: Error) -> Error {
    Error::Part { index, device: device.name().to_owned(), error: Box::new(error) }
}

impl Team {
    /// The place of a member among this process's devices.
    pub fn local(&self, member: usize) -> Option<usize> {
        member.checked_sub(self.first).filter(|&local| local < self.devices.len())
    }

    pub fn is_one_process(&self) -> bool {
        self.devices.len() == self.shares.len()
    }

    /// Names the device that failed. Under MPI the link names the rank instead.
    pub fn blame(&self, member: usize, error: Error) -> Error {
        if self.is_one_process() { blame(member, &self.devices[member], error) } else { error }
    }

    /// This process's members and their devices.
    pub fn members(&self) -> impl Iterator<Item = (usize, &Device)> {
        (self.first..).zip(&self.devices)
    }

    /// Works on one task for each of this process's members, and times that. It gives the first error once all have
    /// ended.
    pub fn on_each<Task: Send, T: Send>(
        &self,
        tasks: impl IntoIterator<Item = Task>,
        in_parallel: bool,
        work: impl Fn(usize, &Device, Task) -> Result<T> + Sync,
    ) -> Result<Vec<(T, Duration)>> {
        // A task stays here until it starts, since a thread that the system refuses does not give its closure back.
        let tasks: Vec<_> = self.members().zip(tasks).map(|task| Mutex::new(Some(task))).collect();
        let timed = &|index: usize| {
            let ((member, device), task) = lock(&tasks[index]).take().expect("each task runs once");
            let start = Instant::now();
            let result = work(member, device, task).map_err(|error| self.blame(member, error))?;
            Ok((result, start.elapsed()))
        };
        let results: Vec<_> = thread::scope(|scope| {
            let spawn = |index| thread::Builder::new().spawn_scoped(scope, move || timed(index)).ok();
            let threads: Vec<_> =
                (0..tasks.len()).map(|index| if in_parallel && index > 0 { spawn(index) } else { None }).collect();
            let finish = |(index, thread): (usize, Option<thread::ScopedJoinHandle<'_, _>>)| match thread {
                Some(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                None => timed(index),
            };
            threads.into_iter().enumerate().map(finish).collect()
        });
        results.into_iter().collect()
    }
}

impl Target for DeviceGroup {}

impl RunJob for DeviceGroup {
    fn run(&self, job: &Job<'_>) -> Result<()> {
        run::run(&self.0, job)
    }
}

impl fmt::Debug for DeviceGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceGroup").field("devices", &self.devices()).field("shares", &self.shares()).finish()
    }
}
