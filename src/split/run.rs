//! One launch on a group: check, partition, exchange, run.

use std::ops::Range;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use oxcl_codegen::lower::Parameter;
use oxcl_runtime::api::{Device, Error, Result};
use oxcl_runtime::launch::{Stream, room_for};

use super::group::{State, Team, Traffic};
use super::link::Message;
use super::lock;
use super::partition::{self, Part, Use};
use super::slices::StandIn;
use super::store::{Shards, Store, Transfer};
use crate::launch::argument::{Argument, Data};
use crate::launch::job::Job;
use crate::launch::target::run_unverified;
use crate::launch::verify;

pub fn run(team: &Arc<Team>, job: &Job<'_>) -> Result<()> {
    // Streams are locked before the team, for which a thread that holds one of them may be waiting.
    with_streams(&job.lowered.streams, &|| run_locked(team, job))
}

fn with_streams(streams: &[Stream], work: &dyn Fn() -> Result<()>) -> Result<()> {
    streams.split_first().map_or_else(work, |(first, rest)| first.locked(|| with_streams(rest, work)))
}

fn run_locked(team: &Arc<Team>, job: &Job<'_>) -> Result<()> {
    let State { link, partitions, learnt, traffic, .. } = &mut *lock(&team.state);
    let mut learnt = learnt.as_mut().filter(|_| job.arguments.iter().all(|argument| store_of(argument).is_none()));
    let shares =
        learnt.as_ref().and_then(|learnt| learnt.shares(partition::identity(job))).unwrap_or(&team.shares).to_vec();
    let buffers: Vec<_> = job.arguments.iter().map(|argument| store_of(argument).map(|store| store.number)).collect();
    let step = ("launch", job.definition.declaration.position, partition::numbers(job), buffers);

    let prepared = Running::new(team, job).and_then(|mut running| {
        let parts = partitions.of(job, &shares)?;
        let whole = team.is_one_process().then_some(&team.devices[..]);
        let snapshot = verify::before_split(job, whole, &|argument, bytes| running.read(argument, bytes))?;
        let (transfers, messages) = running.prepare(&parts)?;
        Ok((running, parts, snapshot, transfers, messages))
    });
    let (mut running, parts, snapshot, transfers, mut messages) = link.agreed(step, prepared)?;
    link.exchange(&mut messages);
    let outcome = running.receive(&transfers, &messages, traffic);
    let outcome = outcome.and_then(|()| running.run(&parts));
    let outcome = link.agreed("ran", outcome);
    running.account(&parts, outcome.is_ok());
    if let Some(snapshot) = snapshot {
        snapshot.compare(job, outcome.as_ref().err(), &|argument, bytes| running.read(argument, bytes))?;
    }

    let (moved, times): (Vec<Traffic>, Vec<_>) = outcome?.into_iter().unzip();
    for moved in moved {
        traffic.uploaded += moved.uploaded;
        traffic.downloaded += moved.downloaded;
    }
    if let Some(learnt) = learnt.as_mut().filter(|_| !parts.iter().any(Part::is_idle)) {
        learnt.observe(partition::identity(job), &shares, &times);
    }
    Ok(())
}

fn store_of<'a>(argument: &Argument<'a>) -> Option<&'a Store> {
    if let Data::Foreign(data) = argument.data { data.downcast_ref() } else { None }
}

/// A job, and the sharded buffers among its arguments.
struct Running<'a> {
    team: &'a Team,
    job: &'a Job<'a>,
    /// Each buffer once, though it may be read as several arguments.
    stores: Vec<(&'a Store, MutexGuard<'a, Shards>)>,
    /// For each argument, its place in `stores`.
    places: Vec<Option<usize>>,
}

/// A transfer that this process has an end of, and the place of its buffer.
type Pending = (usize, Transfer);

impl<'a> Running<'a> {
    fn new(team: &'a Arc<Team>, job: &'a Job<'a>) -> Result<Self> {
        let mut running = Self { team, job, stores: Vec::new(), places: Vec::new() };
        for (index, argument) in job.arguments.iter().enumerate() {
            let problem = match argument.data {
                _ if store_of(argument).is_some_and(|store| !Arc::ptr_eq(&store.team, team)) => {
                    Some("is sharded over another group")
                }
                Data::Buffer { .. } => {
                    Some("is a buffer of one device; pass a slice, or a sharded buffer from the group")
                }
                Data::Image { .. } => Some("is an image, which belongs to one device"),
                Data::Host(_) if argument.mutable && !team.is_one_process() => {
                    Some("is a slice in one rank's memory, so all ranks cannot write it; pass a sharded buffer")
                }
                _ => None,
            };
            if let Some(problem) = problem {
                let reason = format!("`{}` {problem}", job.parameter_name(index));
                return Err(Error::Argument { kernel: job.name().to_owned(), reason });
            }
            let place = store_of(argument).map(|store| running.place_of(store));
            running.places.push(place);
        }
        job.after.iter().try_for_each(|event| event.wait())?;
        Ok(running)
    }

    fn place_of(&mut self, store: &'a Store) -> usize {
        self.stores.iter().position(|known| std::ptr::eq(known.0, store)).unwrap_or_else(|| {
            self.stores.push((store, lock(&store.shards)));
            self.stores.len() - 1
        })
    }

