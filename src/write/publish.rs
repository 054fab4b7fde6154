//! Gives finished files their names: all of them or, after a failure, none.
//!
//! One local file needs only its rename. With several, each earlier file keeps a second, hidden name until all the new
//! ones are in place, so that it can be put back.

use std::{collections::BTreeMap, path::Path};

use super::Finished;
use crate::{
    error::{Error, Result},
    runtime::{Host, WILDCARDS, draft_beside, is_url},
};

/// A step to take back if a later one fails.
enum Change {
    Added(String),
    KeptAside {
        path: String,
        aside: String,
    },
    /// An object or a pipe, for which there is no way back.
    Overwritten(String),
}

/// Publishes `files` in their order, and removes the `stale` ones.
pub fn publish(host: &dyn Host, files: Vec<Finished>, stale: &[String]) -> Result<()> {
    let (stale_objects, stale_files): (Vec<_>, Vec<_>) =
        stale.iter().map(String::as_str).partition(|path| is_url(path));
    let mut changes = Vec::new();
    if let Err(mut error) = apply(host, files, &stale_files, &mut changes) {
        let left: Vec<&str> = changes.iter().rev().filter_map(|change| change.undo(host).err()).collect();
        if let (Error::Io { context, .. }, [last, others @ ..]) = (&mut error, left.as_slice()) {
            let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            context.text += &format!(", after changing {last}{others}");
        }
        return Err(error);
    }
    for change in changes {
        if let Change::KeptAside { aside, .. } = change {
            // The new files are in place, and no reader sees what a failure leaves here.
            let _ = host.remove(&aside);
        }
    }
    stale_objects.into_iter().try_for_each(|path| host.remove(path).map_err(Error::io("remove the stale", path)))
}

fn apply(host: &dyn Host, files: Vec<Finished>, stale: &[&str], changes: &mut Vec<Change>) -> Result<()> {
    let is_alone = files.len() == 1 && stale.is_empty();
    let local_files = stale.iter().copied().chain(files.iter().filter_map(Finished::destination));
    let file_in_each_folder: BTreeMap<_, _> =
        local_files.map(|path| (Path::new(path).parent().map(Path::to_owned), path.to_owned())).collect();
    for &path in stale {
        let aside = draft_beside(path);
        host.rename(path, &aside).map_err(Error::io("remove the stale", path))?;
        changes.push(Change::KeptAside { path: path.to_owned(), aside });
    }
    for file in files {
        let path = file.path.clone();
        let way_back = if is_alone { None } else { prepare_way_back(host, &file)? };
        let is_final = way_back.is_none() && !is_alone;
        changes.extend(way_back);
        file.put_in_place(host)?;
        changes.extend(is_final.then_some(Change::Overwritten(path)));
    }
    let sync = |path: &String| host.sync_folder_of(path).map_err(Error::io("sync the folder of", path));
    file_in_each_folder.values().try_for_each(sync)
}

fn prepare_way_back(host: &dyn Host, file: &Finished) -> Result<Option<Change>> {
    let Some(path) = file.destination() else {
        // Removing `a[1].parquet` could take `a1.parquet`, and whoever may only write cannot tell what was there.
        let path = &file.path;
        let is_new_object = is_url(path) && !path.contains(WILDCARDS) && matches!(host.is_file(path), Ok(false));
        return Ok(is_new_object.then(|| Change::Added(path.clone())));
    };
    let failed = Error::io("keep the earlier", path);
    if !host.is_file(path).map_err(&failed)? {
        return Ok(Some(Change::Added(path.to_owned())));
    }
    let aside = draft_beside(path);
    // With a link, the name is never missing, even after a kill. Not every file system has them.
    host.hard_link(path, &aside).or_else(|_| host.rename(path, &aside)).map_err(failed)?;
    Ok(Some(Change::KeptAside { path: path.to_owned(), aside }))
}

impl Change {
    /// Fails with the path that stays changed.
    fn undo(&self, host: &dyn Host) -> Result<(), &str> {
        match self {
            Self::Added(path) => host.remove(path).map_err(|_| path.as_str()),
            // Renaming one name of a file to its other name does nothing, and so leaves both.
            Self::KeptAside { path, aside } => {
                host.rename(aside, path).and_then(|()| host.remove(aside)).map_err(|_| path.as_str())
            }
            Self::Overwritten(path) => Err(path),
        }
    }
}
