// Runs real OpenClaw's config migrations and route repairs, in its doctor's order, on each config of
// a JSON list on standard input. `doctor --fix` would take half a minute for each.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { registerHooks } from "node:module";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const dist = realpathSync(`${process.argv[2]}/dist`);

/** A function of the bundled file that defines it, whether or not it is exported. */
async function internal(prefix, name) {
  const file = readdirSync(dist)
    .filter((each) => each.startsWith(prefix) && each.endsWith(".mjs"))
    .find((each) => readFileSync(`${dist}/${each}`, "utf8").includes(`function ${name}(`));
  const url = `${pathToFileURL(`${dist}/${file}`)}?${name}`;
  registerHooks({
    load(wanted, context, next) {
      const loaded = next(wanted, context);
      return wanted === url ? { ...loaded, source: `${loaded.source}\nexport default ${name};` } : loaded;
    },
  });
  return (await import(url)).default;
}

const migrate = await internal("io.snapshot-", "applyLegacyDoctorMigrations");
const blocked = await internal("legacy-config-migrations", "collectBlockedLegacyOpenAICodexProviderPlan");
const normalize = await internal("doctor-config-flow-", "normalizeLegacyRuntimeModelRefs");
const routes = await internal("codex-route-warnings-", "maybeRepairCodexRoutes");
const validate = await internal("", "validateConfigObjectRaw");
const load = await internal("", "migratePersistedImplicitMainRoster");
const usesCodex = await internal("codex-route-model-ref-", "modelRefUsesCodexRuntime");
const allowed = await internal("model-selection-shared-", "resolveConfiguredModelPolicyAllow");

/** For each agent: the models that users may pick, and whether each of its own runs on Codex. */
function agents(cfg) {
  const { defaults, entries } = cfg.agents ?? {};
  const described = Object.entries(entries ?? { main: {} }).map(([agentId, agent]) => {
    const choice = agent.model ?? defaults?.model ?? [];
    const names = typeof choice === "string" ? [choice] : [choice.primary ?? [], choice.fallbacks ?? []].flat();
    const onCodex = names.map((modelRef) => [modelRef, usesCodex({ cfg, modelRef, agentId })]);
    return [agentId, { allowed: allowed({ cfg, agentId }).refs, onCodex: Object.fromEntries(onCodex) }];
  });
  return Object.fromEntries(described);
}

const results = (await json(process.stdin)).map((input) => {
  const loaded = load(input).config;
  const migrated = migrate(input, { pluginContracts: false }).next ?? input;
  const cfg = normalize(migrated, [], new Set(blocked(migrated).blockedModelIdentities));
  const repaired = routes({ cfg, shouldRepair: true }).cfg;
  return {
    rejectedAt: (validate(loaded).issues ?? []).map((issue) => issue.path),
    warnings: routes({ cfg: input, shouldRepair: false }).warnings,
    agents: agents(loaded),
    repairedAgents: agents(repaired),
  };
});
console.log(JSON.stringify(results));
