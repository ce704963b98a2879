//! The `larsen` command.

mod args;
mod commands;
mod design;
mod failure;
mod outputs;
mod report;
mod sparse;
mod table;
mod terminal;

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use commands::Session;
use failure::{Failure, Result};
use terminal::Terminal;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let terminal = Terminal::new(cli.quiet);
    match run(cli, &terminal) {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Data(message)) => terminal.fail(&message, 1),
        Err(Failure::Usage(message)) => terminal.fail(&message, 2),
    }
}

fn run(cli: Cli, terminal: &Terminal) -> Result<()> {
    larsen::start_threads(cli.threads.unwrap_or(0).into())?;
    let memory_limit = cli.memory_limit.unwrap_or_else(larsen::default_memory_limit);
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    let mut session = Session { terminal, format: cli.format, memory_limit, out: &mut out };
    match cli.command {
        Command::Fit(args) => session.fit(&args)?,
        Command::Cv(args) => session.cv(&args)?,
        Command::Stability(args) => session.stability(&args)?,
        Command::Knots(args) => session.knots(&args)?,
        Command::Coef(args) => session.coef(&args)?,
        Command::Predict(args) => session.predict(&args)?,
        Command::Score(args) => session.score(&args)?,
        Command::Export(args) => session.export(&args)?,
        Command::Plot(args) => session.plot(&args)?,
        Command::Demo(args) => session.demo(&args)?,
        Command::Completions { shell } => {
            // The generator panics on a write error, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "larsen", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(out.flush()?)
}
