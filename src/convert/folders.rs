//! The local folders that a conversion makes or empties.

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

    /// Takes charge of the folders between `root` and the file at `path`, which is about to be removed.
    pub fn remove_once_empty(&mut self, host: &dyn Host, path: &str, root: &str) {
        let levels = Path::new(path).components().count() - Path::new(root).components().count() - 1;
        if let Ok(Some(local)) = host.local_path(path) {
            self.0.extend(local.ancestors().skip(1).take(levels).map(Path::to_owned));
        }
    }

    /// Where case is ignored, the folder `k=a` may turn out to be the `k=A` that was there, and so have another value.
    pub fn check_spelling(host: &dyn Host, path: &str, levels: usize) -> Result<()> {
        let Some(local) = host.local_path(path).map_err(Error::io("find", path))? else { return Ok(()) };
        for folder in local.ancestors().skip(1).take(levels).filter(|folder| !folder.is_symlink()) {
            let real = folder.canonicalize().map_err(Error::io("find the folder of", path))?;
            if real.file_name() != folder.file_name() {
                let [folder, real] = [folder, &real].map(Path::display);
                return Err(Error::Invalid(format!("this file system cannot tell the partition {folder} from {real}")));
            }
        }
        Ok(())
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
