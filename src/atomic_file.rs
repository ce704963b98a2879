//! Writing a file so that a crash or a full disk leaves the old one whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};

pub(crate) fn write(
    file: &Path,
    contents: impl FnOnce(&mut BufWriter<&fs::File>) -> io::Result<()>,
) -> Result<()> {
    replace(file, contents).map_err(Error::io(file))
}

fn replace(
    file: &Path,
    contents: impl FnOnce(&mut BufWriter<&fs::File>) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |handle: &fs::File| {
        let mut writer = BufWriter::with_capacity(1 << 18, handle);
        contents(&mut writer)?;
        writer.flush()
    };
    let old = fs::metadata(file).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A pipe or a device has no contents to keep, and must not be renamed over.
        return fill(&fs::File::create(file)?);
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // Write through a symbolic link, not over it.
    let target = fs::canonicalize(file).or_else(|_| std::path::absolute(file))?;
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new()
        .prefix(".larsen-")
        .make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
