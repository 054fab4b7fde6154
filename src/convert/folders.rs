//! The local folders that a conversion makes.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    error::{Error, Result},
    runtime::{Host, disk},
};

/// Dropping it removes those that are empty, so a failure leaves none behind. It must outlive the drafts in them.
#[derive(Default)]
pub struct Folders(BTreeSet<PathBuf>);

impl Folders {
    /// Makes the missing folders above the file at `path`.
    pub fn make_for(&mut self, host: &dyn Host, path: &str) -> Result<()> {
        self.make_parent(host, Path::new(path)).map_err(Error::io("make the folder of", path))
    }

    fn make_parent(&mut self, host: &dyn Host, path: &Path) -> io::Result<()> {
        // The sandbox is asked at each level, as `a/../../b/../a` passes through a folder that is not `a`.
        let Some(local) = host.local_path(&path.to_string_lossy())? else { return Ok(()) };
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let Some(folder) = local.parent().filter(is_missing) else { return Ok(()) };
        self.make_parent(host, folder)?;
        match fs::create_dir(folder) {
            // Another conversion into the same folder was quicker.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            Err(error) => Err(error),
            Ok(()) => {
                self.0.insert(folder.into());
                disk::sync_folder_of(folder)
            }
        }
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        // Backwards, a folder comes after those in it. One that holds anything refuses to go.
        for folder in self.0.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
}
