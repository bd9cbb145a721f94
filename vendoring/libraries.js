// Writes the page's vendor folder from the pinned packages. Run it with `make vendor`.
import { build } from "esbuild";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const TARGET = "../doctor/runtime/web/static/vendor";
const FONT = "node_modules/@fontsource-variable/inter";

rmSync(TARGET, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["ui.js", "prose.js"],
  outdir: TARGET,
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  legalComments: "none",
  banner: { js: "// Made by `make vendor`. LICENSES.txt has the packages and their licences." },
});
for (const subset of ["latin", "latin-ext"]) {
  copyFileSync(`${FONT}/files/inter-${subset}-wght-normal.woff2`, `${TARGET}/inter-${subset}.woff2`);
}

const packageOf = (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0];
const bundled = new Set([FONT, ...Object.keys(metafile.inputs).map(packageOf).filter(Boolean)]);
writeFileSync(`${TARGET}/LICENSES.txt`, [...bundled].sort().map(notice).join("\n\n"));

function notice(folder) {
  const read = (name) => readFileSync(`${folder}/${name}`, "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const file = readdirSync(folder).sort().find((each) => /^licen[cs]e/i.test(each));
  return `===== ${name} ${version} (${license}) =====\n\n${read(file).trim()}\n`;
}
