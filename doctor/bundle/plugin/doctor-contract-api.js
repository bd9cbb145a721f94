// How `openclaw doctor` runs codex-doctor. Every decision is made there.
//
// The host's config has its variables filled in, so it holds secrets. It goes to the child's
// standard input and nowhere else, and the child's standard error is never shown.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { fileURLToPath } from "node:url";
import { getHealthCheck, registerHealthCheck } from "openclaw/plugin-sdk/health";

const ID = "codex-doctor";
const CHECK_ID = `${ID}/validate`;
const ROOT = fileURLToPath(new URL(".", import.meta.url));
const TIMEOUT_MS = 30_000;

// The host asks for repairs several times in a run, but shows warnings only from a health check.
const notes = new Map();
let failed = false;
// Kept from the first call: a later one gets the config with its `${VAR}` not filled in.
let command;

export default { id: ID, register() {} };

export function normalizeCompatibilityConfig({ cfg }) {
  const request = JSON.stringify({ version: 1, copies: true, config: cfg });
  const reply = ask(cfg, ["bundle", "hook"], request);
  for (const finding of reply?.findings ?? []) notes.set(finding.message, finding);
  if (!reply?.edits?.length) return { config: cfg, changes: [] };

  const config = structuredClone(cfg);
  const at = (root, path) => path.reduce((value, key) => value[key], root);
  for (const { path, values, copies = [] } of reply.edits) {
    for (const { to, from } of copies) {
      at(values, to.slice(0, -1))[to.at(-1)] = structuredClone(at(cfg, from));
    }
    const parent = at(config, path.slice(0, -1));
    const key = path.at(-1);
    if (Array.isArray(parent)) parent.splice(key, 1, ...values);
    else if (values.length) parent[key] = values[0];
    else delete parent[key];
  }
  return { config, changes: reply.changes.map((change) => `${ID}: ${change}`) };
}

async function detect({ cfg, configPath }) {
  const reply = ask(cfg, ["validate", "--json", ...(configPath ? ["--", configPath] : [])]);
  return [...notes.values(), ...(reply?.findings ?? [])].map((finding) => ({
    ...finding,
    checkId: `${ID}/${finding.checkId}`,
  }));
}

if (!getHealthCheck(CHECK_ID)) {
  const description = "The Codex supervision settings are valid.";
  registerHealthCheck({ id: CHECK_ID, kind: "plugin", source: ID, description, detect });
}

/** The reply of codex-doctor, or nothing if it is switched off or gives none. */
function ask(cfg, args, input = "") {
  // The host calls this file even for a plugin that is switched off.
  const entry = cfg.plugins?.entries?.[ID];
  const denied = Array.isArray(cfg.plugins?.deny) && cfg.plugins.deny.includes(ID);
  if (failed || denied || entry?.enabled === false) return undefined;

  let child;
  try {
    command ??= entry?.config?.command?.replace(/^~(?=\/)/, homedir);
    child = run(args, input);
    const reply = JSON.parse(child.stdout);
    if (Array.isArray(reply.findings)) return reply;
  } catch {
    // The error's own text could quote the config.
  }
  failed = true;
  const cause = child?.error?.code ?? child?.signal ?? `exit code ${child?.status ?? "unknown"}`;
  console.warn(
    `[${ID}] could not be run (${cause}), so the Codex settings were neither checked nor ` +
      "repaired, and a tool policy that names codex-supervisor blocks nothing. " +
      `Put codex-doctor on PATH, or set plugins.entries.${ID}.config.command.`,
  );
  return undefined;
}

function run(args, input) {
  const options = {
    input,
    encoding: "utf8",
    stdio: ["pipe", "pipe", "ignore"],
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
    maxBuffer: 16 * 1024 * 1024,
  };
  const child = spawnSync(command ?? ID, args, options);
  if (command || child.error?.code !== "ENOENT") return child;
  // The copy in this package. -P keeps a `doctor` in the working directory from standing in.
  const env = { ...process.env, PYTHONPATH: ROOT };
  return spawnSync("python3", ["-B", "-P", "-m", "doctor", ...args], { ...options, env });
}
