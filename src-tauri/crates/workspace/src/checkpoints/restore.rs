//! Turns the folder from one tree into another. All that can be refused is refused before the first change.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use goal_loop_platform::files;
use rayon::prelude::*;

use super::save;
use crate::error::{Doing, Error, Result};
use crate::store::{Id, Item, Kind, Mode, Paths, Store, id_of};

const OWNER_ALL: u16 = 0o700;

/// The steps of a restore, in the order in which they run. Every folder on the way to a path was seen
/// to be a real one, or is made here, so no step goes through a link.
#[derive(Default)]
pub struct Plan {
    /// Folders that their owner cannot write to, outermost first.
    unlock: Vec<(PathBuf, u16)>,
    remove_files: Vec<PathBuf>,
    /// Innermost first.
    remove_folders: Vec<PathBuf>,
    /// Outermost first.
    make_folders: Vec<PathBuf>,
    writes: Vec<FileWrite>,
    /// Innermost first.
    folder_modes: Vec<(PathBuf, u16)>,
}

struct FileWrite {
    path: PathBuf,
    item: Item,
    replaces: bool,
}

struct Planner<'a> {
    store: &'a Store,
    dir: &'a Path,
    /// In the folder now, and in no snapshot.
    unsaved: &'a Paths,
    /// Left out when the target was taken. That it lacks them does not mean that they were absent.
    kept: Paths,
    plan: Plan,
    /// The blobs that the restore writes, and those that undo it.
    needed: Vec<Id>,
    in_the_way: Vec<String>,
}

impl Plan {
    pub fn new(store: &Store, dir: &Path, present: Id, unsaved: &Paths, target: Id) -> Result<Plan> {
        let kept = store.left_out(target);
        let mut planner = Planner {
            store,
            dir,
            unsaved,
            kept,
            plan: Plan::default(),
            needed: Vec::new(),
            in_the_way: Vec::new(),
        };
        match dir.symlink_metadata() {
            Ok(metadata) => {
                let bits = files::permissions(&metadata);
                planner.folder(b"", Some(bits), Some(bits), (Some(present), Some(target)), false)?;
            }
            Err(_) => planner.folder(b"", None, Some(0o755), (None, Some(target)), false)?,
        }
        if !planner.in_the_way.is_empty() {
            return Err(Error::Unsaved(planner.in_the_way));
        }
        planner.needed.par_iter().try_for_each(|id| store.read(*id, Kind::Blob).map(drop))?;
        Ok(planner.plan)
    }

    pub fn carry_out(&self, store: &Store) -> Result<()> {
        let changed = self.change_content(store);
        let modes = self.folder_modes.iter().try_for_each(|(path, bits)| set_folder_mode(path, *bits));
        changed.and(modes).map_err(|error| Error::PartlyRestored(Box::new(error)))
    }

    fn change_content(&self, store: &Store) -> Result<()> {
        self.unlock.iter().try_for_each(|(path, bits)| set_folder_mode(path, bits | OWNER_ALL))?;
        self.remove_files.par_iter().try_for_each(|path| files::remove_file(path).doing("remove", path))?;
        self.remove_folders.iter().try_for_each(|path| fs::remove_dir(path).doing("remove", path))?;
        self.make_folders.iter().try_for_each(|path| make_folder(path).doing("create", path))?;
        self.writes.par_iter().try_for_each(|write| {
            write.carry_out(&store.read(write.item.id, Kind::Blob)?).doing("write", &write.path)
        })
    }
}

