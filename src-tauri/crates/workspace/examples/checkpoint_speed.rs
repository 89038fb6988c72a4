//! Times checkpoints against `git status` on a generated repository.
//!
//! `cargo run --release -p goal-loop-workspace --example checkpoint_speed -- 1000 50000`

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use goal_loop_workspace::Checkpoints;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const ROUNDS: usize = 41;
const FILES_PER_FOLDER: usize = 20;

fn main() -> Outcome {
    std::env::args().skip(1).try_for_each(|files| compare(files.parse()?))
}

fn compare(files: usize) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let (dir, store) = (scratch.path().join("project"), scratch.path().join("store"));
    generate(&dir, files)?;
    let mut checkpoints = Checkpoints::open(&store, &dir)?;
    println!("{files} files");
    println!("  {:<18}{:>10.2?}", "measure", time(|| Ok(Checkpoints::measure(&dir)?))?);
    println!("  {:<18}{:>10.2?}", "first", time(|| Ok(checkpoints.snapshot()?))?);

    let mut samples =
        ["git status", "unchanged", "one changed", "after a restart"].map(|name| (name, Vec::new()));
    for round in 0..ROUNDS {
        // Turns are never so close that a file is still too fresh to trust.
        std::thread::sleep(Duration::from_millis(50));
        checkpoints.snapshot()?;
        samples[0].1.push(time(|| git(&dir, "status --porcelain"))?);
        samples[1].1.push(time(|| Ok(checkpoints.snapshot()?))?);
        fs::write(dir.join(name(0)), format!("round {round}\n"))?;
        samples[2].1.push(time(|| Ok(checkpoints.snapshot()?))?);
        checkpoints = Checkpoints::open(&store, &dir)?;
        samples[3].1.push(time(|| Ok(checkpoints.snapshot()?))?);
    }
    for (name, mut times) in samples {
        times.sort();
        println!("  {name:<18}{:>10.2?} median{:>10.2?} best", times[ROUNDS / 2], times[0]);
    }
    Ok(())
}

fn name(file: usize) -> String {
    let folder = file / FILES_PER_FOLDER;
    format!("package{}/module{folder}/file{file}.rs", folder / FILES_PER_FOLDER)
}

fn generate(dir: &Path, files: usize) -> Outcome {
    for file in 0..files {
        let path = dir.join(name(file));
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(
            path,
            (0..40).map(|line| format!("let value_{line} = compute({file}, {line});\n")).collect::<String>(),
        )?;
    }
    let patterns: String = (0..50).map(|pattern| format!("*.generated{pattern}\n")).collect();
    fs::write(dir.join(".gitignore"), patterns + "target/\n")?;
    fs::create_dir(dir.join("target"))?;
    // Git reads again every file that is as new as its index.
    std::thread::sleep(Duration::from_millis(1100));
    let commit = "-c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit -qm start";
    ["init -q", "add -A", commit].iter().try_for_each(|args| git(dir, args))
}

fn git(dir: &Path, args: &str) -> Outcome {
    let output = Command::new("git").args(args.split(' ')).current_dir(dir).output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn time<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<Duration> {
    let began = Instant::now();
    work()?;
    Ok(began.elapsed())
}
