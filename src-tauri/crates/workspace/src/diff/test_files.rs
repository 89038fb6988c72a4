//! Tells tests from other files.

use bstr::ByteSlice;

const FOLDERS: [&str; 14] = [
    "test",
    "tests",
    "testing",
    "spec",
    "specs",
    "e2e",
    "cypress",
    "testdata",
    "testsuite",
    "fixtures",
    "snapshots",
    "mocks",
    "unittests",
    "t",
];

const WORDS: [&str; 6] = ["test", "tests", "spec", "unittest", "conftest", "cy"];
const EXTENSIONS: [&str; 6] = ["snap", "golden", "feature", "bats", "t", "robot"];
const PROSE: [&str; 5] = ["md", "rst", "adoc", "pdf", "txt"];

/// Judges by the path: `tests/a.rs`, `a_test.go`, `test_a.py`, `a.spec.ts`, `ATest.java`, `App.Tests/A.cs`.
pub fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_test_folder = |folder: &str| {
        let words = words(folder);
        let last = words.last().map_or("", String::as_str);
        words.len() == 1 && FOLDERS.contains(&last) || matches!(last, "test" | "tests" | "e2e")
    };
    let words = words(stem);
    let is_test_name = words.first().is_some_and(|word| word == "test" || word == "tests")
        || words
            .last()
            .is_some_and(|word| WORDS.contains(&word.as_str()) && (word != "cy" || words.len() > 1))
        || stem.contains(".test.")
        || stem.contains(".test-");
    folders.split('/').any(is_test_folder)
        || EXTENSIONS.contains(&extension)
        || is_test_name && !PROSE.contains(&extension)
}

/// The words of a name in lower case, split at punctuation and where a capital follows a small letter.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut chars = name.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        let starts_word = previous.is_lowercase() || chars.peek().is_some_and(|next| next.is_lowercase());
        if c.is_uppercase() && starts_word {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Rust keeps unit tests at the end of the file that they test, where no path gives them away.
pub fn inline_tests_changed(path: &str, old: &[u8], new: &[u8]) -> bool {
    fn tests(source: &[u8]) -> Option<&[u8]> {
        let first =
            ["#[test]", "::test]", "::test("].iter().filter_map(|attribute| source.find(attribute)).min()?;
        Some(&source[source[..first].rfind("#[cfg(").unwrap_or(first)..])
    }
    path.ends_with(".rs") && tests(old).is_some_and(|old| Some(old) != tests(new))
}
