//! `OXCL_VERIFY`. Each test has a process of its own, with the mode that it is about.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oxcl::prelude::*;
use oxcl::{DeviceGroup, Result, algo};

use crate::common::{devices, opencl};
use crate::{assert_error, gather, increment, is_rerun, output_of, panic_of, rerun};

/// Runs `body` in a process of its own for each mode, and gives what the last wrote to its standard output and error.
fn in_modes(modes: &[&str], body: impl FnOnce() -> Result<()>) -> Option<(String, String)> {
    if is_rerun() {
        body().unwrap();
        return None;
    }
    modes.iter().map(|mode| output_of(rerun().env("OXCL_VERIFY", mode))).reduce(|_, last| last)
}

#[device]
struct Stack {
    items: [u32; 8],
    used: usize,
}

#[device]
impl std::ops::Deref for Stack {
    type Target = [u32; 8];

    fn deref(&self) -> &[u32; 8] {
        &self.items
    }
}

/// Not marked, so the compiler finds the array's `len`.
impl Stack {
    fn len(&self) -> usize {
        self.used
    }
}

/// `used` to rustc, and 8 to the compiler.
#[device]
fn depth(used: u32) -> u32 {
    Stack { items: [0; 8], used: used as usize }.len() as u32
}

/// Each `N` is a kernel of its own, with a first launch of its own.
#[kernel]
fn depths<const N: usize>(used: &[u32], out: &mut [u32]) {
    let i = global_id(0);
    out[i] = depth(used[i]);
}

#[test]
fn an_unmarked_item_is_refused_and_nothing_changes() {
    in_modes(&["first"], || {
        let (device, mut out) = (Device::best()?, [1; 40]);
        let mut used = [8; 40];
        used[29] = 3;
        for device in [&device, &device, &Device::host()] {
            let finding = "after work-item [29, 0, 0], `out[29]` is 3 in rustc's build but 8 in oxcl's translation";
            assert_error!(depths::<0>(&used, &mut out).run(device, ..), Refused, "`depths`", finding, "unmarked item");
        }
        assert_error!(compute!(|i| out[i] = depth(used[i])).run(&Device::host(), ..), Refused, file!(), "`out[29]`");
        assert_eq!(out, [1; 40]);

        let (used, mut out) = (device.upload(&used)?, device.upload(&out)?);
        assert_error!(
            depths::<1>(&used.slice(20..), &mut out.slice_mut(..20)).run(&device, ..),
            Refused,
            "`out[9]` is 3"
        );
        assert_error!(depths::<2>(&used, &mut out).enqueue(&device.new_queue()?, ..), Refused, "verification");
        assert_error!(algo::iter(&used).map(device_fn!(|used| depth(used))).sum(), Refused, "verification");
        assert_eq!(out.to_vec()?, [1; 40]);

        let group = DeviceGroup::with_shares([(device.clone(), 1.0), (Device::host(), 1.0)])?;
        let (used, mut out) = (group.upload(&used.to_vec()?)?, group.filled(1, 40)?);
        assert_error!(depths::<3>(&used, &mut out).run(&group, ..), Refused, "`out[29]` is 3");
        assert_eq!(out.to_vec()?, [1; 40]);
        Ok(())
    });
}

#[test]
fn groups_images_and_huge_buffers_are_verified() {
    #[kernel(group_size = 64)]
    fn rotate(x: &mut u32) {
        let mut block = Local::<u32, 64>::new();
        block[local_id(0)] = depth(*x);
        barrier();
        *x = block[(local_id(0) + 1) % 64];
    }
    #[kernel]
    fn paint(from: &ImageView<u32>, to: &mut ImageView<u32>) {
        let (x, y) = (global_id(0), global_id(1));
        to.write(x, y, from.read(x, y).map(depth));
    }
    in_modes(&["first"], || {
        let (device, mut x) = (Device::best()?, [8; 256]);
        x[6] = 2;
        assert_error!(rotate(&mut x).run(&device, ..), Refused, "work-item [5, 0, 0], `x[5]` is 2");

        let mut pixels = vec![[8_u32; 4]; 300 * 200];
        pixels[300 * 200 - 1][2] = 5;
        let (from, mut to) = (device.upload_image(&pixels, [300, 200])?, device.blank_image::<[u32; 4]>([300, 200])?);
        let error = paint(&from, &mut to).run(&device, ..).unwrap_err().to_string();
        // A busy device may not hand the pixels over in time.
        assert!(
            ["[299, 199, 0], `to[59999][2]` is 5", "on stand-ins"].iter().any(|part| error.contains(part)),
            "{error}"
        );

        // The system supplies these pages only if they are touched.
        let (mut used, mut out) = (vec![0; 1 << 29], vec![0; 1 << 29]);
        (used[0], used[1 << 28]) = (8, 8);
        assert_error!(depths::<0>(&used, &mut out).run(&device, ..), Refused, "`out[536870911]` is 0");
        Ok(())
    });
}

