//! An agent on rig that reads and changes files in named folders. It knows nothing of veil-spec.

use std::fs;
use std::path::{Component, Path, PathBuf};

use rig::prelude::{Agent, AgentBuilder};
use rig::providers::openai::OpenAIConfig;
use rig::tool::{DynamicTool, ToolErrorKind, ToolExecutionError};
use serde_json::{Map, Value, json};

/// What the agent can do in each root, and the arguments that it takes.
pub const ACTIONS: [(&str, &[&str]); 3] = [
    ("read_file", &["file_path"]),
    ("write_file", &["file_path", "content"]),
    ("edit_file", &["file_path", "old_string", "new_string"]),
];

/// A folder that the agent sees as `/`.
#[derive(Clone)]
pub struct Root {
    /// What its tools' names begin with, as in `vfs_read_file`.
    pub name: &'static str,
    pub folder: PathBuf,
    /// Where a relative path starts, below `folder`.
    pub current: PathBuf,
}

/// The agent, with those of its tools that `is_allowed` accepts.
pub fn agent(provider: OpenAIConfig, model: &str, roots: &[Root], is_allowed: impl Fn(&str) -> bool) -> Agent {
    let all = roots.iter().flat_map(|root| ACTIONS.map(|action| (format!("{}_{}", root.name, action.0), root, action)));
    let tools = all.filter(|(name, ..)| is_allowed(name)).map(|(name, root, action)| tool(name, root.clone(), action));
    AgentBuilder::new(provider.client().chat(model))
        .preamble("You work with files. `vfs` holds your own, and `env` those of the user's machine.")
        .default_max_turns(20)
        .dynamic_tools(tools.collect())
        .build()
}

fn tool(name: String, root: Root, (action, arguments): (&'static str, &[&str])) -> DynamicTool {
    let properties: Map<_, _> = arguments.iter().map(|name| (name.to_string(), json!({ "type": "string" }))).collect();
    let schema = json!({ "type": "object", "properties": properties, "required": arguments });
    let description = format!("{action} in `{}`", root.name);
    DynamicTool::new(name.try_into().expect("the name is not empty"), description, schema, move |given| {
        let failed = |why| ToolExecutionError::new(ToolErrorKind::Other, format!("Error: {why}"));
        Box::pin(std::future::ready(root.act(action, &given).map(Into::into).map_err(failed)))
    })
}

impl Root {
    fn act(&self, action: &str, given: &Value) -> Result<String, Box<dyn std::error::Error>> {
        let text = |key: &str| given[key].as_str().ok_or(format!("`{key}` is missing"));
        let path = self.resolve(text("file_path")?).ok_or("that path leaves the root")?;
        let content = match action {
            "read_file" => return Ok(fs::read_to_string(path)?),
            "write_file" => text("content")?.to_owned(),
            _ => match (fs::read_to_string(&path)?, text("old_string")?) {
                (before, old) if before.matches(old).count() == 1 => before.replace(old, text("new_string")?),
                _ => return Err("the old text must be in the file exactly once".into()),
            },
        };
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(path, content)?;
        Ok("Saved.".to_owned())
    }

    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let mut below = PathBuf::new();
        for part in self.current.join(Path::new(path)).components() {
            match part {
                Component::Normal(name) => below.push(name),
                Component::ParentDir if !below.pop() => return None,
                _ => {}
            }
        }
        Some(self.folder.join(below))
    }
}
