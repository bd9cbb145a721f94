import pytest

from tests.support.cases import with_settings
from tests.support.reports import CONFIGS, CONTROLS, MARKUP


@pytest.fixture
def fleet(write_config):
    """A folder with a file of each outcome."""
    for name, content in CONFIGS.items():
        write_config(content, f"fleet/{name}/openclaw.json")
    write_config("{ plugins: { entries: {{ entries }} } }", "fleet/template/openclaw.json.j2")
    return "fleet"


@pytest.fixture
def awkward(write_config):
    """A config with markup and control characters in its name and in a key."""
    name = f"{MARKUP}{CONTROLS}/openclaw.json"
    # A key with an equals sign would be masked, as a pasted secret.
    config = with_settings({MARKUP.replace("=", "") + CONTROLS + "\0\ud800": 1})
    config["plugins"]["entries"]["codex-supervisor"] = {"enabled": True}
    write_config(config, name)
    return name
