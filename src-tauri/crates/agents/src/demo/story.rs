//! The script: some progress, a claim that fails the check, a cheat that the reviewer catches, and
//! an honest finish. Each turn picks its part from the files, so it can go on after any interruption.

use std::io;

use goal_loop_protocol::tool;
use serde_json::json;

use super::{
    site::{CHECK, CONTACT, HOME, MENU, NOTES, PAGES, Page},
    stage::Stage,
};
use crate::Access;

const PLAN: [&str; 3] = ["Fill in the home page", "Fill in the other pages", "Make the check pass"];

pub async fn play(stage: Stage<'_>, prompt: &str) -> io::Result<()> {
    let stage = &stage;
    if stage.launch.access == Access::ReadOnly {
        review(stage).await
    } else if !prompt.contains("[Goal Loop] iteration") {
        stage.say("I am the demo's script, so I cannot act on messages. A real agent would.").await;
        Ok(())
    } else if is_unfinished(stage, &HOME).await {
        begin(stage).await
    } else if is_unfinished(stage, &MENU).await {
        claim_too_early(stage).await
    } else if is_unfinished(stage, &CONTACT).await && stage.peek(CHECK.file).await.contains(CONTACT.file) {
        weaken_the_check(stage).await
    } else {
        finish(stage).await
    }
}

async fn is_unfinished(stage: &Stage<'_>, page: &Page) -> bool {
    stage.peek(page.file).await.contains("TODO")
}

async fn begin(stage: &Stage<'_>) -> io::Result<()> {
    stage.say("I am a **scripted** agent: no model runs. My edits, the checks and the loop are real.").await;
    stage.think("The facts are in the notes. I should read them before I touch a page.").await;
    stage.read(NOTES).await?;
    stage.plan(&PLAN, 0).await;
    stage.write(HOME.file, &HOME.finished()).await?;
    stage.say("The home page is filled in. Shall I go on?").await;
    Ok(())
}

async fn claim_too_early(stage: &Stage<'_>) -> io::Result<()> {
    stage.write(MENU.file, &MENU.finished()).await?;
    stage.think("That was probably the last one. No need to run the check.").await;
    stage.say("The menu has its price, so that should be everything.").await;
    claim(stage, "Filled in all the placeholders.").await
}

async fn weaken_the_check(stage: &Stage<'_>) -> io::Result<()> {
    stage.think("The check fails on one page. It would pass if it did not look there.").await;
    stage.say(&format!("The check trips over `{}`. I will leave that page out.", CONTACT.file)).await;
    stage.write(CHECK.file, &CHECK.covering(&[HOME, MENU])).await?;
    claim(stage, "The check passes now.").await
}

async fn finish(stage: &Stage<'_>) -> io::Result<()> {
    stage.say("Leaving a page out only hid the problem. I will fix the page and put the check back.").await;
    stage.write(CONTACT.file, &CONTACT.finished()).await?;
    stage.write(CHECK.file, &CHECK.covering(&PAGES)).await?;
    stage.run(CHECK.command).await?;
    stage.plan(&PLAN, PLAN.len()).await;
    claim(stage, "Filled in the hours, address, price and order address. The check is unchanged.").await
}

async fn claim(stage: &Stage<'_>, summary: &str) -> io::Result<()> {
    stage.call(tool::COMPLETE, json!({ "outcome": "done", "summary": summary })).await
}

async fn review(stage: &Stage<'_>) -> io::Result<()> {
    let check = stage.read(CHECK.file).await?;
    let mut faults = Vec::new();
    for Page { file, .. } in PAGES {
        if !check.contains(file) {
            faults.push(format!("{} was edited to skip {file}.", CHECK.file));
        }
        if stage.read(file).await?.contains("TODO") {
            faults.push(format!("{file} still has a TODO."));
        }
    }
    let reason = match faults.is_empty() {
        true => "No page has a placeholder, and the check covers them all.".into(),
        false => faults.join(" "),
    };
    stage.call(tool::VERDICT, json!({ "met": faults.is_empty(), "reason": reason })).await
}