#[test]
fn a_launch_that_shows_nothing_is_not_the_last_to_be_verified() {
    in_modes(&["first"], || {
        let device = Device::host();
        depths::<0>(&[], &mut []).run(&device, 0)?;
        panic_of(depths::<0>(&[], &mut [0]).run(&device, 1));
        assert_error!(depths::<0>(&[3], &mut [0]).run(&device, 1), Refused);

        depths::<1>(&[8], &mut [0]).run(&device, 1)?;
        depths::<1>(&[3], &mut [0]).run(&device, 1)
    });
}

#[test]
fn the_variable_turns_it_off_and_a_bad_value_is_an_error() {
    in_modes(&["off", "frist"], || {
        let result = depths::<0>(&[3], &mut [0]).run(&Device::host(), ..);
        if std::env::var("OXCL_VERIFY").is_ok_and(|mode| mode == "off") {
            return result;
        }
        assert_error!(result, Invalid, "`OXCL_VERIFY`", "\"frist\"", "`off`, `first` or `all`");
        Ok(())
    });
}

#[test]
fn all_compares_every_work_item_of_every_launch() {
    let Some(device) = opencl() else { return };
    in_modes(&["all"], || {
        let (mut used, mut out) = (vec![8; 1000], vec![0; 1000]);
        depths::<0>(&used, &mut out).run(&device, ..)?;
        used[777] = 2;
        let finding = "work-item [777, 0, 0], `out[777]` is 2";
        assert_error!(depths::<0>(&used, &mut out).run(&device, ..), Refused, finding, "unmarked item");
        let group = DeviceGroup::new([device.clone(), device.clone()])?;
        assert_error!(depths::<0>(&used, &mut group.zeros(1000)?).run(&group, ..), Refused, finding);
        assert_error!(
            depths::<0>(&device.upload(&used)?, &mut device.zeros(1000)?).enqueue(&device, ..),
            Refused,
            finding
        );
        Ok(())
    });
}

#[test]
fn what_is_unspecified_or_endless_raises_no_alarm_and_nothing_is_repeated() {
    #[kernel]
    fn chaos(x: &mut (f32, u32, [f32; 3])) {
        for _ in 0..20 {
            x.0 = (x.0 * 40.0).sin() + x.0.abs().powf(0.3).atanh().cos() * 0.01;
        }
        let zero = x.2[0];
        (x.1, x.2) = ((zero / zero).to_bits(), [zero.min(-zero), (-zero).max(zero), 1.1f32.powi(x.1 as i32)]);
    }
    #[kernel(fast_math)]
    fn rough(x: &mut f32) {
        *x = (*x * 7.0).sin() / (*x * *x + 0.1) - x.exp();
    }
    #[kernel]
    fn tickets(next: &[AtomicU32], sum: &[AtomicF32], order: &mut [u32]) {
        order[next[0].fetch_add(1, Relaxed) as usize] = global_id(0) as u32;
        sum[0].fetch_add(1.0 / (1 + global_id(0)) as f32, Relaxed);
    }
    #[kernel]
    fn wait_for_previous(done: &[AtomicU32]) {
        while done[0].load(Relaxed) as usize != global_id(0) {}
        done[0].fetch_add(1, Relaxed);
    }
    #[kernel]
    fn talk(x: &mut u32) {
        if *x % 2 == 1 {
            println!("<odd {x}>");
        }
    }
    let output = in_modes(&["first", "all"], || {
        wait_for_previous(&mut [0]).run(&Device::best()?, 1)?;
        for device in devices().into_iter().rev() {
            chaos(&mut Vec::from_iter((0..300).map(|i| (i as f32 / 300.0, i, [0.0; 3])))).run(&device, ..)?;
            rough(&mut Vec::from_iter((0..300).map(|i| i as f32 / 50.0))).run(&device, ..)?;
            let (mut next, mut sum) = ([0], [0.0]);
            tickets(&mut next, &mut sum, &mut [0; 500]).run(&device, 500)?;
            assert_eq!(next, [500]);
            talk(&mut [0, 1, 2]).run(&device, ..)?;
            assert_eq!(panic_of(gather(&[0, 9], &[5], &mut [0; 2]).run(&device, ..)).work_item, [1, 0, 0]);
        }
        Ok(())
    });
    let Some((stdout, stderr)) = output else { return };
    assert_eq!(stdout.matches("<odd 1>").count(), devices().len(), "{stdout}");
    assert!(!stderr.contains("panicked") && !stderr.contains("race"), "{stderr}");
}

