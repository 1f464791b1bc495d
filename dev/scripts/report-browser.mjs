// @ts-check
// Run by report-browser.sh: makes reports with the real runner, and uses them in Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, runner, work, screenshots] = process.argv.slice(2);
const MARKUP = `<img src=x onerror="document.title='ran'"></div></script><b id=planted>`;

/** Runs the runner, and gives the address of its report.
 * @param {string} name @param {number} code @param {string[]} flags */
async function report(name, code, flags) {
  const files = ["--html", `${name}.html`, "--json", `${name}.json`];
  const [exit] = await once(spawn(runner, [...flags, ...files], { cwd: work, stdio: ["ignore", "ignore", "inherit"] }), "exit");
  assert.equal(exit, code, `the exit code of the run "${name}"`);
  return pathToFileURL(join(work, `${name}.html`)).href;
}

const groups = ["basic-api", "flows", "memory", "multi-agent"].flatMap((group) => ["--group", group]);
await report("sound", 0, groups);
const faulty = await report("faulty", 1, [...groups, "--fault", "spawn-cuts-result", "--baseline", "sound.json"]);
/** @type {{ id: string, group: string, level: number, status: string }[]} */
const specs = JSON.parse(readFileSync(join(work, "faulty.json"), "utf8")).specs;

// A stand-in judge whose reasoning is markup, for an agent that repeats its prompt.
const judge = createServer((_, response) => {
  const choices = [{ message: { role: "assistant", content: `TEST_FAIL\nIt said ${MARKUP}` }, finish_reason: "stop" }];
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices, usage: { prompt_tokens: 1000, completion_tokens: 200 } }));
}).listen(0, "127.0.0.1");
await once(judge, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (judge.address());
writeFileSync(
  join(work, "judged.toml"),
  `[targets.cat]\nkind = "command"\ncommand = ["cat"]\n
   [judge]\nbase_url = "http://127.0.0.1:${port}/v1"\nname = "stand-in"\ninput_price = 1\noutput_price = 5`,
);
const cases = [{ name: MARKUP, chat: `${MARKUP}\x1b[2J\u202e`, judge: "It is polite" }];
writeFileSync(join(work, "markup.json"), JSON.stringify({ group: "markup", cases }));
const judged = await report("judged", 1, ["--config", "judged.toml", "--target", "cat", "--cases", "markup.json", "--runs", "2"]);
judge.close();

const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true });
/** @type {string[]} */
const surprises = [];
page.on("pageerror", (error) => surprises.push(error.message));
page.on("console", (message) => surprises.push(message.text()));
page.on("request", (request) => [faulty, judged].includes(request.url()) || surprises.push(request.url()));

/** @param {(spec: (typeof specs)[number]) => boolean} wanted */
async function showsOnly(wanted) {
  const shown = await page.locator(".spec:visible").evaluateAll((all) => all.map((spec) => spec.dataset.id));
  assert.deepEqual(shown.sort(), specs.filter(wanted).map((spec) => spec.id).sort());
}
/** @param {string} value */
const press = (value) => page.click(`[data-filter][value="${value}"]`);
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
/** @param {string} name */
const shoot = async (name, fullPage = true) => screenshots && page.screenshot({ path: join(screenshots, name), fullPage });

// The failure is open, with its check marked and the three witnesses in one row.
await page.goto(faulty);
await showsOnly(() => true);
const failure = page.locator(".spec[open]").first();
assert.equal(await failure.locator(".step.failed .checks > .failed .source code").count(), 1);
const witnesses = await failure.locator(".step.failed .witnesses > section").evaluateAll((all) => all.map((one) => one.getBoundingClientRect()));
assert.deepEqual([new Set(witnesses.map((box) => box.x)).size, new Set(witnesses.map((box) => box.y)).size], [3, 1]);
assert.match(await failure.locator(".model .sub-agent").first().innerText(), /sub-agent worker/);

const long = failure.locator(".long").first();
const folded = await long.innerText();
await long.locator("summary").click();
assert.ok((await long.innerText()).length > folded.length);
await long.locator("summary").click();

await shoot("light.png");
const light = await background();
await page.emulateMedia({ colorScheme: "dark" });
assert.notEqual(await background(), light);
await shoot("dark.png");
await page.click("#theme");
assert.equal(await background(), light);

await press("failed");
await showsOnly((spec) => spec.status === "failed");
await press("failed");
for (const value of ["memory", "flows", "level 5"]) await press(value);
await showsOnly((spec) => ["memory", "flows"].includes(spec.group) && spec.level === 5);
await page.click("#clear");
await page.keyboard.press("/");
await page.keyboard.type("SEEDED_note");
await showsOnly((spec) => spec.id.includes("seeded_note"));
await page.fill("#search", "zzzz");
assert.ok(await page.isVisible("#nothing"));

// A link to a spec opens it, although it is closed and filtered out.
await page.click("#close-all");
await page.locator(".changes a").first().click();
assert.equal(await page.locator(".spec[open]:visible").count(), 1);
await page.click("#open-all");
assert.equal(await page.locator(".spec[open]").count(), specs.length);

await page.setViewportSize({ width: 390, height: 800 });
assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "a phone scrolls sideways");
await shoot("phone.png", false);
await page.setViewportSize({ width: 1280, height: 900 });

await page.goto(judged);
assert.equal(await page.locator("img, #planted").count(), 0);
assert.equal(await page.innerText(".title b"), MARKUP);
assert.equal(await page.locator(".attempt").count(), 2);
assert.ok((await page.innerText(".attempt[open] .runtime")).includes(String.raw`${MARKUP}\u{1b}[2J\u{202e}`));
const reasoning = await page.innerText(".attempt[open] .judge");
assert.ok(reasoning.includes(`It said ${MARKUP}`) && reasoning.includes("1200 tokens, $0.0020"), reasoning);
await shoot("judged.png");
assert.deepEqual(surprises, []);

const plain = await browser.newPage({ javaScriptEnabled: false });
await plain.goto(faulty);
assert.deepEqual([await plain.locator(".spec:visible").count(), await plain.isVisible("nav")], [specs.length, false]);

if (screenshots) {
  writeFileSync(
    join(work, "smoke.yaml"),
    `group: smoke
agent: tool-tester
cases:
  - name: greets
    chat: Say hello.
    script: [{ say: Hello. }]
    expect: { reply_contains: Hello }
  - name: writes-a-file
    task: Write beta to b.txt.
    script: [{ call: write_file, args: { file_path: b.txt, content: beta } }, { say: Done. }]
    expect: { files: [{ path: b.txt, equals: beta }] }
  - name: the-shell-output-reaches-the-model
    files: { notes.txt: alpha }
    task: Copy notes.txt to out.txt, and show it.
    script: [{ call: bash, args: { command: cp notes.txt out.txt && cat out.txt } }, { say: Done. }]
    expect:
      tool: bash
      model_saw: alpha
`,
  );
  const address = await report("readme", 1, ["--cases", "smoke.yaml", "--fault", "bash-loses-output"]);
  await page.emulateMedia({ colorScheme: "light" });
  await page.goto(address);
  // The paths under the timeline are those of this machine.
  const timeline = await page.locator(".spec[open] .timeline").boundingBox();
  assert.ok(timeline);
  const clip = { x: 0, y: 0, width: 1280, height: timeline.y + timeline.height };
  await page.screenshot({ path: join(screenshots, "report.png"), fullPage: true, clip });
}
await browser.close();
console.log("ok: the report works in Chromium");
