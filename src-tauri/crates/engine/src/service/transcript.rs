//! Numbers, stores and announces a session's entries. Streamed text is announced at once and stored
//! in batches.

use std::{collections::HashMap, sync::Arc};

use goal_loop_platform::now;
use goal_loop_protocol::*;

use crate::{context::Context, store::Fork};

/// Longer text goes on in a new entry, so that no entry grows without bound.
const TEXT_BYTES: usize = 200_000;
const LAST_WORDS_BYTES: usize = 2000;
/// How far back a restart looks for tool calls that never ended.
const LEFTOVER_TOOLS: u32 = 50;

pub struct Transcript {
    context: Arc<Context>,
    session: String,
    last_id: u64,
    texts: HashMap<String, Text>,
    running_tools: HashMap<String, Entry>,
    /// The entries of finished calls whose subagents may still speak.
    subagents: HashMap<String, u64>,
    plan: Option<Entry>,
    last_words: String,
}

struct Text {
    entry: Entry,
    utf16_length: u64,
    stored: bool,
}

impl Transcript {
    pub fn open(context: Arc<Context>, session: String) -> ApiResult<Self> {
        Ok(Self {
            last_id: context.store.last_entry_id(&session)?,
            context,
            session,
            texts: HashMap::new(),
            running_tools: HashMap::new(),
            subagents: HashMap::new(),
            plan: None,
            last_words: String::new(),
        })
    }

    pub fn fork(&self) -> Fork {
        let texts = self.texts.values().map(|open| &open.entry);
        let first_open =
            texts.chain(self.running_tools.values()).chain(&self.plan).map(|entry| entry.id).min();
        Fork { settled: first_open.map_or(self.last_id, |id| id - 1), last: self.last_id }
    }

    pub fn number(&mut self, body: EntryBody, parent: Option<&str>) -> Entry {
        self.last_id += 1;
        let parent = parent.and_then(|key| {
            self.running_tools.get(key).map(|entry| entry.id).or_else(|| self.subagents.get(key).copied())
        });
        Entry { id: self.last_id, at: now(), parent, body }
    }

    pub fn announce(&self, entry: Entry) {
        self.context.hub.announce(Event::Entry { session: self.session.clone(), entry });
    }

    fn save(&self, entry: &Entry) -> ApiResult<()> {
        self.context.store.save_entry(&self.session, entry)?;
        self.announce(entry.clone());
        Ok(())
    }

    pub fn add(&mut self, body: EntryBody, parent: Option<&str>) -> ApiResult<Entry> {
        self.flush()?;
        let entry = self.number(body, parent);
        self.save(&entry)?;
        Ok(entry)
    }

    pub fn text(&mut self, key: String, parent: Option<&str>, thinking: bool, more: String) -> ApiResult<()> {
        let added = more.encode_utf16().count() as u64;
        let is_main_answer = parent.is_none() && !thinking;
        if let Some(open) = self.texts.get_mut(&key)
            && let EntryBody::Assistant { text } | EntryBody::Thinking { text } = &mut open.entry.body
            && text.len() < TEXT_BYTES
        {
            text.push_str(&more);
            if is_main_answer && self.last_words.len() < LAST_WORDS_BYTES {
                self.last_words.push_str(&more);
            }
            let (entry, offset) = (open.entry.id, open.utf16_length);
            (open.utf16_length, open.stored) = (offset + added, false);
            self.context.hub.announce(Event::Text {
                session: self.session.clone(),
                entry,
                offset,
                text: more,
            });
        } else if added > 0 {
            if is_main_answer {
                self.last_words = head(&more, LAST_WORDS_BYTES);
            }
            let body = if thinking {
                EntryBody::Thinking { text: more }
            } else {
                EntryBody::Assistant { text: more }
            };
            let entry = self.add(body, parent)?;
            // Each speaker streams one text at a time.
            self.texts.retain(|_, open| open.entry.parent != entry.parent);
            self.texts.insert(key, Text { entry, utf16_length: added, stored: true });
        }
        Ok(())
    }

    pub fn tool(&mut self, key: String, parent: Option<&str>, call: ToolCall) -> ApiResult<()> {
        let (status, kind) = (call.status, call.tool);
        let entry = match self.running_tools.remove(&key) {
            Some(earlier) => {
                let entry = Entry { body: EntryBody::Tool(call), ..earlier };
                self.save(&entry)?;
                entry
            }
            None => self.add(EntryBody::Tool(call), parent)?,
        };
        if status == ToolStatus::Running {
            self.running_tools.insert(key, entry);
        } else if kind == ToolKind::Subagent {
            self.subagents.insert(key, entry.id);
        }
        Ok(())
    }

    /// A turn has one plan, which changes in place.
    pub fn plan(&mut self, steps: Vec<PlanStep>) -> ApiResult<()> {
        let body = EntryBody::Plan { steps };
        self.plan = Some(match self.plan.take() {
            Some(earlier) => {
                let entry = Entry { body, ..earlier };
                self.save(&entry)?;
                entry
            }
            None => self.add(body, None)?,
        });
        Ok(())
    }

    pub fn tool_is_running(&self) -> bool {
        !self.running_tools.is_empty()
    }

    pub fn take_last_words(&mut self) -> String {
        std::mem::take(&mut self.last_words)
    }

    pub fn flush(&mut self) -> ApiResult<()> {
        for open in self.texts.values_mut().filter(|open| !open.stored) {
            self.context.store.save_entry(&self.session, &open.entry)?;
            open.stored = true;
        }
        Ok(())
    }

    /// At a turn's end. When it was `cut` short, its running tool calls will never report back.
    pub fn close_open_entries(&mut self, cut: bool) -> ApiResult<()> {
        self.flush()?;
        self.texts.clear();
        self.plan = None;
        if cut {
            self.last_words.clear();
            self.subagents.clear();
            let entries = std::mem::take(&mut self.running_tools).into_values();
            self.fail_running(entries)?;
        }
        Ok(())
    }

    /// A store fault here shows itself at the next commit.
    pub fn close_leftovers(&self) {
        let tools = self.context.store.last_of_kind(&self.session, "tool", LEFTOVER_TOOLS);
        let _ = tools.and_then(|tools| self.fail_running(tools));
    }

    fn fail_running(&self, entries: impl IntoIterator<Item = Entry>) -> ApiResult<()> {
        for mut entry in entries {
            if let EntryBody::Tool(call) = &mut entry.body
                && call.status == ToolStatus::Running
            {
                call.status = ToolStatus::Failed;
                self.save(&entry)?;
            }
        }
        Ok(())
    }
}
