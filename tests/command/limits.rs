//! The system's own limits, as a cluster sets them.

use std::process::{Command, Output};

use crate::Desk;
use crate::common::{Design, Problem};

fn within(desk: &Desk, kibibytes: usize, arguments: &str) -> Output {
    let script = format!("ulimit -v {kibibytes}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_larsen")]).current_dir(desk.file(""));
    // One arena, or glibc's reservations would depend on the machine's cores.
    shell.env("MALLOC_ARENA_MAX", "1").output().unwrap()
}

#[test]
fn a_small_job_runs_on_many_threads_in_limited_address_space() {
    let desk = Desk::new();
    desk.write_problem("tall.csv", &Problem::draw(Design::Chain, 30_000, 20, 1));
    let output = within(&desk, 3_000_000, "fit tall.csv -r y --threads 48");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn memory_or_threads_that_the_system_refuses_are_an_error() {
    let desk = Desk::new();
    // The indicators fit in the address space, and then their cross-products do not.
    let rows = (0..9000).map(|i| format!("level{},{}\n", i % 8000, i % 7));
    desk.write("levels.csv", "site,y\n".to_owned() + &rows.collect::<String>());
    for (arguments, words) in [
        ("fit levels.csv -r y --categorical site --threads 1", "the system refused"),
        ("fit clean.csv -r score --threads 1024", "--threads"),
    ] {
        let output = within(&desk, 1_000_000, arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(words), "{message}");
    }
}
