//! The files that a command writes, any one of which may be standard output.

mod check;

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use larsen::{CoefficientPlot, CvPlot, PathPlot, PredictionPlot, SideBySide, StabilityPlot, Tuned};
use signal_hook::consts::{SIGINT, SIGTERM};

pub use check::{check, is_stdout};

use crate::failure::Result;
use crate::report::write_json;

pub trait Output {
    fn save_to(&self, file: &Path) -> Result<()> {
        let mut text = Vec::new();
        self.print(&mut text)?;
        Ok(larsen::replace_file(file, &text)?)
    }

    fn print(&self, out: &mut dyn Write) -> Result<()>;
}

macro_rules! outputs {
    ($($kind:ty),* => |$own:ident, $out:ident| $print:expr) => {$(
        impl Output for $kind {
            fn save_to(&self, file: &Path) -> Result<()> {
                Ok(self.save(file)?)
            }

            fn print(&self, $out: &mut dyn Write) -> Result<()> {
                let $own = self;
                Ok($print?)
            }
        }
    )*};
}

outputs!(larsen::Path, Tuned => |saved, out| write_json(out, saved));
outputs!(PathPlot, CvPlot<'_>, SideBySide, CoefficientPlot, PredictionPlot, StabilityPlot<'_> => |plot, out| out.write_all(plot.to_svg()?.as_bytes()));

/// Saves to a file. Ctrl-C takes effect once that is done, and so leaves no draft.
pub fn save(output: &dyn Output, file: &Path) -> Result<()> {
    static SIGNALS: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
        let (acts_at_once, received) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for signal in [SIGINT, SIGTERM] {
            // Without these handlers the file is still saved, and a signal still stops the command.
            let _ = signal_hook::flag::register_conditional_default(signal, acts_at_once.clone())
                .and_then(|_| {
                    signal_hook::flag::register_usize(
                        signal,
                        Arc::clone(&received),
                        signal as usize,
                    )
                });
        }
        (acts_at_once, received)
    });

    // A pipe has no draft, and may block for ever.
    if file.exists() && !file.is_file() {
        return output.save_to(file);
    }
    let (acts_at_once, received) = &*SIGNALS;
    acts_at_once.store(false, Ordering::SeqCst);
    let saved = output.save_to(file);
    acts_at_once.store(true, Ordering::SeqCst);
    match received.load(Ordering::SeqCst) {
        0 => saved,
        signal => Ok(signal_hook::low_level::emulate_default_handler(signal as i32)?),
    }
}
