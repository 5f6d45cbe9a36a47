//! What kernels print, and what they do not.

use oxcl::prelude::*;

use crate::common::devices;
use crate::{gather, in_own_process, panic_of};

#[test]
fn prints_keep_their_text_and_stream() {
    #[kernel]
    fn talk(values: &[f32]) {
        let i = global_id(0);
        println!("<{i}: {:.1} is \"100%s\" \\ {{ü}} */", values[i]);
        if i == 1 {
            eprintln!("<{:#x}", 255 + i);
            dbg!(values[i] * 2.0);
        }
    }
    let Some((stdout, stderr)) = in_own_process(|| {
        for device in devices() {
            talk(&[0.5, -2.0]).run(&device, 2).unwrap();
            let values = device.upload(&[7.0]).unwrap();
            talk(&values).enqueue(&device, 1).unwrap().wait().unwrap();
        }
    }) else {
        return;
    };
    for start in ["<0: 0.5", "<1: -2.0", "<0: 7.0"] {
        assert_eq!(stdout.matches(&format!("{start} is \"100%s\" \\ {{ü}} */\n")).count(), devices().len(), "{stdout}");
    }
    for line in ["<0x100\n", &format!("[{}:16:13] values[i] * 2.0 = -4.0\n", file!())] {
        assert_eq!(stderr.matches(line).count(), devices().len(), "{stderr}");
    }
}

#[test]
fn what_was_printed_before_a_panic_is_kept() {
    #[kernel]
    fn last_words(divisor: u32, out: &mut u32) {
        println!("dividing by {divisor}");
        *out /= divisor;
    }
    let Some((stdout, _)) = in_own_process(|| {
        for device in devices() {
            panic_of(last_words(0, &mut [1]).run(&device, ..));
        }
    }) else {
        return;
    };
    assert_eq!(stdout.matches("dividing by 0\n").count(), devices().len(), "{stdout}");
}

#[test]
fn prints_past_a_devices_room_are_counted() {
    const LINES: usize = 100_000;
    #[kernel]
    fn flood() {
        println!("<{}", global_id(0));
    }
    let Some(device) = crate::common::opencl() else { return };
    let Some((stdout, stderr)) = in_own_process(|| flood().run(&device, LINES).unwrap()) else { return };
    let dropped = LINES - stdout.matches('<').count();
    assert!(stderr.contains(&format!("kernel `flood` printed {dropped} more times")), "{stderr}");
}

#[test]
fn a_panic_on_the_host_is_quiet_and_other_panics_are_not() {
    let Some((_, stderr)) = in_own_process(|| {
        let fail = || panic_of(gather(&[1], &[0], &mut [0]).run(&Device::host(), ..));
        let first = fail();
        std::panic::set_hook(Box::new(|info| eprintln!("the hook saw {:?}", info.payload_as_str())));
        assert_eq!(fail(), first);
        std::panic::catch_unwind(|| panic!("a mistake")).unwrap_err();
    }) else {
        return;
    };
    assert_eq!(stderr, "the hook saw Some(\"a mistake\")\n");
}
