//! A program for tests to start, on a system that has no Unix tools.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

fn main() -> io::Result<()> {
    let words: Vec<_> = env::args().skip(1).collect();
    let (role, rest) = words.split_first().expect("a role");
    let mut out = io::stdout().lock();
    match &**role {
        "words" => rest.iter().try_for_each(|word| write!(out, "<{word}>\r\n")),
        "variable" => writeln!(out, "<{}>", env::var(&rest[0]).unwrap_or_default()),
        "copy" => io::copy(&mut io::stdin(), &mut out).map(drop),
        "write" => fs::write(&rest[0], "written"),
        "lines" => (0..rest[0].parse::<u64>().unwrap()).try_for_each(|it| writeln!(out, "{it}")),
        #[expect(clippy::disallowed_methods, reason = "an exception's status is no `ExitCode`")]
        "exit" => std::process::exit(u32::from_str_radix(&rest[0], 16).unwrap() as i32),
        // The file stays locked for as long as the process lives.
        "hold" => {
            let file = fs::File::create(&rest[0])?;
            file.lock()?;
            thread::sleep(Duration::from_secs(120));
            Ok(())
        }
        "start" => {
            Command::new(env::current_exe()?).args(rest).stdin(Stdio::null()).status().map(drop)
        }
        _ => panic!("no role {role}"),
    }
}