    /// A copy of whole elements of a sharded argument, if this process has their current values.
    fn read(&self, argument: usize, bytes: Range<usize>) -> Option<Vec<u8>> {
        let (store, shards) = &self.stores[self.places[argument]?];
        let [start, end] = [bytes.start, bytes.end].map(|byte| (byte / store.element_bytes) as u64);
        let mut copy = room_for(bytes.len()).ok()?;
        for (member, elements) in shards.sources((start..end).into()) {
            let piece = shards.windows[self.team.local(member)?].read(&elements).ok()?;
            // SAFETY: these are the vector's own bytes.
            copy.append(&mut unsafe { verify::frozen(piece.as_ptr().cast(), piece.len()) });
        }
        Some(copy)
    }

    /// What a part does with a sharded buffer, through all the arguments that it is.
    fn use_of(&self, part: &Part, place: usize) -> Use {
        let uses = part.uses.iter().zip(&self.places).filter(|(_, other)| **other == Some(place));
        uses.fold(Use::default(), |all, (one, _)| Use {
            touched: all.touched.union(&one.touched),
            written: all.written.union(&one.written),
            needed: all.needed.union(&one.needed),
        })
    }

    /// Makes room for what the parts touch, and reads what other members need.
    fn prepare(&mut self, parts: &[Part]) -> Result<(Vec<Pending>, Vec<Message>)> {
        let (mut pending, mut messages) = (Vec::new(), Vec::new());
        for place in 0..self.stores.len() {
            for (member, part) in parts.iter().enumerate() {
                let Use { touched, needed, .. } = self.use_of(part, place);
                let (store, shards) = &mut self.stores[place];
                shards.make_room(self.team, member, &touched)?;
                for transfer in shards.transfers(member, &needed) {
                    if let Some(message) = shards.message(store, &transfer)? {
                        messages.push(message);
                        pending.push((place, transfer));
                    }
                }
            }
        }
        Ok((pending, messages))
    }

    fn receive(&mut self, pending: &[Pending], messages: &[Message], traffic: &mut Traffic) -> Result<()> {
        for ((place, transfer), message) in pending.iter().zip(messages) {
            if let Some(local) = self.team.local(transfer.to) {
                // SAFETY: the sender read these elements of the same buffer.
                let written = unsafe { self.stores[*place].1.windows[local].write(&transfer.elements, &message.bytes) };
                written.map_err(|error| self.team.blame(transfer.to, error))?;
                traffic.exchanged += message.bytes.len() as u64;
            }
        }
        Ok(())
    }

    /// Records who has what now. After a failure, a member is trusted only with what it had before.
    fn account(&mut self, parts: &[Part], succeeded: bool) {
        for place in 0..self.stores.len() {
            for (member, part) in parts.iter().enumerate() {
                let Use { needed, written, .. } = self.use_of(part, place);
                let shards = &mut self.stores[place].1;
                if succeeded {
                    shards.gained(member, &needed.union(&written));
                }
                shards.changed(member, &written);
            }
        }
    }

    /// Runs this process's parts at the same time, unless they print: this thread holds the streams.
    fn run(&self, parts: &[Part]) -> Result<Vec<(Traffic, Duration)>> {
        let team = self.team;
        let prepare =
            |(member, device)| self.stand_ins(device, &parts[member]).map_err(|error| team.blame(member, error));
        let stand_ins: Vec<_> = team.members().map(prepare).collect::<Result<_>>()?;
        let in_parallel = self.job.lowered.streams.is_empty();
        team.on_each(stand_ins, in_parallel, |member, device, stand_ins| {
            self.run_part(member, device, &parts[member], stand_ins)
        })
    }

    /// One for each argument, unless the part is idle.
    fn stand_ins(&self, device: &Device, part: &Part) -> Result<Vec<StandIn>> {
        let arguments = self.job.arguments.iter().zip(&self.job.lowered.parameters).zip(&part.uses);
        let stand_in = |((argument, parameter), used): ((&Argument<'_>, &Parameter), _)| match argument.data {
            Data::Host(_) if !matches!(parameter, Parameter::Ref(_)) => StandIn::new(device, argument, used),
            _ => Ok(StandIn::Original),
        };
        arguments.filter(|_| !part.is_idle()).map(stand_in).collect()
    }

    fn run_part(&self, member: usize, device: &Device, part: &Part, mut stand_ins: Vec<StandIn>) -> Result<Traffic> {
        let (job, mut moved) = (self.job, Traffic::default());
        if part.is_idle() {
            return Ok(moved);
        }
        let mut arguments = Vec::new();
        for (index, (argument, stand_in)) in job.arguments.iter().zip(&mut stand_ins).enumerate() {
            stand_in.upload(argument, &part.uses[index], &mut moved)?;
            let data = match self.places[index] {
                Some(place) => self.stores[place].1.windows[member - self.team.first].data(),
                None => stand_in.data(argument),
            };
            arguments.push(Argument { data, ..*argument });
        }
        let ids = part.ids.clone().map(|ids| ids.start as usize..ids.end as usize);
        let is_whole = ids == job.grid.size.map(|size| 0..size);
        run_unverified(
            &Job { arguments: &arguments, part: (!is_whole).then_some(ids), after: &[], ..job.clone() },
            device,
            None,
        )?;
        drop(arguments);

        for (index, stand_in) in stand_ins.iter().enumerate().filter(|(index, _)| self.places[*index].is_none()) {
            stand_in.download(&job.arguments[index], &part.uses[index], &mut moved)?;
        }
        Ok(moved)
    }
}
