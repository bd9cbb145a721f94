// The Health view: the examination's findings and the settings in effect.

import { html, useEffect } from "../../vendor/ui.js";
import { call, online } from "../gateway/link.js";
import { isConfigInvalid } from "../state/catalog.js";
import { Remote } from "../state/remote.js";
import { counted } from "../state/format.js";
import { PairedNodes, PendingNodes } from "./nodes.js";
import { Advice, Icon, Loading, Problem, Status, Time, useTitle } from "./common.js";

const STATES = { ok: "Passed", info: "Note", warning: "Warning", error: "Error", skipped: "Skipped" };
const SWITCHES = { pluginActive: "Codex plugin", catalog: "Session catalog", tools: "Agent tools" };
const POLICIES = {
  allowRawTranscripts: "Agents read transcripts",
  allowWriteControls: "Agents steer sessions",
};
const CONNECTIONS = { supervision: "Supervision", harness: "Ordinary chats" };

// An examination starts programs and opens connections, so it runs only when someone looks.
const health = new Remote(() => call("doctor.health"));
const reloadIfIdle = () => health.loading.peek() || health.reload();

export function Health() {
  useTitle("Health");
  useEffect(() => {
    // An earlier report must not pass for the present state while the next is made.
    health.data.value = null;
    if (online.value) health.reload();
  }, [online.value, isConfigInvalid.value]);
  useEffect(() => {
    // The operator may be back from editing the config.
    addEventListener("focus", reloadIfIdle);
    return () => removeEventListener("focus", reloadIfIdle);
  }, []);
  const [report, isChecking] = [health.data.value, health.loading.value];
  return html`
    <header class="bar">
      <h1>Health</h1>
      <p class="quiet checked">${report && html`Checked <${Time} at=${report.ts} />`}</p>
      <button disabled=${!online.value} aria-busy=${isChecking} onClick=${health.reload}>
        ${isChecking ? "Checking…" : "Check again"}
      </button>
    </header>
    <div class="scroll" role="region" aria-label="Report" tabindex="0" data-autofocus>
      <div class="column health">
        <${PendingNodes} />
        <${Problem} error=${health.error.value} />
        ${!report && !health.error.value && html`<${Loading} label="Examining" />`}
        ${report && html`<${Checks} checks=${report.checks} />`}
        ${report && html`<section>
          <h2>Settings in effect</h2>
          ${report.settings
            ? html`<${Settings} settings=${report.settings} />`
            : html`<p class="quiet">None, until the config is fixed. The gateway never falls back to defaults.</p>`}
        </section>`}
        <${PairedNodes} />
      </div>
    </div>`;
}

function Checks({ checks }) {
  const findings = checks.flatMap((check) => check.findings);
  const tally = ["error", "warning"]
    .map((severity) => [findings.filter((each) => each.severity === severity).length, severity])
    .filter(([count]) => count)
    .map(([count, severity]) => counted(count, severity));
  return html`<section>
    <h2>Examination <span class="quiet">${tally.join(", ") || "Nothing needs attention"}</span></h2>
    <dl class="sheet">${checks.map(({ title, status, summary, findings }) => html`<div>
      <dt><${Icon} name=${status} label=${STATES[status]} />${title}</dt>
      <dd>${summary}${findings.map((finding) => html`<${Finding} ...${finding} />`)}</dd>
    </div>`)}</dl>
  </section>`;
}

function Finding({ checkId, severity, message, fixHint, source, line }) {
  return html`<div class="finding ${severity}">
    <p><b>${STATES[severity]}.</b> ${message}</p>
    ${fixHint && html`<p><${Advice} text=${fixHint} /></p>`}
    <p class="quiet"><code>${checkId}</code> <code>${[source, line].filter(Boolean).join(":")}</code></p>
  </div>`;
}

function Settings({ settings }) {
  const row = (label, value, note) => html`<div>
    <dt>${label}</dt>
    <dd>${value} <span class="quiet">${note}</span></dd>
  </div>`;
  const state = (name) =>
    html`<${Status} label=${settings[name] ? "On" : "Off"} tone=${settings[name] ? "ok" : "idle"} />`;
  const policy = (label, value, fallback) => row(label, value ?? fallback, !value && "by default");
  const { decidedBy, endpoints } = settings;
  return html`<dl class="sheet">
    ${Object.entries(SWITCHES).map(([name, label]) => row(label, state(name), decidedBy[name].reason))}
    ${Object.entries(POLICIES).map(([name, label]) => row(label, state(name)))}
    ${Object.entries(CONNECTIONS).map(([name, label]) => row(label, ...connection(settings[name])))}
    ${settings.tools && endpoints.error && row("Endpoints", ...connection(endpoints))}
    ${settings.tools && endpoints.map?.((each) => row(`Endpoint ${each.id}`, ...connection(each)))}
    ${policy("Approvals in chats", settings.approvalPolicy, "on-request")}
    ${policy("Sandbox in chats", settings.sandbox, "workspace-write")}
  </dl>`;
}

function connection({ error, transport, homeScope, codexHome, url }) {
  if (error) return [html`<${Status} label="Rejected" tone="error" />`, error];
  const place = transport === "stdio" ? codexHome : url;
  return [`${transport}${homeScope ? `, ${homeScope} home` : ""}`, place && html`<code>${place}</code>`];
}
