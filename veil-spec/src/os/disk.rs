//! Reading files as people save them, and replacing files without a half-written state.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::base::limits;

/// A regular file's bytes, or an error if there are more than `limit`.
pub(crate) fn read_bytes(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if metadata.len() <= limit as u64 {
        File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit as u64 {
        return Err(io::Error::other(format!("it is larger than {}", limits::size(limit))));
    }
    Ok(bytes)
}

/// A text file that a person wrote. The error names the file and the cause.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    read_text_up_to(path, limits::FILE)
}

pub(crate) fn read_text_up_to(path: &Path, limit: usize) -> Result<String, String> {
    let bytes = read_bytes(path, limit).map_err(|cause| format!("{}: {cause}", path.display()))?;
    decode(bytes).map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display()))
}

/// Takes UTF-8 or marked UTF-16, drops the byte order mark, and ends every line with LF.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, (usize, &'static str)> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks::<2>();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().filter(|_| odd.is_empty()).ok_or((1, "it is damaged UTF-16; save it as UTF-8"))
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err((1, "it is UTF-32; save it as UTF-8")),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [0, _, ..] | [_, 0, ..] => return Err((1, "it looks like UTF-16 with no byte order mark; save it as UTF-8")),
        _ => String::from_utf8(bytes).map_err(|error| {
            let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            (line, "it is not UTF-8 (Windows-1252, perhaps); save it as UTF-8")
        })?,
    };
    if !text.starts_with('\u{feff}') && !text.contains('\r') {
        return Ok(text);
    }
    let text = text.trim_start_matches('\u{feff}');
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The line, from 1, that a byte offset is on.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// Writes a file through a sibling, so that a reader sees all of the old content or all of the new.
pub(crate) fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // A device or a pipe, such as /dev/stdout, is written to and not replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, content);
    }
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut draft = sibling(path)?;
    draft.write_all(content)?;
    draft.persist(path)?;
    Ok(())
}

/// Removes a folder, even if it has read-only ones in it, as Go's cache of modules does.
pub(crate) fn remove_tree(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    #[cfg(unix)]
    {
        let mut locked = vec![folder.to_owned()];
        while let Some(folder) = locked.pop() {
            let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            locked.extend(
                entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
            );
        }
    }
    let _ = fs::remove_dir_all(folder);
}

/// Finds out early whether [`replace`] could write there.
pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(io::Error::other("it is a folder")),
        Ok(found) if !found.is_file() => Ok(()),
        _ => sibling(path).map(drop),
    }
}

/// Why a folder takes no more, if so. Writing also shows a quota, which a count of free blocks does not.
pub(crate) fn lack_of_room(folder: &Path) -> Option<io::Error> {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let written = tempfile::tempfile_in(folder).and_then(|mut probe| probe.write_all(&vec![1; 256 * 1024]));
    written.err().filter(|error| matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge))
}

fn sibling(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opened by us, so that it gets a normal file's permissions.
    tempfile::Builder::new().prefix(".veil-spec-").make_in(folder, |draft| File::create_new(draft))
}

/// Where the system has no such mark, any file is.
pub(crate) fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path).is_ok_and(|found| std::os::unix::fs::MetadataExt::mode(&found) & 0o100 != 0);
    #[cfg(not(unix))]
    path.exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_encodings_give_the_same_text() {
        let wide = |unit: fn(u16) -> [u8; 2]| "\u{feff}é\r\nb".encode_utf16().flat_map(unit).collect();
        for bytes in
            ["é\nb".into(), "\u{feff}é\r\nb".into(), "é\rb".into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
        {
            assert_eq!(decode(bytes).unwrap(), "é\nb");
        }
    }

    #[test]
    fn other_encodings_are_named() {
        assert!(matches!(decode(b"ab\ncaf\xe9".to_vec()), Err((2, cause)) if cause.contains("not UTF-8")));
        assert!(matches!(decode(b"a\0b\0".to_vec()), Err((1, cause)) if cause.contains("UTF-16")));
    }
}
