//! The assumptions of `cli/build.rs` and `cli/launcher.rs`, which a new toolchain could break.

use std::process::Command;

use crate::support::{BINARY, Finish, Scratch, program};

#[path = "../../cli/build.rs"]
#[expect(dead_code, reason = "its `main` is Cargo's")]
mod build;

/// Says whether a library is loaded, and whether starting a child in another folder forks.
const PROBE: &str = r#"
unsafe extern "C" {
    fn pthread_atfork(prepare: extern "C" fn(), parent: usize, child: usize) -> i32;
}
extern "C" fn forking() {
    println!("forked");
}
fn main() {
    unsafe { pthread_atfork(forking, 0, 0) };
    let start = || std::process::Command::new("/bin/true").current_dir("/").status().unwrap();
    assert!(std::thread::spawn(start).join().unwrap().success());
    assert!(std::panic::catch_unwind(|| panic!()).is_err());
    println!("shared: {}", std::fs::read_to_string("/proc/self/maps").unwrap().contains(".so"));
}
"#;

#[test]
fn the_releases_link_arguments_give_a_static_binary_that_spawns_and_unwinds() {
    let Some(rustc) = program("rustc") else { return };
    let scratch = Scratch::new();
    // Without glibc's archives a release is linked as usual, and nothing is assumed.
    let Some(arguments) = build::link_arguments(scratch.path()).unwrap() else { return };
    let probe = scratch.path().join("probe");
    let mut rustc = Command::new(rustc);
    rustc.arg(scratch.write("probe.rs", PROBE)).args(["--edition=2024", "-o"]).arg(&probe);
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}"))).finish().exits(0);
    assert_eq!(Command::new(probe).finish().exits(0).stdout, "shared: false\n");
}

#[test]
fn python_finds_the_launcher_at_the_end_of_a_stripped_binary() {
    let (Some(strip), Some(python)) = (program("strip"), program("python3")) else { return };
    let scratch = Scratch::new();
    let lit = scratch.path().join("llvm-lit");
    Command::new(strip).args([BINARY, "-o"]).arg(&lit).finish().exits(0);
    let test = scratch.write("a.test", "RUN: true\n");
    Command::new(python).arg(lit).arg("-sv").arg(test).finish().exits(0).prints("Passed: 1");
}
