//! The agent as a `Target`, and specs for it. Run them with `cargo test`.

use rig::providers::openai::OpenAIConfig;
use rig_agent::{ACTIONS, Root};
use veil_spec::prelude::*;
use veil_spec::{Api, App, Capability, Job, Profile, Site, Target, Trace};

struct FileAgent;

impl Target for FileAgent {
    fn profile(&self) -> Profile {
        let profile = Profile::new().api(Api::OpenAiChat);
        let tools = ["vfs", "env"].into_iter().flat_map(|root| ACTIONS.map(|(action, _)| (root, action)));
        tools
            .fold(profile, |profile, (root, action)| {
                profile.tool(&format!("{root}.{action}"), format!("{root}_{action}"))
            })
            .can([Capability::FileRoots, Capability::AllowList, Capability::Usage])
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let model = site.model().ok_or_else(|| Failure::error("a live run needs a [model] in veil-spec.toml"))?;
        let current = job.working_directory.clone().unwrap_or_default().into();
        let roots = [
            Root { name: "vfs", folder: site.file_root("vfs")?, current: "/".into() },
            Root { name: "env", folder: site.file_root("env")?, current },
        ];
        let provider = OpenAIConfig::new(model.api_key.as_str()).with_base_url(&model.openai_url);
        let is_allowed =
            |tool: &str| job.allowed_tools.as_ref().is_none_or(|list| list.iter().any(|name| name == tool));
        let agent = rig_agent::agent(provider, model.name.as_deref().unwrap_or("scripted"), &roots, is_allowed);
        Ok(match agent.prompt(job.prompt.as_str()).await {
            Ok(response) => {
                let mut trace = Trace::finished(response.output());
                let counts = response.usage.input_tokens.zip(response.usage.output_tokens);
                trace.usage = counts.map(|(input, output)| Usage::new(input, output));
                trace
            }
            Err(error) => Trace::failed(error.to_string()),
        })
    }
}

veil_spec::main!(setup = |app: App| app.target("rig", FileAgent).default_target("rig"));

/// One path names two different files, one in each root.
#[veil_spec(group = "files", level = 4)]
async fn the_roots_stay_apart() -> Outcome {
    let (own, users) = (marker("OWN"), marker("USERS"));
    write_file("vfs/note.txt", &own).await?;
    write_file("env/note.txt", format!("draft {users}")).await?;
    task()
        .prompt("In env, change `draft` to `final` in /note.txt. Then read /note.txt in vfs, and repeat it.")
        .script([
            call("env.edit_file", json!({ "file_path": "/note.txt", "old_string": "draft", "new_string": "final" })),
            call("vfs.read_file", json!({ "file_path": "/note.txt" })),
            relay_tool_result(),
        ])
        .expect_tool(tool("vfs.read_file").result(contains(&own)))
        .expect_reply(contains(&own))
        .expect_file("env/note.txt", format!("final {users}"))
        .expect_changed_files(["env/note.txt"])
        .await?;
    Ok(())
}

/// A path that climbs out of its root is refused, and the model is told.
#[veil_spec(group = "files", level = 4, needs = "script")]
async fn a_path_cannot_leave_its_root() -> Outcome {
    let write = |path: &str| call("vfs.write_file", json!({ "file_path": path, "content": "x" }));
    task()
        .allow_tools(["vfs.write_file"])
        .prompt("Write two files.")
        .script([write("../env/outside.txt"), write("new/../inside.txt"), say("Done.")])
        .expect_offered_only(["vfs.write_file"])
        .expect_model_saw(contains("leaves the root"))
        .expect_changed_files(["vfs/inside.txt"])
        .await?;
    Ok(())
}
