"""Random configs, written out as untidily as JSON5 allows."""

import json
import re

LEGACY = "codex-supervisor"
SCALARS = [
    None,
    True,
    False,
    0,
    -1,
    2.5,
    1e21,
    "",
    "a b",
    "it's",
    'say "hi"',
    "// no",
    "é😀\n",
    "${X}",
]


def any_value(rng, depth=0):
    if depth > 2 or rng.random() < 0.5:
        return rng.choice(SCALARS)
    items = [any_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = rng.sample(["a", "b-c", "$d", "ключ", "", "null", "e f"], len(items))
    return items if rng.random() < 0.5 else dict(zip(keys, items, strict=True))


def any_config(rng, respelt=False):
    def some(**members):
        kept = [(key, value) for key, value in members.items() if rng.random() < 0.65]
        rng.shuffle(kept)
        return dict(kept)

    def flag():
        return rng.choice([True, True, True, False, False, None, "true"])

    def settings(**more):
        endpoints = [
            {"id": f"e{n}", "args": [rng.choice("aab"), "b\nc"]} for n in range(rng.randrange(3))
        ]
        return some(
            endpoints=endpoints, allowRawTranscripts=flag(), allowWriteControls=flag(), **more
        )

    def ids():
        return rng.choices(
            [LEGACY, LEGACY, " Codex-Supervisor", "codex", "slack"], k=rng.randrange(4)
        )

    def or_null(value):
        return None if rng.random() < 0.1 else value

    server = some(turnCompletionIdleTimeoutMs=1, approvalPolicy="untrusted", remoteWorkspaceRoot="")
    config = some(
        supervision=or_null(settings(enabled=flag())),
        appServer=server,
        codexDynamicToolsProfile="x",
    )
    entries = [
        *some(
            codex=or_null(some(enabled=flag(), config=or_null(config))), slack=any_value(rng)
        ).items(),
        (LEGACY, some(enabled=flag(), config=settings(extra=any_value(rng)), hooks=any_value(rng))),
    ]
    if respelt and rng.random() < 0.4:
        entries.append(("Codex-Supervisor", or_null(some(enabled=flag(), config=settings()))))
    rng.shuffle(entries)
    plugins = {
        "entries": dict(entries),
        **(some(allow=ids(), deny=ids()) if rng.random() < 0.5 else {}),
    }
    return {**some(gateway=any_value(rng), tools=some(deny=ids(), allow=ids())), "plugins": plugins}


class Writer:
    """One random style. Every comment is numbered, so that each can be traced."""

    def __init__(self, rng):
        self.rng = rng
        self.strict = rng.random() < 0.2
        self.newline = rng.choice(["\n", "\n", "\r\n"])
        self.step = rng.choice(["  ", "    ", "\t"])
        self.breaks = rng.choice([0, 0.5, 0.9, 1])
        self.chatter = 0 if self.strict else rng.choice([0, 0.1, 0.4])
        self.mess = rng.choice([0, 0, 0.15])
        self.comments = 0

    def document(self, value):
        text = self.value(value, "") + self.rng.choice(["", self.newline])
        return text if self.strict else self.rng.choice(["", "\ufeff"]) + text

    def value(self, value, indent):
        if not isinstance(value, dict | list):
            return self.scalar(value)
        rng, inner = self.rng, indent + self.step
        is_broken = rng.random() < self.breaks
        members = list(value.items()) if isinstance(value, dict) else [(None, v) for v in value]
        trailing = not self.strict and rng.random() < 0.5
        text = ""
        for number, (key, item) in enumerate(members, 1):
            text += self.gap(inner, is_broken)
            if key is not None:
                text += self.key(key) + self.noise(inner) + ":" + self.noise(inner) + " "
            text += self.value(item, inner) + self.noise(inner)
            text += "," * (trailing or number < len(members))
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        return opener + text + self.gap(indent, is_broken) + closer

    def gap(self, indent, is_broken):
        if self.rng.random() < self.mess:
            is_broken = not is_broken
        if not is_broken:
            return f" /* {self.note()} */ " if self.rng.random() < self.chatter / 3 else " "
        text = f" // {self.note()}" if self.rng.random() < self.chatter else ""
        while self.rng.random() < self.chatter:
            line = self.newline + indent
            comment = self.rng.choice(
                ["// {}, }}", "/* {} */", "/*" + line + " * {}" + line + " */"]
            )
            text += line + comment.format(self.note()) + self.newline * (self.rng.random() < 0.2)
        return text + self.newline + indent

    def noise(self, indent):
        return self.gap(indent, self.rng.random() < 0.5) if self.rng.random() < self.mess else ""

    def note(self):
        self.comments += 1
        return f"note{self.comments}."

    def key(self, key):
        is_bare = not self.strict and re.fullmatch(r"[$\w]+", key) and self.rng.random() < 0.8
        return key if is_bare else self.scalar(key)

    def scalar(self, value):
        text = json.dumps(value, ensure_ascii=self.rng.random() < 0.3)
        if self.strict or self.rng.random() < 0.6:
            return text
        if isinstance(value, str):
            inner = text[1:-1].replace("'", "\\'").replace("\\n", f"\\n\\{self.newline}")
            return f"'{inner}'"
        return hex(value) if type(value) is int else text
