//! The shortcuts that oxcl takes on NVIDIA's driver.

use std::sync::atomic::Ordering::Relaxed;

use oxcl::prelude::*;
use oxcl::{AtomicF32, Result};

use crate::common::devices;
use crate::common::harness::{is_rerun, output_of, rerun};
use crate::opencl;

#[test]
fn atomic_sums_keep_subnormals() -> Result<()> {
    #[kernel]
    fn add(terms: &[f32], sums: &[AtomicF32], before: &mut f32) {
        *before = sums[global_id(0)].fetch_add(terms[global_id(0)], Relaxed);
    }
    let (tiny, least, edge) = (f32::from_bits(0x7F_FFFF), f32::MIN_POSITIVE, 2f32.powi(-101));
    let numbers =
        [0.0, -0.0, tiny, -tiny, least, -1.5 * least, edge, -edge, edge.next_down(), -edge.next_up(), edge / 2.0, 1.0];
    let (terms, start): (Vec<f32>, Vec<f32>) = numbers.iter().flat_map(|&term| numbers.map(|sum| (term, sum))).unzip();
    let bits = |floats: &[f32]| floats.iter().map(|float| float.to_bits()).collect::<Vec<_>>();
    let expected: Vec<_> = start.iter().zip(&terms).map(|(sum, term)| sum + term).collect();
    for device in devices().into_iter().filter(|device| device.info().denormals) {
        let (mut sums, mut before) = (start.clone(), vec![0.0; start.len()]);
        add(&terms, &mut sums, &mut before).run(&device, terms.len())?;
        assert_eq!((bits(&sums), bits(&before)), (bits(&expected), bits(&start)), "on {device}");
    }
    Ok(())
}

/// If this fails, each launch that can panic has become a read slower, though none is wrong.
#[test]
fn nvidias_alarms_show_through_their_mapping() -> Result<()> {
    struct Printer;
    impl log::Log for Printer {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            println!("{}", record.args());
        }
        fn flush(&self) {}
    }
    if is_rerun() {
        log::set_logger(&Printer).map(|()| log::set_max_level(log::LevelFilter::Info)).unwrap();
        return Device::best().map(drop);
    }
    if opencl!().info().is_nvidia() {
        let (logged, _) = output_of(&mut rerun());
        assert!(logged.contains("opened") && !logged.contains("maps a copy"), "{logged}");
    }
    Ok(())
}
