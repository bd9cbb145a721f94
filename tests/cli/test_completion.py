import json
import subprocess

import pytest

from tests.support.gateway import COMMAND, Account, listed
from tests.support.make_codex_home import make_codex_home

# What bash does when Tab is pressed after these words.
PRESS_TAB = """
eval "$(_CODEX_DOCTOR_COMPLETE=source_bash codex-doctor)"
COMP_WORDS=(codex-doctor "$@") COMP_CWORD=$#
_codex_doctor_completion codex-doctor
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    account = Account(tmp_path_factory.mktemp("account"))
    account.variables["PATH"] = f"{COMMAND.parent}:{account.variables['PATH']}"
    ids = listed(make_codex_home(account.codex_home, 140, long_turns=0))
    name = 'Fix \\"$(touch x) `y`)) [/bold]\nnow'
    title = {"id": ids[0], "thread_name": name, "updated_at": "2026-06-02T00:00:00Z"}
    with (account.codex_home / "session_index.jsonl").open("a") as titles:
        titles.write(json.dumps(title) + "\n")
    return account, ids


def run(account, *command, **variables):
    done = subprocess.run(
        command, env=account.variables | variables, capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    return done.stdout


def tab(account, *words):
    return run(account, "bash", "-c", PRESS_TAB, "bash", *words).split()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["vali"], ["validate"]),
        (["nodes", "appr"], ["approve"]),
        (["serve", "--service", "i"], ["install"]),
        (["preflight", "--reh"], ["--rehearse"]),
    ],
)
def test_commands_options_and_choices_are_completed(filled, words, expected):
    assert tab(filled[0], *words) == expected


def test_the_newest_and_the_oldest_thread_are_completed(filled):
    account, ids = filled

    assert tab(account, "transcript", "")[:3] == ids[:3]
    assert tab(account, "archive", ids[-1][:-2]) == [ids[-1]]


def test_a_chat_key_is_completed(filled):
    account, ids = filled
    key = account.json("continue", ids[1])["sessionKey"]

    assert tab(account, "chat", key[:3]) == [key]


def test_a_title_reaches_zsh_as_plain_words(filled):
    account, ids = filled
    line = f"codex-doctor watch {ids[0]}"

    printed = run(
        account, COMMAND, _CODEX_DOCTOR_COMPLETE="complete_zsh", _TYPER_COMPLETE_ARGS=line
    )

    assert printed == f"""_arguments '*: :(("{ids[0]}":"Fix touch x y /bold now"))'\n"""


def test_a_failure_completes_nothing(filled):
    assert tab(filled[0], "stop", "--config", "missing.json", "") == []
