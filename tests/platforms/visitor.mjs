// Usage: node visitor.mjs FOLDER FILE...
// Serves the page in FOLDER on loopback, opens it in headless Chromium, and picks each file in turn.
// For each it prints a line: the likeliest class, or else what the page says.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, resolve } from "node:path";

const TYPES = { ".html": "text/html", ".mjs": "text/javascript" };
const [folder, ...files] = process.argv.slice(2);

const server = createServer((request, response) => {
  readFile(`${folder}/${basename(request.url)}`).then(
    (content) => response.writeHead(200, { "content-type": TYPES[extname(request.url)] ?? "" }).end(content),
    () => response.writeHead(404).end());
});
await once(server.listen(0, "127.0.0.1"), "listening");

// Its sandbox does not start under root. Messages of the DevTools protocol go through two pipes.
const browser = spawn("chromium-headless-shell",
  ["--no-sandbox", "--disable-gpu", "--disable-background-networking", "--remote-debugging-pipe",
    `--user-data-dir=${folder}/profile`],
  { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"], timeout: 120_000 });
const waiting = [];
let unread = "";
browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unread + text).split("\0");
  unread = messages.pop();
  for (const message of messages.map(JSON.parse)) waiting[message.id - 1]?.(message);
});
browser.on("exit", (status) => process.exit(status ?? 1));

async function send(method, params, sessionId) {
  const { result, error } = await new Promise((answer) => {
    browser.stdio[3].write(`${JSON.stringify({ id: waiting.push(answer), method, params, sessionId })}\0`);
  });
  if (error) throw new Error(`${method}: ${error.message}`);
  return result;
}

const { targetId } = await send("Target.createTarget", { url: "about:blank" });
const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
await send("Page.navigate", { url: `http://127.0.0.1:${server.address().port}/index.html` }, sessionId);
const evaluate = async (expression) => (await send("Runtime.evaluate", { expression }, sessionId)).result;
const textOf = async (selector) => (await evaluate(`document.querySelector("${selector}")?.textContent`)).value;

async function statusWith(...parts) {
  for (;;) {
    const status = await textOf("#status");
    if (parts.some((part) => status?.includes(part))) return status;
    await new Promise((wake) => setTimeout(wake, 50));
  }
}

const greeting = await statusWith("Ready", "Cannot");
if (greeting !== "Ready.") console.log(greeting);
for (const file of greeting === "Ready." ? files : []) {
  const { objectId } = await evaluate(`document.getElementById("picker")`);
  await send("DOM.setFileInputFiles", { objectId, files: [resolve(file)] }, sessionId);
  const status = await statusWith(basename(file));
  console.log((await textOf("li")) ?? status);
}
send("Browser.close", {});
