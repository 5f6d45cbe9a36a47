//! A group whose members are the ranks of an MPI communicator.

use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

use mpi::datatype::{Equivalence, SystemDatatype};
use mpi::environment::{Threading, is_finalized, threading_support};
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};
use oxcl_runtime::api::{Device, DeviceKind, Error, KernelPanic, Result};

use super::group::{DeviceGroup, invalid};
use super::link::{Link, Message, fingerprint};
use super::shares;
use super::window::Byte;

/// MPI counts in 32 bits, so longer data goes in pieces.
const PIECE: usize = 1 << 30;

/// What a rank says of itself when all agree.
const SUCCEEDED: u64 = 0;
const FAILED: u64 = 1;
const LEFT: u64 = 2;

// SAFETY: it is one byte, which MPI only copies.
unsafe impl Equivalence for Byte {
    type Out = SystemDatatype;

    fn equivalent_datatype() -> SystemDatatype {
        u8::equivalent_datatype()
    }
}

impl DeviceGroup {
    /// A group of one device for each rank of `communicator`. Every rank calls this.
    ///
    /// The ranks on one machine share out its devices of the same model as [`Device::best`], unless `OXCL_DEVICE` is an
    /// index.
    ///
    /// All ranks then make the same calls on the group and its [`Sharded`](crate::Sharded) buffers in the same order,
    /// with the same grids and integer arguments, and get the same results and errors. A rank that calls something else,
    /// or drops its group early, causes an error on the others instead of a wait. Drop the group and its buffers before
    /// MPI is finalised.
    ///
    /// # Errors
    ///
    /// If a rank has no such device, or its device fails.
    pub fn over_mpi(communicator: &impl Communicator) -> Result<Self> {
        let place_on_machine = communicator.split_shared(communicator.rank()).rank() as usize;
        Self::of_ranks(communicator, device_for(place_on_machine))
    }

    /// Like [`over_mpi`](Self::over_mpi), where each rank chooses its own device.
    ///
    /// # Errors
    ///
    /// If a device fails.
    pub fn over_mpi_with(communicator: &impl Communicator, device: Device) -> Result<Self> {
        Self::of_ranks(communicator, Ok(device))
    }

    fn of_ranks(communicator: &impl Communicator, device: Result<Device>) -> Result<Self> {
        let owner = (threading_support() < Threading::Multiple).then(|| thread::current().id());
        let mut ranks = Ranks { communicator: ManuallyDrop::new(communicator.duplicate()), owner, broken: None };
        let (rank, size) = (ranks.rank(), ranks.communicator.size() as usize);
        let device = (&mut ranks as &mut dyn Link).agreed("device", device)?;

        let models = ranks.all_gather(&[fingerprint(shares::model(&device))]);
        let mut speeds = vec![1.0; size];
        if models.iter().any(|&model| model != models[0]) {
            let speed = (&mut ranks as &mut dyn Link).agreed("speed", shares::speed(&device))?;
            let measured = ranks.all_gather(&[speed.to_bits()]);
            let best_alike = |model: &u64| {
                let alike = models.iter().zip(&measured).filter(|(other, _)| *other == model);
                alike.map(|(_, &speed)| f64::from_bits(speed)).fold(0.0, f64::max)
            };
            speeds = models.iter().map(best_alike).collect();
        }
        Ok(Self::of(vec![device], rank, &speeds, None, Box::new(ranks)))
    }
}

fn device_for(place_on_machine: usize) -> Result<Device> {
    let best = Device::best()?;
    let by_index = std::env::var("OXCL_DEVICE").is_ok_and(|name| name.len() < 3 && name.parse::<usize>().is_ok());
    if by_index || best.kind() == DeviceKind::Host {
        return Ok(best);
    }
    let mut alike = Device::all()?;
    alike.retain(|device| device.info().unusable.is_none() && shares::model(device) == shares::model(&best));
    Ok(alike.swap_remove(place_on_machine % alike.len()))
}

struct Ranks {
    /// Our own, so that our messages never meet the program's.
    communicator: ManuallyDrop<SimpleCommunicator>,
    /// The only thread that may call MPI, unless any may.
    owner: Option<ThreadId>,
    /// Once a rank has left, nothing more can be agreed.
    broken: Option<Error>,
}

// SAFETY: the communicator is used only where `usable` allows, on a thread that MPI accepts calls from.
unsafe impl Send for Ranks {}

