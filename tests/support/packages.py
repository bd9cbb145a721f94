"""Making plugin packages, sound and unsound."""

import gzip
import io
import json
import tarfile

from doctor.config.plugins import TOOL_NAMES


def official_files():
    """The shape of `@openclaw/codex`. The interop tests verify the real one."""
    manifest = {
        "id": "codex",
        "contracts": {"tools": ["codex_threads", *TOOL_NAMES]},
        "configSchema": {"properties": {"on": {"$ref": "#/$defs/flag"}}, "$defs": {"flag": {}}},
    }
    package = {
        "name": "@openclaw/codex",
        "version": "2099.1.1",
        "dependencies": {"@openai/codex": "0.154.0"},
        "openclaw": {"extensions": ["./index.ts"], "runtimeExtensions": ["./dist/index.js"]},
    }
    return {
        "openclaw.plugin.json": json.dumps(manifest).encode(),
        "package.json": json.dumps(package).encode(),
        "dist/index.js": b'import { a } from "./.setup/a.mjs";\nawait import("./late.js");\n',
        "dist/.setup/a.mjs": b"export const a = 1;\n",
        "dist/late.js": b"",
    }


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def tar(files, *members, top="package/"):
    """An uncompressed archive of the files, then of these headers with nothing behind them."""
    packed = io.BytesIO()
    for name, data in files.items():
        packed.write(member(top + name, size=len(data)).tobuf() + data + bytes(-len(data) % 512))
    for each in members:
        packed.write(each.tobuf())
    return packed.getvalue() + bytes(1024)


def write_archive(path, data):
    path.write_bytes(gzip.compress(data, compresslevel=1))
    return path


def write_folder(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def edited(data, change):
    value = json.loads(data)
    change(value)
    return json.dumps(value).encode()
