// Joins the page's modules and styles into a few files, since each request delays the first rows.
// Run it with `make page`.
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";

const STATIC = resolve("../doctor/runtime/web/static");

const leaveLibrariesOut = {
  name: "leave-libraries-out",
  setup({ onResolve }) {
    onResolve({ filter: /\/vendor\// }, ({ path }) => ({
      path: `../vendor/${basename(path)}`,
      external: true,
    }));
  },
};

rmSync(`${STATIC}/built`, { recursive: true, force: true });
const notice = "/* Made by `make page`, from the files in SOURCES.txt. */";
const { metafile } = await build({
  absWorkingDir: STATIC,
  entryPoints: ["app/main.js", "styles/main.css"],
  outdir: "built",
  entryNames: "[name]",
  chunkNames: "[name]",
  bundle: true,
  splitting: true,
  format: "esm",
  metafile: true,
  plugins: [leaveLibrariesOut],
  banner: { js: notice, css: notice },
});

// Lets a test without Node tell that a source has changed since.
const digest = (path) => createHash("sha256").update(readFileSync(`${STATIC}/${path}`)).digest("hex");
const sources = Object.keys(metafile.inputs).sort().map((path) => `${digest(path)}  ${path}\n`);
writeFileSync(`${STATIC}/built/SOURCES.txt`, sources.join(""));