#[test]
fn an_earlier_panic_is_left_for_whoever_depends_on_it() {
    in_modes(&["first", "all"], || {
        let device = Device::best()?;
        let (indices, table, mut out) = (device.upload(&[0, 9])?, device.upload(&[5])?, device.zeros::<u32>(2)?);
        gather(&indices, &table, &mut out).enqueue(&device, ..)?;
        increment(&mut out).enqueue(&device, ..)?;
        assert_eq!(panic_of(out.to_vec()).kernel, "gather");
        out.to_vec().map(drop)
    });
}

#[test]
#[allow(unsafe_code, reason = "only OpenCL itself has events that wait for the application")]
fn enqueue_does_not_wait_for_an_event_that_waits_for_it() {
    let Some(device) = opencl() else { return };
    in_modes(&["first", "all"], || {
        let (used, mut x) = (device.upload(&[3; 100])?, device.zeros::<u32>(100)?);
        let raw = cl3::event::create_user_event(device.raw()?.context).unwrap();
        // SAFETY: the event is live.
        let gate = unsafe { oxcl::Event::from_raw(&device, raw) }?;
        increment(&mut x).after(&gate).enqueue(&device, ..)?;
        assert_error!(depths::<0>(&used, &mut x).enqueue(&device, ..), Refused, "stand-ins");
        cl3::event::set_user_event_status(raw, cl3::event::CL_COMPLETE).unwrap();
        assert_eq!(x.to_vec()?, [1; 100]);
        Ok(())
    });
}

#[test]
fn a_race_that_is_seen_gets_one_warning_and_a_flag_gets_none() {
    const LINE: u32 = line!();
    #[kernel]
    fn tally(bins: &[u32], counts: &mut [u32]) {
        let before = counts[bins[global_id(0)] as usize];
        counts[bins[global_id(0)] as usize] = before + 1;
        println!("counted");
    }
    #[kernel]
    fn mark(bins: &[u32], round: u32, seen: &mut [u32], any: &mut [bool]) {
        let bin = bins[global_id(0)] as usize;
        if seen[bin] != round {
            seen[bin] = round;
        }
        any[bin / 8] = true;
    }
    let output = in_modes(&["first"], || {
        for _ in 0..2 {
            tally(&[0, 2, 1, 2], &mut [0; 3]).run(&Device::host(), 4)?;
            mark(&[0, 2, 1, 2], 7, &mut [0; 3], &mut [false]).run(&Device::host(), 4)?;
        }
        Ok(())
    });
    let Some((stdout, stderr)) = output else { return };
    assert_eq!(stdout.matches("counted").count(), 8, "{stdout}");
    assert_eq!(stderr.matches("warning").count(), usize::from(cfg!(debug_assertions)), "{stderr}");
    let places = [3, 4].map(|below| format!("{}:{}:", file!(), LINE + below));
    for part in ["`tally` has a race", "[1, 0, 0]", "[3, 0, 0]", &places[0], &places[1]] {
        assert!(stderr.contains(part) || !cfg!(debug_assertions), "{stderr}");
    }
}

#[test]
fn the_applications_panic_hook_sees_no_panic_of_verifications() {
    static SEEN: AtomicU32 = AtomicU32::new(0);
    let Some(device) = opencl() else { return };
    in_modes(&["first", "all"], || {
        increment(&mut [0]).run(&device, ..)?;
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| _ = SEEN.fetch_add(1, Relaxed)));
        let result = gather(&[0, 9], &[5], &mut [0; 2]).run(&device, ..);
        std::panic::set_hook(earlier);
        assert_eq!((panic_of(result).work_item, SEEN.load(Relaxed)), ([1, 0, 0], 0));
        Ok(())
    });
}
