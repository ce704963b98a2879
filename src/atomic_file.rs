//! Writing a file so that a crash or a full disk leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) fn write(
    file: &Path,
    contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let fill = |handle: &File| {
        let mut writer = BufWriter::with_capacity(1 << 18, handle);
        contents(&mut writer)?;
        writer.flush()
    };
    let written = || match regular_target(file)? {
        Some(target) => replace(&target, fill),
        None => fill(&File::options().append(true).open(file)?),
    };
    written().map_err(Error::io(file))
}

/// Where the links from `file` end, whether or not a file is there yet. `None` for a pipe, a device
/// or an open descriptor such as `/dev/stdout`, none of which may be renamed over or emptied.
fn regular_target(file: &Path) -> io::Result<Option<PathBuf>> {
    if fs::metadata(file).is_ok_and(|old| !old.is_file()) {
        return Ok(None);
    }
    let mut target = std::path::absolute(file)?;
    for _ in 0..MOST_LINKS {
        let folder = target.parent().unwrap_or(&target).canonicalize()?;
        if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
        {
            return Ok(None);
        }
        let Ok(next) = fs::read_link(&target) else { return Ok(Some(target)) };
        target = folder.join(next);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn replace(target: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let beside = tempfile::Builder::new()
        .prefix(".larsen-")
        .make_in(target.parent().unwrap_or(target), |name| File::create_new(name));
    let draft = match (beside, &old) {
        (Ok(draft), None) => draft,
        (Ok(draft), Some(old)) if inherit(draft.as_file(), old).is_ok() => draft,
        (Err(error), None) => return Err(error),
        // The folder takes no new file, or a new one would have another owner.
        (_, Some(_)) => {
            let draft = tempfile::tempfile()?;
            fill(&draft)?;
            return overwrite(target, &draft);
        }
    };
    fill(draft.as_file())?;
    sync(draft.as_file())?;
    match draft.persist(target) {
        // A file that is mounted on its own, as into a container, cannot be renamed over.
        Err(failed) if old.is_some() => overwrite(target, failed.file.as_file()),
        renamed => Ok(renamed.map(drop)?),
    }
}

fn inherit(draft: &File, old: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let own = draft.metadata()?;
        if (own.uid(), own.gid()) != (old.uid(), old.gid()) {
            std::os::unix::fs::fchown(draft, Some(old.uid()), Some(old.gid()))?;
        }
    }
    draft.set_permissions(old.permissions())
}

/// Copies a finished draft into the old file. What goes past its end is written first, so that a
/// full disk shows before any old byte has changed.
fn overwrite(target: &Path, mut draft: &File) -> io::Result<()> {
    let file = File::options().write(true).open(target)?;
    let (old, new) = (file.metadata()?.len(), draft.metadata()?.len());
    let mut copy = |start: u64, end: u64| {
        draft.seek(SeekFrom::Start(start))?;
        (&file).seek(SeekFrom::Start(start))?;
        io::copy(&mut draft.take(end.saturating_sub(start)), &mut &file)?;
        sync(&file)
    };
    copy(old, new).or_else(|error| file.set_len(old).and(Err(error)))?;
    copy(0, old.min(new))?;
    file.set_len(new)
}

/// Some network shares cannot be asked to flush.
fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => {
            Ok(())
        }
        result => result,
    }
}

/// Writes a program's own output as larsen writes its files: an old one stays whole until the new one is.
///
/// # Errors
/// If the file cannot be written.
pub fn replace_file(file: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
    write(file.as_ref(), |writer| std::io::Write::write_all(writer, contents))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overwriting_gives_the_draft_whether_it_is_shorter_or_longer() {
        for new in ["", "ab", "abcd", "abcdefg"] {
            let (target, mut draft) =
                (tempfile::NamedTempFile::new().unwrap(), tempfile::tempfile().unwrap());
            fs::write(&target, "1234").unwrap();
            draft.write_all(new.as_bytes()).unwrap();
            overwrite(target.path(), &draft).unwrap();
            assert_eq!(fs::read_to_string(&target).unwrap(), new);
        }
    }
}
