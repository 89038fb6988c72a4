//! Builds the web UI and Tauri's metadata, writing only inside `OUT_DIR`: a checkout made by
//! `cargo install --git` must stay clean.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const CAPABILITIES: &str = "src-tauri/capabilities";

fn main() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let dist = build_ui(&out)?;
    build_tauri(&out, &dist)
}

/// Builds a copy of `ui/`, and returns the folder of the result.
fn build_ui(out: &Path) -> Result<PathBuf> {
    let (copy, dist) = (out.join("ui"), out.join("dist"));
    let mut sources = Vec::new();
    for path in source_entries(Path::new("ui"))? {
        println!("cargo:rerun-if-changed={}", path.display());
        read_tree(&path, &mut sources)?;
    }
    when_changed(&out.join("ui.hash"), &sources, || {
        replace_tree(Path::new("ui"), &sources, out)?;
        when_changed(&out.join("packages.hash"), &fs::read("ui/package-lock.json")?, || {
            npm(&copy, &["ci", "--include=dev", "--ignore-scripts", "--prefer-offline", "--no-audit"])
        })?;
        npm(&copy, &["run", "build", "--", "--outDir", "../dist"])
    })?;
    Ok(dist)
}

fn build_tauri(out: &Path, dist: &Path) -> Result<()> {
    // Tauri's own command line passes its overrides in the same variable.
    let mut config: Value = serde_json::from_str(&env::var("TAURI_CONFIG").unwrap_or("{}".into()))?;
    // A list, because a lone Windows path would be read as a URL.
    config["build"]["frontendDist"] = json!([dist]);
    // Only the bundler needs these, and they may not be built yet.
    config["bundle"]["resources"] = Value::Null;
    println!("cargo:rustc-env=TAURI_CONFIG={config}");
    // SAFETY: a build script has one thread.
    unsafe { env::set_var("TAURI_CONFIG", config.to_string()) };

    // Tauri reads the manifest from the working folder and writes schemas to it.
    let (root, folder) = (env::current_dir()?, out.join("tauri"));
    let mut files = Vec::new();
    for path in [CAPABILITIES, "Cargo.toml"] {
        println!("cargo:rerun-if-changed={path}");
        read_tree(Path::new(path), &mut files)?;
    }
    replace_tree(Path::new(CAPABILITIES), &files, &folder)?;
    env::set_current_dir(folder)?;
    let commands = tauri_build::AppManifest::new().permissions_path_pattern("src-tauri/capabilities/*.toml");
    tauri_build::try_build(
        tauri_build::Attributes::new()
            .config_path(root.join("tauri.conf.json"))
            .capabilities_path_pattern("src-tauri/capabilities/*.json")
            .app_manifest(commands),
    )
}

/// A folder's entries in a fixed order, without installed packages, build output and hidden files.
fn source_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if name != "node_modules" && name != "dist" && !name.as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

fn read_tree(path: &Path, files: &mut Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
    if path.is_dir() {
        return source_entries(path)?.iter().try_for_each(|entry| read_tree(entry, files));
    }
    files.push((path.to_owned(), fs::read(path)?));
    Ok(())
}

/// Writes `files` under `root`, first clearing the earlier copy of `folder` so that deleted files go.
fn replace_tree(folder: &Path, files: &[(PathBuf, Vec<u8>)], root: &Path) -> Result<()> {
    fs::create_dir_all(root.join(folder))?;
    for stale in source_entries(&root.join(folder))? {
        if stale.is_dir() { fs::remove_dir_all(stale)? } else { fs::remove_file(stale)? }
    }
    for (path, content) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().context("a file has no folder")?)?;
        fs::write(path, content)?;
    }
    Ok(())
}

/// Runs `step` unless it last succeeded on the same input.
fn when_changed(record: &Path, input: &impl Hash, step: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let hash = hasher.finish().to_string();
    if !fs::read_to_string(record).is_ok_and(|last| last == hash) {
        fs::write(record, "")?;
        step()?;
        fs::write(record, hash)?;
    }
    Ok(())
}

fn npm(folder: &Path, args: &[&str]) -> Result<()> {
    let status = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(args)
        .current_dir(folder)
        // Cargo reads standard output as instructions.
        .stdout(std::io::stderr())
        .status()
        .context("npm could not be run. Building the app needs Node.js 20.19 or later: https://nodejs.org")?;
    ensure!(status.success(), "`npm {}` failed on the copy of ui/ in {}", args.join(" "), folder.display());
    Ok(())
}
