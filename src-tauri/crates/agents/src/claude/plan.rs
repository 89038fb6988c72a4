//! The agent's plan, which it keeps with `TodoWrite` or with its task tools, depending on the model.

use goal_loop_protocol::PlanStep;
use serde_json::Value;

use crate::Event;
use crate::json::Json;
use crate::show::{self, step_status};

#[derive(Default)]
pub(super) struct Plan(Vec<(String, PlanStep)>);

impl Plan {
    pub fn is_kept_by(tool: &str) -> bool {
        matches!(tool, "TodoWrite" | "TaskCreate" | "TaskUpdate" | "TaskList")
    }

    /// Takes a call that succeeded.
    pub fn apply(&mut self, tool: &str, input: &Value, result: &Value) -> Option<Event> {
        match tool {
            "TodoWrite" => self.0 = input["todos"].items().iter().map(|todo| step(todo, "content")).collect(),
            "TaskList" => self.0 = result["tasks"].items().iter().map(|task| step(task, "subject")).collect(),
            "TaskCreate" => self.0.push(step(&result["task"], "subject")),
            "TaskUpdate" if input["status"] == "deleted" => self.0.retain(|(id, _)| input["taskId"] != *id),
            "TaskUpdate" => {
                let (_, step) = self.0.iter_mut().find(|(id, _)| input["taskId"] == *id)?;
                step.status = input["status"].as_str().map_or(step.status, step_status);
                if let Some(subject) = input["subject"].as_str() {
                    step.text = subject.into();
                }
            }
            _ => return None,
        }
        Some(Event::Plan(self.0.iter().map(|(_, step)| step.clone()).collect()))
    }
}

fn step(item: &Value, text: &str) -> (String, PlanStep) {
    (item["id"].text().into(), show::step(item, text))
}
