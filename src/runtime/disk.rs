//! What we do on the local disk with the standard library, at paths that a [`super::Host`] has allowed.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Write},
    ops::Range,
    path::{Component, Path, PathBuf},
};

use super::Output;

/// As in Linux.
const MAX_LINKS: usize = 40;
const WRITE_BACK_BYTES: u64 = 2 << 20;

pub(super) struct Draft {
    path: PathBuf,
    /// `None` once closed, so that thousands of finished drafts hold no descriptor.
    file: Option<File>,
    /// The bytes that the disk has not been asked to store yet.
    unsent: Range<u64>,
}

impl Draft {
    pub fn create(path: PathBuf, replaced: Option<PathBuf>) -> io::Result<Self> {
        let file = match replaced.filter(|replaced| replaced.exists()) {
            Some(replaced) => create_like(&path, &replaced)?,
            None => File::create_new(&path)?,
        };
        Ok(Self { path, file: Some(file), unsent: 0..0 })
    }
}

#[cfg(unix)]
fn create_like(path: &Path, replaced_path: &Path) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    let replaced = replaced_path.metadata()?;
    // Private at first: whoever opens a file while they may can read on after its mode has changed.
    let file = OpenOptions::new().write(true).create_new(true).mode(replaced.mode() & 0o600).open(path)?;
    let mut mode = replaced.mode() & 0o777;
    if fchown(&file, None, Some(replaced.gid())).and_then(|()| copy_access_list(replaced_path, &file)).is_err() {
        // The bits of the group would now let in other people, who may do only what everyone could.
        mode &= 0o707 | (mode << 3);
    }
    // Some file systems have no modes, and only root can give a file away. Either failure leaves it ours alone.
    let _ = file.set_permissions(fs::Permissions::from_mode(mode));
    let _ = fchown(&file, Some(replaced.uid()), None);
    Ok(file)
}

/// Where a file has such a list, the group's bits in its mode are the most that any entry allows, and not the group's own.
#[cfg(target_os = "linux")]
fn copy_access_list(from: &Path, to: &File) -> io::Result<()> {
    use rustix::{fs, io::Errno};

    const NAME: &str = "system.posix_acl_access";
    const MAX_BYTES: usize = 64 << 10;
    let mut list = vec![0; MAX_BYTES];
    let copied = match fs::getxattr(from, NAME, &mut list[..]) {
        Ok(len) => fs::fsetxattr(to, NAME, &list[..len], fs::XattrFlags::empty()),
        // The new file may have got one from its folder.
        Err(Errno::NODATA) => {
            fs::fremovexattr(to, NAME).or_else(|error| if error == Errno::NODATA { Ok(()) } else { Err(error) })
        }
        Err(Errno::NOTSUP) => Ok(()),
        Err(error) => Err(error),
    };
    Ok(copied?)
}

#[cfg(all(unix, not(target_os = "linux")))]
fn copy_access_list(_from: &Path, _to: &File) -> io::Result<()> {
    Ok(())
}

/// A new file gets the access list of its folder.
#[cfg(not(unix))]
fn create_like(path: &Path, _replaced: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).open(path)
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.file.as_ref().ok_or(ErrorKind::BrokenPipe)?;
        let len = file.write(bytes)?;
        self.unsent.end += len as u64;
        // In whole steps, since a page that is on its way to the disk cannot be written to meanwhile.
        let sendable = self.unsent.start..self.unsent.end - self.unsent.end % WRITE_BACK_BYTES;
        if !sendable.is_empty() {
            self.unsent.start = sendable.end;
            start_write_back(file, sendable);
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lets the disk work while we do, so that little is left for the sync, which also reports any failure.
#[cfg(target_os = "linux")]
fn start_write_back(file: &File, bytes: Range<u64>) {
    let (start, len) = (bytes.start.cast_signed(), (bytes.end - bytes.start).cast_signed());
    // SAFETY: the descriptor is open, and the call touches no memory of ours.
    unsafe { libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(file), start, len, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
fn start_write_back(_file: &File, _bytes: Range<u64>) {}

impl Output for Draft {
    fn close(&mut self) -> io::Result<()> {
        self.file.take().map_or(Ok(()), |file| sync(&file))
    }

    fn discard(&mut self) {
        self.file = None;
        // Nobody is left to tell of a failure.
        let _ = fs::remove_file(&self.path);
    }
}

/// Fills `out` from `offset` on. Several threads may read one file at once.
pub fn read_exact_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, out, offset);
    // A regular file gives fewer bytes only at its end.
    #[cfg(windows)]
    match std::os::windows::fs::FileExt::seek_read(file, out, offset)? {
        len if len < out.len() => Err(ErrorKind::UnexpectedEof.into()),
        _ => Ok(()),
    }
}

pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    match File::open(std::path::absolute(path)?.parent().unwrap_or(path)) {
        // Windows opens no folder, and Unix none that we may only write to.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        folder => sync(&folder?),
    }
}

/// Of the file at this path.
pub struct SyncFolderOnDrop(pub PathBuf);

impl Drop for SyncFolderOnDrop {
    fn drop(&mut self) {
        let _ = sync_folder_of(&self.0);
    }
}

fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // Some network file systems have no such call.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

pub(super) fn follow_links(mut path: PathBuf) -> io::Result<String> {
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return path
                .into_os_string()
                .into_string()
                .map_err(|_| io::Error::other("it links to a name that is not UTF-8"));
        }
        path = path.with_file_name(path.read_link()?);
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// Where `path` leads through its links and `..`, with each missing folder taken as made.
pub(super) fn real_path(path: &Path) -> PathBuf {
    fn walk(real: &mut PathBuf, path: &Path, links: &mut usize) {
        for part in path.components().filter(|part| *part != Component::CurDir) {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let Some(linked) = real.read_link().ok().filter(|_| *links < MAX_LINKS) {
                *links += 1;
                real.pop();
                walk(real, &linked, links);
            }
        }
    }

    let mut real = PathBuf::new();
    walk(&mut real, std::path::absolute(path).as_deref().unwrap_or(path), &mut 0);
    real
}

pub(super) fn identity(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| {
        let path = real_path(path);
        // Windows has several spellings of the part that exists.
        let below = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
        path.ancestors().find_map(below).as_ref().unwrap_or(&path).components().collect()
    });
    let real = real.to_string_lossy();
    // Their file systems ignore case by default.
    if cfg!(any(windows, target_os = "macos")) { real.to_lowercase() } else { real.into_owned() }
}
