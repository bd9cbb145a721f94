// Loaded into every Node process of a sealed run, before OpenClaw. It refuses the network, and
// every program but Node on a script of the release. Refusals look like those of a bare machine.
"use strict";
const childProcess = require("node:child_process");
const dgram = require("node:dgram");
const dns = require("node:dns");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");

const { CODEX_DOCTOR_RELEASE: release, NODE_OPTIONS: options, HOME: home } = process.env;
const absent = path.join(home, "no-such-program");
const refusal = (code) => Object.assign(new Error(`${code}: this run is sealed`), { code });

net.Socket.prototype.connect = function () {
  this.connecting = true;
  setImmediate(() => this.destroy(refusal("ECONNREFUSED")));
  return this;
};
// Doctor listens to learn whether a port is free. In an empty network every port is.
net.Server.prototype.listen = function (...args) {
  if (typeof args.at(-1) === "function") this.once("listening", args.at(-1));
  setImmediate(() => this.emit("listening"));
  return this;
};
for (const name of ["bind", "connect", "send"]) {
  dgram.Socket.prototype[name] = function () {
    setImmediate(() => this.emit("error", refusal("ENETUNREACH")));
    return this;
  };
}
for (const api of [dns, dns.Resolver.prototype, dns.promises, dns.promises.Resolver.prototype]) {
  const promised = api === dns.promises || api === dns.promises.Resolver.prototype;
  for (const name of Object.getOwnPropertyNames(api)) {
    if (!/^(lookup|resolve|reverse)/.test(name)) continue;
    api[name] = promised
      ? () => Promise.reject(refusal("ENOTFOUND"))
      : (...args) => void setImmediate(args.at(-1), refusal("ENOTFOUND"));
  }
}

// Its workers, its own restarts, and the install scripts that it runs at its first start.
// Its other scripts include one that starts MCP servers.
function isOwn(file, args, shell) {
  const script = path.resolve(args.find((arg) => !arg.startsWith("-") && arg !== __filename) ?? "");
  const isHarmless = /(worker|openclaw|entry|\b(pre|post)install[\w-]*)\.m?js$/.test(script);
  return !shell && file === process.execPath && script.startsWith(release + path.sep) && isHarmless;
}

function permitted(file, args, shell) {
  if (isOwn(file, args, shell)) return [file, args];
  // Doctor goes on after an npm that fails, and gives up if there is none.
  const isNpm = [file, args[0]].some((name) => /\bnpm(\.cmd|-cli\.js)?$/.test(name));
  return isNpm ? [process.execPath, ["--eval", "process.exit(1)"]] : [absent, []];
}

const inherited = { NODE_OPTIONS: options, CODEX_DOCTOR_RELEASE: release, HOME: home };

// Every asynchronous way to start a program ends here.
const spawn = childProcess.ChildProcess.prototype.spawn;
childProcess.ChildProcess.prototype.spawn = function (given) {
  const kept = given.envPairs.filter((pair) => !(pair.split("=")[0] in inherited));
  const envPairs = [...kept, ...Object.entries(inherited).map((pair) => pair.join("="))];
  const [file, args] = permitted(given.file, given.args.slice(1));
  return spawn.call(this, { ...given, file, args: [file, ...args], envPairs });
};
for (const name of ["spawnSync", "execFileSync"]) {
  const original = childProcess[name];
  childProcess[name] = (file, ...rest) => {
    const args = Array.isArray(rest[0]) ? rest[0] : [];
    const given = rest.find((each) => each && !Array.isArray(each)) ?? {};
    const env = { ...(given.env ?? process.env), ...inherited };
    return original(...permitted(file, args, given.shell), { ...given, env, shell: false });
  };
}
childProcess.execSync = (command, given) => childProcess.execFileSync(absent, given);

// Service files are looked for in the account's home, whatever HOME says.
os.userInfo = () => ({
  username: "openclaw",
  uid: process.getuid?.() ?? -1,
  gid: process.getgid?.() ?? -1,
  homedir: home,
  shell: null,
});
require("node:module").syncBuiltinESMExports();
