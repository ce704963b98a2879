//! The real binary, run as a user runs it.

#[path = "../common/mod.rs"]
mod common;
mod deploying;
mod docs;
mod evidence;
#[cfg(target_os = "linux")]
mod limits;
mod penalties;
mod reading;
mod released;
mod results;
mod sparse;
mod writing;

use std::process::{Command, Output, Stdio};

use serde_json::Value;

const CLEAN: &str =
    "dose,größe,score\n1.5,170,3.25\n2.5,165,4.5\n0.5,180,1.75\n4,172,7.5\n3.25,158,5\n";

/// A folder to run in, which starts with `clean.csv` and `diabetes.csv`.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("clean.csv", CLEAN);
        desk.write("diabetes.csv", include_str!("../../src/design/diabetes.csv"));
        desk
    }

    fn file(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.file(name), contents).unwrap();
    }

    /// A table with the columns x1, x2, … and y.
    fn write_problem(&self, name: &str, problem: &common::Problem) {
        let header = problem.data().names().join(",") + ",y\n";
        let row = |i: usize| {
            let cells =
                problem.x.row(i).iter().map(|value| format!("{value:e},")).collect::<String>();
            format!("{cells}{:e}\n", problem.y[i])
        };
        self.write(name, header + &(0..problem.y.len()).map(row).collect::<String>());
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.file(name)).unwrap()
    }

    /// The arguments are split at spaces, but for those within double quotes.
    fn command(&self, arguments: &str) -> Command {
        let parts = arguments.split('"').enumerate();
        let words =
            parts.flat_map(
                |(i, part)| if i % 2 == 1 { vec![part] } else { part.split_whitespace().collect() },
            );
        let mut command = Command::new(env!("CARGO_BIN_EXE_larsen"));
        command.args(words).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    fn call(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output and standard error of a run that succeeds.
    #[track_caller]
    fn run(&self, arguments: &str) -> (String, String) {
        let output = self.call(arguments);
        let (out, err) =
            (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        assert!(output.status.success(), "larsen {arguments}: {err}");
        (out, err)
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --format json")).0).unwrap()
    }

    /// Fits, and returns the terms and every knot's coefficients.
    #[track_caller]
    fn fitted(&self, arguments: &str) -> Value {
        self.run(&format!("fit {arguments} --lambda2 0.1 --output path.json"));
        self.json("coef path.json")
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, status: i32, words: &[&str]) {
        let output = self.call(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "larsen {arguments}: {message}");
        assert!(
            output.stdout.is_empty() && words.iter().all(|word| message.contains(word)),
            "{message:?} lacks one of {words:?}"
        );
    }
}
