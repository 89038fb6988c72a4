use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use goal_loop_platform::{Home, create_private_dir, write_private};

use crate::support::*;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o7777
}

#[test]
fn folders_are_private_unless_made_for_sharing() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("parent/data");
    create_private_dir(&folder).unwrap();
    assert_eq!([mode(&folder), mode(folder.parent().unwrap())], [0o700; 2]);
    for (before, after) in [(0o755, 0o700), (0o1777, 0o1777)] {
        fs::set_permissions(&folder, Permissions::from_mode(before)).unwrap();
        create_private_dir(&folder).unwrap();
        assert_eq!(mode(&folder), after);
    }
}

#[test]
fn a_file_is_replaced_whole_and_private_and_a_link_to_it_stays() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    symlink(&file, &link).unwrap();
    let reader = fs::File::open(&file).unwrap();

    write_private(&link, b"new").unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!((fs::read_to_string(&file).unwrap().as_str(), mode(&file)), ("new", 0o600));
    assert!(link.is_symlink());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn goal_loop_home_overrides_the_platforms_folders() {
    if is_second_run() {
        let home = Home::locate().unwrap();
        return answer(format!("{} {}", home.settings_file().display(), home.address_file().display()));
    }
    let located = |value| {
        let mut command = second_run();
        command.current_dir("/").env("HOME", "/me").env_remove("XDG_CONFIG_HOME").env_remove("XDG_DATA_HOME");
        answer_of(command.env("GOAL_LOOP_HOME", value))
    };
    assert_eq!(located("relative"), "/relative/settings.toml /relative/engine.json");
    #[cfg(target_os = "linux")]
    assert_eq!(located(""), "/me/.config/goal-loop/settings.toml /me/.local/share/goal-loop/engine.json");
}
