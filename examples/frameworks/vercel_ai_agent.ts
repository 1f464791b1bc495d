// A coding agent on the Vercel AI SDK, whose default for OpenAI is the Responses API. Node 24 runs it as it is.

import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { openai } from "@ai-sdk/openai";
import { isStepCount, type ModelMessage, streamText, tool } from "ai";
import { z } from "zod";

const { values: options } = parseArgs({
  options: {
    session: { type: "string", default: randomUUID() },
    model: { type: "string", default: "" },
    instructions: { type: "string", default: "" },
    "max-turns": { type: "string", default: "30" },
  },
});

// The SDK tells the model of an error that a tool throws.
const tools = {
  bash: tool({
    description: "Runs a shell command, and gives its output.",
    inputSchema: z.object({ command: z.string() }),
    execute: ({ command }): string => {
      // A file and no pipe, which a child in the background would hold open.
      const log = join(tmpdir(), randomUUID());
      const output = openSync(log, "w");
      const done = spawnSync("sh", ["-c", command], { stdio: ["ignore", output, output] });
      closeSync(output);
      const printed = readFileSync(log, "utf8");
      rmSync(log);
      return printed + (done.status === 0 ? "" : `\nexit code ${done.status ?? done.signal}`);
    },
  }),
  read_file: tool({
    description: "Gives the text of a file.",
    inputSchema: z.object({ file_path: z.string() }),
    execute: ({ file_path }): string => readFileSync(file_path, "utf8"),
  }),
  write_file: tool({
    description: "Writes a file, in place of any that is there.",
    inputSchema: z.object({ file_path: z.string(), content: z.string() }),
    execute: ({ file_path, content }): string => {
      writeFileSync(file_path, content);
      return "Saved.";
    },
  }),
  edit_file: tool({
    description: "Replaces a text that occurs once in a file.",
    inputSchema: z.object({ file_path: z.string(), old_string: z.string(), new_string: z.string() }),
    execute: ({ file_path, old_string, new_string }): string => {
      // A file that is not UTF-8 is refused, and not damaged.
      const parts = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file_path)).split(old_string);
      if (parts.length !== 2) throw new Error("the old text must be in the file exactly once");
      writeFileSync(file_path, parts.join(new_string));
      return "Saved.";
    },
  }),
};

const stored = join(homedir(), ".agent-sessions", `${options.session}.json`);
const messages: ModelMessage[] = existsSync(stored) ? JSON.parse(readFileSync(stored, "utf8")) : [];
messages.push({ role: "user", content: await text(process.stdin) });
const notes = existsSync("AGENTS.md") ? readFileSync("AGENTS.md", "utf8") : "";

const result = streamText({
  model: openai(options.model),
  instructions: `You are a careful coding agent.\n${options.instructions}\n${notes}`,
  messages,
  tools,
  stopWhen: isStepCount(Number(options["max-turns"])),
});
for await (const part of result.stream) {
  if (part.type === "text-delta") process.stderr.write(part.text);
  if (part.type === "error") throw part.error;
}

const finish = await result.finishReason;
if (finish === "length" || finish === "content-filter") throw new Error(`the reply was cut short: ${finish}`);

mkdirSync(dirname(stored), { recursive: true });
writeFileSync(stored, JSON.stringify([...messages, ...(await result.responseMessages)]));
const usage = await result.usage;
console.log(
  JSON.stringify({
    reply: await result.text,
    input: usage.inputTokens,
    output: usage.outputTokens,
    cached: usage.inputTokenDetails.cacheReadTokens,
  }),
);
