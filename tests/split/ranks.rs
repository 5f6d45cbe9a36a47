//! Four ranks on this machine. Each test starts itself again under `mpirun`.

use std::process::Command;

use oxcl::mpi::topology::SimpleCommunicator;
use oxcl::mpi::traits::Communicator;
use oxcl::prelude::*;
use oxcl::{DeviceGroup, Error};

use super::*;

const RANKS: usize = 4;

/// Runs `body` on every rank, and gives what each returned. On a rank it gives `None`.
fn on_ranks(body: impl FnOnce(&SimpleCommunicator, usize) -> String) -> Option<Vec<String>> {
    const REPORTS: &str = "OXCL_TEST_RANK_REPORTS";
    opencl_devices();
    if let Some(folder) = std::env::var_os(REPORTS) {
        let universe = oxcl::mpi::initialize().unwrap();
        let rank = universe.world().rank() as usize;
        let report = body(&universe.world(), rank);
        std::fs::write(std::path::Path::new(&folder).join(rank.to_string()), report).unwrap();
        return None;
    }
    let (folder, thread) = (tempfile::tempdir().unwrap(), std::thread::current());
    let output = Command::new("mpirun")
        .args(["-n", &RANKS.to_string()])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", thread.name().unwrap(), "--nocapture"])
        .env(REPORTS, folder.path())
        // Only shared memory and loopback, and an end to any rank that waits for ever.
        .envs([("HYDRA_LAUNCHER", "fork"), ("HYDRA_IFACE", "lo"), ("UCX_TLS", "self,sm"), ("MPIEXEC_TIMEOUT", "240")])
        .output()
        .expect("`mpirun` is installed");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    Some((0..RANKS).map(|rank| std::fs::read_to_string(folder.path().join(rank.to_string())).unwrap()).collect())
}

#[test]
fn ranks_exchange_only_halos_and_get_the_bits_of_one_device() {
    let reports = on_ranks(|world, _| {
        let group = DeviceGroup::over_mpi(world).unwrap();
        // Rows that four do not divide, and fewer rows than ranks.
        let exchanged = [[40, 31], [40, 601], [40, 3]].map(|grid| {
            let ((plate, exchanged), expected) = (relaxed_on(&group, grid, 1, 4), relaxed(grid, 1, 4));
            assert!(plate.to_vec().unwrap() == expected);
            assert_eq!(plate.max().unwrap(), expected.into_iter().reduce(f32::max));
            if group.devices()[0].kind() != DeviceKind::Host {
                assert!(plate.shard_lens()[0] <= plate.len() / 4 + 300);
            }
            exchanged
        });
        format!("{exchanged:?}")
    });
    let Some(reports) = reports else { return };
    assert_eq!(reports, ["[160, 160, 160]", "[320, 320, 320]", "[320, 320, 160]", "[160, 160, 0]"]);
}

#[test]
fn every_rank_gets_the_same_error_and_none_waits() {
    let reports = on_ranks(|world, rank| {
        let group = DeviceGroup::over_mpi(world).unwrap();
        let mut values = group.zeros::<u32>(100).unwrap();
        let panicked = stumble(&mut values, 60).run(&group, ..).unwrap_err();
        assert!(matches!(panicked, Error::Rank { rank: 2, .. }), "{panicked}");
        assert_eq!(panicked.as_panic().unwrap().work_item, [60, 0, 0]);

        let out_of_step = stumble(&mut values, if rank == 3 { 101 } else { 100 }).run(&group, ..).unwrap_err();
        let own_slice = stumble(&mut vec![0; 100], 100).run(&group, ..).unwrap_err();
        let failing = |_: oxcl::BufferSlice<'_, u32>| {
            if rank == 1 { Device::host().zeros::<u8>(usize::MAX).map(|_| 0) } else { Ok(0) }
        };
        let failed = values.reduce_shards(failing, u32::max).unwrap_err();

        values.write(.., &[1; 100]).unwrap();
        stumble(&mut values, 100).run(&group, ..).unwrap();
        assert_eq!(values.read(20..80).unwrap(), [2; 60]);
        [panicked, out_of_step, own_slice, failed].map(|error| error.to_string()).join("\n")
    });
    let Some(reports) = reports else { return };
    assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    let expected = ["stumbled at 60", "on rank 3: its call", "pass a sharded buffer", "on rank 1: "];
    assert_eq!(
        reports[0].lines().zip(expected).filter(|(line, part)| line.contains(part)).count(),
        4,
        "{}",
        reports[0]
    );
}

#[test]
fn a_rank_whose_own_code_panics_ends_the_others_with_an_error() {
    let reports = on_ranks(|world, rank| {
        let work = std::panic::AssertUnwindSafe(|| {
            let group = DeviceGroup::over_mpi_with(world, Device::host())?;
            let mut values = group.zeros::<u32>(100)?;
            assert_ne!(rank, 1, "this rank is meant to fail");
            stumble(&mut values, 100).run(&group, ..)
        });
        std::panic::catch_unwind(work).map_or("panicked".to_owned(), |result| result.unwrap_err().to_string())
    });
    let Some(reports) = reports else { return };
    let left = "on rank 1: it dropped the group, perhaps after an error of its own";
    assert_eq!(reports, [left, "panicked", left, left]);
}
