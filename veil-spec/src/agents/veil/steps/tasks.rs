//! Veil's tasks: starting one in the background, following one, and listing them.

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::veil_step;
use crate::agents::veil::files;
use crate::agents::veil::task::{self, TaskInfo};
use crate::author::dsl::Step;
use crate::author::dsl::kind::{Follow, Kind, Observation, Seen, Task};
use crate::base::failure::Outcome;
use crate::base::text::clip;
use crate::data::matcher::Matcher;
use crate::data::trace::Ending;
use crate::engine::context::Context;
use crate::engine::step::{self, Acted, Action, OwnAction};
use crate::target::Capability;
use crate::witness::check::{Check, Evidence, listed, require, run};

/// Waits until a Veil task ends or starts waiting, whoever started it.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let started = task().prompt("Say hello.").script([say("Hello.")]).in_background().await?;
/// follow_task(started.task_id()?).expect_reply("Hello.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn follow_task(id: impl Into<String>) -> Step<Follow> {
    veil_step(Action::own(FollowTask(id.into())))
}

impl Step<Task> {
    /// Returns once the task is accepted. [`follow_task`] waits for it later, and until then its settings hold for
    /// every run of its agent. Needs `veil`.
    pub fn in_background(self) -> Self {
        self.needing(Capability::Veil).set(|job| job.in_background = true)
    }

    /// At its turn limit, the task must wait for an answer. Needs `veil`.
    pub fn wait_when_exhausted(self) -> Self {
        self.needing(Capability::Veil).set(|job| job.waits_when_exhausted = Some(true))
    }

    /// At its turn limit, the task must fail. Needs `veil`.
    pub fn fail_when_exhausted(self) -> Self {
        self.needing(Capability::Veil).set(|job| job.waits_when_exhausted = Some(false))
    }
}

/// Lists a Veil runtime's tasks.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec(parent: Run) -> Outcome {
/// let workers = eventually(tasks().children_of(parent.task_id()?).expect_count(2).expect_each_status("finished")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn tasks() -> Step<Tasks> {
    veil_step(Action::own(ListTasks::default()))
}

/// From [`tasks`].
#[derive(Debug)]
pub enum Tasks {}

impl Kind for Tasks {
    type Output = Vec<TaskInfo>;

    fn output(seen: Seen) -> Vec<TaskInfo> {
        tasks_in(&seen.0)
    }
}

impl Observation for Tasks {}

impl Step<Tasks> {
    /// Only the tasks of this agent.
    pub fn of_agent(self, name: impl Into<String>) -> Self {
        self.set_own(|list: &mut ListTasks| list.agent = Some(name.into()))
    }

    /// Only the tasks that this task started.
    pub fn children_of(self, task_id: impl Into<String>) -> Self {
        self.set_own(|list: &mut ListTasks| list.parent = Some(task_id.into()))
    }

    /// Their number matches (level 4).
    #[track_caller]
    pub fn expect_count(self, wanted: impl Into<Matcher>) -> Self {
        self.with(Check::matching("the number of tasks", 4, wanted.into(), |evidence, wanted| {
            hold(evidence, |tasks| wanted.accepts(tasks.len()))
        }))
    }

    /// There is at least one, and the status of each matches (level 4).
    #[track_caller]
    pub fn expect_each_status(self, wanted: impl Into<Matcher>) -> Self {
        self.with(Check::matching("the status of each", 4, wanted.into(), |evidence, wanted| {
            hold(evidence, |tasks| !tasks.is_empty() && tasks.iter().all(|task| wanted.accepts(&*task.status)))
        }))
    }
}

fn hold(evidence: &Evidence, holds: impl Fn(&[TaskInfo]) -> bool) -> Outcome {
    let tasks = tasks_in(evidence);
    let show = |task: &TaskInfo| format!("{} of {}: {}", task.id, task.agent, task.status);
    require(holds(&tasks), || listed(tasks.iter().map(show), "\n", "no task"))
}

/// The inverse of what [`ListTasks`] puts in the evidence.
fn tasks_in(evidence: &Evidence) -> Vec<TaskInfo> {
    let read = |task: &Value| {
        let text = |key: &str| task[key].as_str().map(str::to_owned);
        Some(TaskInfo { id: text("id")?, agent: text("agent")?, status: text("status")?, parent: text("parent") })
    };
    evidence.value.iter().filter_map(Value::as_array).flatten().filter_map(read).collect()
}

struct FollowTask(String);

impl OwnAction for FollowTask {
    fn name(&self) -> String {
        format!("follow the task {}", clip(&self.0, 40))
    }

    fn assumed(&self) -> Option<Check> {
        Some(run::ending(vec![Ending::Finished]))
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async {
            let client = context.service().await?;
            let acted = step::follow(context, &self.0, task::follow(&client, &self.0)).await?;
            let borrowed = context.site.state::<files::Borrowed>().0.lock().remove(&self.0);
            if let Some((agent, originals)) = borrowed {
                files::restore(&client, &agent, originals).await?;
            }
            Ok(acted)
        })
    }
}

#[derive(Clone, Default)]
struct ListTasks {
    agent: Option<String>,
    parent: Option<String>,
}

impl OwnAction for ListTasks {
    fn name(&self) -> String {
        let child = if self.parent.is_some() { "child " } else { "" };
        let of_agent = self.agent.as_ref().map(|agent| format!(" of {agent}")).unwrap_or_default();
        format!("list the {child}tasks{of_agent}")
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async {
            let mut tasks = task::tasks(&context.service().await?).await?;
            tasks.retain(|task| self.agent.as_ref().is_none_or(|agent| task.agent == *agent));
            tasks.retain(|task| self.parent.is_none() || task.parent == self.parent);
            let write = |TaskInfo { id, agent, status, parent }| json!({ "id": id, "agent": agent, "status": status, "parent": parent });
            let evidence = Evidence { value: Some(tasks.into_iter().map(write).collect()), ..Evidence::default() };
            Ok(Acted { evidence, ..Acted::default() })
        })
    }
}