impl Planner<'_> {
    /// `now` and `then` are the folder's permissions, where it exists. `hidden` is inside what is unsaved.
    fn folder(
        &mut self,
        path: &[u8],
        now: Option<u16>,
        then: Option<u16>,
        (present, target): (Option<Id>, Option<Id>),
        hidden: bool,
    ) -> Result<()> {
        let on_disk = self.on_disk(path);
        let locked = now.filter(|bits| bits & OWNER_ALL != OWNER_ALL);
        self.plan.unlock.extend(locked.map(|bits| (on_disk.clone(), bits)));
        if now.is_none() {
            self.plan.make_folders.push(on_disk.clone());
        }
        for (name, present, target) in self.store.compare(present, target)? {
            let inner = if path.is_empty() { name } else { [path, b"/", &name].concat() };
            match (present, target) {
                (None, Some(target)) if now.is_some() && (hidden || self.unsaved.contains(&inner)) => {
                    self.over_unsaved(&inner, target)?;
                }
                _ if self.kept.contains(&inner) => {}
                _ => self.entry(&inner, present, target)?,
            }
        }
        if then.is_none() && self.staying_in(path).is_empty() {
            self.plan.remove_folders.push(on_disk);
        } else if let Some(bits) = then.or(now).filter(|bits| locked.is_some() || Some(*bits) != now) {
            self.plan.folder_modes.push((on_disk, bits));
        }
        Ok(())
    }

    fn entry(&mut self, path: &[u8], present: Option<Item>, target: Option<Item>) -> Result<()> {
        let file = |item: Option<Item>| item.filter(|item| !item.mode.is_folder());
        let (now, then) = (present.and_then(folder_bits), target.and_then(folder_bits));
        self.needed.extend([file(present), file(target)].into_iter().flatten().map(|item| item.id));
        if let Some(item) = file(target) {
            if now.is_some() {
                self.in_the_way.extend(self.staying_in(path));
            }
            self.plan.writes.push(FileWrite {
                path: self.on_disk(path),
                item,
                replaces: file(present).is_some(),
            });
        } else if file(present).is_some() {
            self.plan.remove_files.push(self.on_disk(path));
        }
        if now.is_some() || then.is_some() {
            self.folder(path, now, then, (present.and_then(Item::tree), target.and_then(Item::tree)), false)?;
        }
        Ok(())
    }

    /// The target has this path, and the present snapshot does not say what is there.
    fn over_unsaved(&mut self, path: &[u8], target: Item) -> Result<()> {
        let on_disk = self.on_disk(path);
        let mode = match on_disk.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return self.entry(path, None, Some(target)),
            found => found.ok().as_ref().and_then(Mode::of),
        };
        if let (Some(Mode::Folder(now)), Mode::Folder(then)) = (mode, target.mode) {
            return self.folder(path, Some(now), Some(then), (None, Some(target.id)), true);
        }
        let is_same = mode == Some(target.mode)
            && save::content(&on_disk, target.mode)
                .is_ok_and(|found| id_of(Kind::Blob, &found) == Some(target.id));
        if !is_same {
            self.in_the_way.push(path.to_str_lossy().into());
        }
        Ok(())
    }

    /// What a restore may not take out of this folder.
    fn staying_in(&self, folder: &[u8]) -> Vec<String> {
        let inside = [folder, b"/"].concat();
        let paths = self.unsaved.range(inside.clone()..).take_while(|path| path.starts_with(&inside));
        paths.map(|path| path.to_str_lossy().into()).collect()
    }

    fn on_disk(&self, path: &[u8]) -> PathBuf {
        if path.is_empty() { self.dir.to_owned() } else { self.dir.join(path.to_path_lossy()) }
    }
}

fn folder_bits(item: Item) -> Option<u16> {
    match item.mode {
        Mode::Folder(bits) => Some(bits),
        _ => None,
    }
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// Where case does not count, the folder may have stayed under another spelling.
fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path).or_else(|error| if is_real_folder(path) { Ok(()) } else { Err(error) })
}

fn set_folder_mode(path: &Path, bits: u16) -> Result<()> {
    let set = if is_real_folder(path) { files::set_permissions(path, bits) } else { Ok(()) };
    set.doing("set the permissions of", path)
}

impl FileWrite {
    /// A rename replaces the name alone, so nothing is written through a link, hard or symbolic.
    fn carry_out(&self, content: &[u8]) -> io::Result<()> {
        let parent = self.path.parent().unwrap_or(&self.path);
        let mut builder = tempfile::Builder::new();
        builder.prefix(".goal-loop-");
        let new = if let Mode::File(bits) = self.item.mode {
            let mut file = builder.tempfile_in(parent)?;
            file.write_all(content)?;
            files::set_permissions(file.path(), bits)?;
            file.into_temp_path()
        } else {
            builder.make_in(parent, |link| files::symlink(&content.to_path_lossy(), link))?.into_temp_path()
        };
        files::rename(new, &self.path, self.replaces)
    }
}
