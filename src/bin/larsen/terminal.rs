//! Notes, errors and progress on standard error.

use std::borrow::Cow;
use std::io::{IsTerminal, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use larsen::{Progress, Stage};

/// A job that is over sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// Whether a character could act on a terminal, or reorder the text around it.
pub fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes those characters as escapes, but for any that are `allowed`.
pub fn printable_except<'a>(text: &'a str, allowed: &[char]) -> Cow<'a, str> {
    let is_unsafe = |letter: char| is_unprintable(letter) && !allowed.contains(&letter);
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let shown = |letter: char| {
        if is_unsafe(letter) { letter.escape_default().to_string() } else { letter.to_string() }
    };
    text.chars().map(shown).collect()
}

pub fn printable(text: &str) -> Cow<'_, str> {
    printable_except(text, &[])
}

pub struct Terminal {
    quiet: bool,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        Self { quiet }
    }

    pub fn note(&self, message: &str) {
        if !self.quiet {
            Self::say("note", message);
        }
    }

    pub fn fail(&self, message: &str, status: u8) -> ExitCode {
        Self::say("error", message);
        ExitCode::from(status)
    }

    fn say(kind: &str, message: &str) {
        // There is nowhere to report that standard error is closed.
        let _ = writeln!(std::io::stderr(), "{kind}: {}", printable(message));
    }

    /// Runs a job, with a progress bar if it is slow and someone is watching.
    pub fn with_progress<T>(
        &self,
        job: impl FnOnce(&(dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> T,
    ) -> T {
        let (started, bar) = (Instant::now(), OnceLock::new());
        let watched = !self.quiet && std::io::stderr().is_terminal();
        let result = job(&|progress| {
            if watched && started.elapsed() > PATIENCE {
                let bar = bar.get_or_init(|| {
                    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}");
                    ProgressBar::no_length()
                        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                });
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
                bar.set_message(match progress.stage {
                    Stage::Rows => "rows",
                    Stage::Fits => "fits",
                    Stage::Points => "points",
                    _ => "variables",
                });
            }
            ControlFlow::Continue(())
        });
        bar.get().inspect(|bar| bar.finish_and_clear());
        result
    }
}