impl Ranks {
    fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    fn usable(&self) -> Result<()> {
        if self.owner.is_some_and(|owner| owner != thread::current().id()) {
            Err(invalid(
                "only the thread that made it may use it, unless MPI is initialised with `Threading::Multiple`",
            ))
        } else if is_finalized() {
            Err(invalid("MPI has been finalised"))
        } else {
            Ok(())
        }
    }

    fn all_gather(&self, words: &[u64]) -> Vec<u64> {
        let mut all = vec![0; words.len() * self.communicator.size() as usize];
        self.communicator.all_gather_into(words, &mut all[..]);
        all
    }

    fn broadcast_text(&self, rank: usize, text: &str) -> String {
        let (root, mut bytes) = (self.communicator.process_at_rank(rank as i32), text.as_bytes().to_vec());
        let mut len = bytes.len() as u64;
        root.broadcast_into(&mut len);
        bytes.resize(len as usize, 0);
        root.broadcast_into(&mut bytes[..]);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Gives every rank the error that `rank` has: a kernel's panic in full, and anything else as text.
    fn broadcast_error(&self, rank: usize, own: Option<Error>) -> Error {
        let own = own.filter(|_| rank == self.rank());
        let panic = own.as_ref().and_then(Error::as_panic);
        let mut words = panic.map_or([0; 6], |panic| {
            let [x, y, z] = panic.work_item.map(|id| id as u64);
            [1, panic.line.into(), panic.column.into(), x, y, z]
        });
        self.communicator.process_at_rank(rank as i32).broadcast_into(&mut words[..]);
        let error = if let [1, line, column, x, y, z] = words {
            let texts = panic.map_or([""; 3], |panic| [&*panic.kernel, &*panic.file, &*panic.message]);
            let [kernel, file, message] = texts.map(|text| self.broadcast_text(rank, text));
            KernelPanic::new(kernel, file, line as u32, column as u32, [x, y, z].map(|id| id as usize), message).into()
        } else {
            Error::Remote(self.broadcast_text(rank, &own.map(|error| error.to_string()).unwrap_or_default()))
        };
        Error::Rank { rank, error: Box::new(error) }
    }
}

impl Link for Ranks {
    fn agree(&mut self, step: u64, outcome: Result<()>) -> Result<()> {
        self.broken.clone().map_or_else(|| self.usable(), Err)?;
        let own =
            outcome.as_ref().map_or_else(|error| [FAILED, fingerprint(error.to_string())], |()| [SUCCEEDED, step]);
        let all = self.all_gather(&own);
        let all = all.as_chunks::<2>().0;
        let first = |status| all.iter().position(|said| said[0] == status);
        let on_rank = |rank, text: &str| Error::Rank { rank, error: Box::new(Error::Remote(text.to_owned())) };
        if let Some(rank) = first(LEFT) {
            return Err(self
                .broken
                .insert(on_rank(rank, "it dropped the group, perhaps after an error of its own"))
                .clone());
        }
        match (all.iter().position(|said| *said != all[0]), first(FAILED)) {
            (None, _) => outcome,
            (_, Some(rank)) => Err(self.broadcast_error(rank, outcome.err())),
            (Some(rank), None) => {
                Err(on_rank(rank, "its call, grid, lengths or integer arguments differ from those of rank 0"))
            }
        }
    }

    fn exchange(&mut self, messages: &mut [Message]) {
        let (rank, process) = (self.rank(), |member: usize| self.communicator.process_at_rank(member as i32));
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for Message { from, to, bytes } in messages {
                for piece in bytes.chunks_mut(PIECE) {
                    requests.push(WaitGuard::from(match *from == rank {
                        true => process(*to).immediate_send(scope, &*piece),
                        false => process(*from).immediate_receive_into(scope, piece),
                    }));
                }
            }
        });
    }

    fn broadcast(&mut self, member: usize, bytes: &mut [Byte]) {
        bytes
            .chunks_mut(PIECE)
            .for_each(|piece| self.communicator.process_at_rank(member as i32).broadcast_into(piece));
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        if self.usable().is_ok() {
            // This meets the others' own leaving, or else the start of whatever they would wait in for ever.
            if self.broken.is_none() {
                self.all_gather(&[LEFT, 0]);
            }
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.communicator) };
        }
    }
}
