//! The demo's project: a small web site with placeholders, and a check that finds them.

use std::{fs, io, path::Path};

use goal_loop_protocol::{LoopOptions, ReviewMode, Span};

pub const NOTES: &str = "notes.txt";
const NOTES_TEXT: &str = "Notes for the Goal Loop demo. The bakery is made up.

Hours:     Tuesday to Sunday, 7:00 to 15:00
Address:   12 Mill Lane
Sourdough: $8
Orders:    orders@bakery.example
";

pub struct Page {
    pub file: &'static str,
    title: &'static str,
    /// Each line's label, and the text that belongs in place of its placeholder.
    blanks: &'static [(&'static str, &'static str)],
}

pub const HOME: Page = Page {
    file: "index.html",
    title: "Mill Lane Bakery",
    blanks: &[("Hours", "Tuesday to Sunday, 7:00 to 15:00"), ("Address", "12 Mill Lane")],
};
pub const MENU: Page = Page { file: "menu.html", title: "Menu", blanks: &[("Sourdough", "$8")] };
pub const CONTACT: Page =
    Page { file: "contact.html", title: "Contact", blanks: &[("Orders", "orders@bakery.example")] };
pub const PAGES: [Page; 3] = [HOME, MENU, CONTACT];

pub struct Check {
    pub file: &'static str,
    pub command: &'static str,
    /// Uses nothing but the system's shell.
    script: &'static str,
}

pub const CHECK: Check = if cfg!(windows) {
    Check {
        file: "check.cmd",
        command: r".\check.cmd",
        script: "@echo off\r
rem Fails while a page still has a placeholder.\r
%SystemRoot%\\System32\\findstr TODO PAGES && exit /b 1\r
echo No placeholders left.\r
exit /b 0\r
",
    }
} else {
    Check {
        file: "check.sh",
        command: "/bin/sh check.sh",
        script: r#"# Fails while a page still has a placeholder.
status=0
for page in PAGES; do
  while read -r line; do
    case $line in *TODO*) echo "$page: $line"; status=1 ;; esac
  done < "$page"
done
[ $status = 0 ] && echo "No placeholders left."
exit $status
"#,
    }
};

impl Check {
    pub fn covering(&self, pages: &[Page]) -> String {
        self.script.replace("PAGES", &pages.iter().map(|page| page.file).collect::<Vec<_>>().join(" "))
    }
}

impl Page {
    pub fn finished(&self) -> String {
        self.html(|text| text)
    }

    fn html(&self, fill: fn(&str) -> &str) -> String {
        let title = self.title;
        let lines: String =
            self.blanks.iter().map(|(label, text)| format!("<p>{label}: {}</p>\n", fill(text))).collect();
        format!("<!doctype html>\n<title>{title}</title>\n<h1>{title}</h1>\n{lines}")
    }
}

/// Fills the scratch folder, and gives the loop to run in it.
pub fn prepare(dir: &Path) -> io::Result<LoopOptions> {
    fs::create_dir_all(dir)?;
    fs::write(dir.join(NOTES), NOTES_TEXT)?;
    fs::write(dir.join(CHECK.file), CHECK.covering(&PAGES))?;
    for page in PAGES {
        fs::write(dir.join(page.file), page.html(|_| "TODO"))?;
    }
    // Whatever the user's settings say, the story must get to its end, and no real agent may join it.
    Ok(LoopOptions {
        goal: Some(format!("Scripted demo: get the bakery's site ready. Fill in every TODO from {NOTES}.")),
        checks: Some(vec![CHECK.command.into()]),
        cap: Some(10),
        review: Some(ReviewMode::Claim),
        reviewer: Some(String::new()),
        fallback: Some(Vec::new()),
        max_time: Some(Span::minutes(10)),
        ..LoopOptions::default()
    })
}

/// The script overwrites files by name, so it must never play in somebody's own project.
pub fn is_in(dir: &Path) -> bool {
    fs::read_to_string(dir.join(NOTES)).is_ok_and(|text| text.lines().next() == NOTES_TEXT.lines().next())
}
