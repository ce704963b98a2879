//! Refusing, before the work starts, an output that cannot or must not be written.

use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::failure::{Failure, Result};

pub fn check(outputs: &[Option<&Path>], inputs: &[&Path]) -> Result<()> {
    if outputs.iter().flatten().filter(|output| is_stdout(output)).count() > 1 {
        return Err(Failure::Usage(
            "only one output can go to standard output; give the others a file name".into(),
        ));
    }
    let mut targets: Vec<PathBuf> = Vec::new();
    for output in outputs.iter().flatten().filter(|output| output.as_os_str() != "-") {
        let refuse = |why: &str| Failure::Data(format!("cannot write {}: {why}", output.display()));
        let existing = std::fs::metadata(output).ok();
        if existing.as_ref().is_some_and(|found| found.is_dir())
            || output.to_string_lossy().ends_with('/')
        {
            return Err(refuse("it is a folder; give a file name"));
        }
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            continue;
        }
        if inputs.iter().any(|input| is_same(input, output)) {
            return Err(refuse("it is the input file; choose another name"));
        }
        if existing.as_ref().is_some_and(|found| found.permissions().readonly()) {
            return Err(refuse("it is read-only; choose another name"));
        }
        let absolute = output
            .canonicalize()
            .or_else(|_| std::path::absolute(output))
            .map_err(|e| refuse(&e.to_string()))?;
        let (Some(folder), Some(name)) = (absolute.parent(), absolute.file_name()) else {
            return Err(refuse("it is a folder; give a file name"));
        };
        let folder = folder
            .canonicalize()
            .map_err(|_| refuse("its folder does not exist; create it first"))?;
        let in_place = || std::fs::File::options().write(true).open(&absolute);
        if let Err(error) = tempfile::tempfile_in(&folder)
            && in_place().is_err()
        {
            return Err(refuse(&format!("its folder takes no new file ({})", error.kind())));
        }
        if targets.contains(&folder.join(name)) {
            return Err(Failure::Usage(format!(
                "{} is named for two outputs; give each its own file",
                output.display()
            )));
        }
        targets.push(folder.join(name));
    }
    Ok(())
}

fn is_same(input: &Path, output: &Path) -> bool {
    // Opening a pipe just to compare it would disturb its writer.
    let input = match input.as_os_str() == "-" {
        true => Handle::stdin().ok(),
        false => input.is_file().then(|| Handle::from_path(input).ok()).flatten(),
    };
    input.is_some() && input == Handle::from_path(output).ok()
}

/// Whether a name means standard output, or is the file that it was sent to.
pub fn is_stdout(file: &Path) -> bool {
    let is_its_file =
        || Handle::from_path(file).is_ok_and(|own| Handle::stdout().ok() == Some(own));
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| file.as_os_str() == *name)
        || (file.is_file() && is_its_file())
}
