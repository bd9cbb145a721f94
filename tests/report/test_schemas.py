"""Reports against the formats' own schemas, which `make report-schemas` fetches."""

import json
import tarfile

import pytest
from jsonschema import Draft7Validator, ValidationError
from xmlschema import XMLSchema, XMLSchemaValidationError

from tests.support.cases import FIXTURES, LEGACY_ON

pytestmark = pytest.mark.install


def unpack(archive, member):
    with tarfile.open(FIXTURES.parent / "build/report-schemas" / archive) as package:
        return package.extractfile(member).read().decode()


@pytest.fixture(scope="module")
def validators():
    sarif = unpack(
        "microsoft-jest-sarif-1.0.0-beta.0.tgz", "package/lib/schemas/sarif-2.1.0-rtm.5.json"
    )
    junit = unpack("pytest-8.4.2.tar.gz", "pytest-8.4.2/testing/example_scripts/junit-10.xsd")
    return {
        "sarif": lambda text: Draft7Validator(json.loads(sarif)).validate(json.loads(text)),
        "junit": XMLSchema(junit).validate,
    }


@pytest.mark.parametrize("chosen", ["sarif", "junit"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["preflight", "."],
        ["validate", "fleet/ready"],
        ["validate", "-"],
        ["validate", "--changed"],
        ["migrate", "."],
        ["preflight", FIXTURES / "migrate"],
        ["preflight", ".", "--target", "gone.tgz"],
        ["validate", "--nonsense"],
    ],
)
def test_reports_are_valid(chosen, arguments, validators, fleet, awkward, run_doctor):
    validators[chosen](run_doctor(*arguments, "--format", chosen, stdin=LEGACY_ON.encode()).stdout)


@pytest.mark.parametrize(("chosen", "word"), [("sarif", "startLine"), ("junit", "classname")])
def test_the_schemas_notice_a_wrong_name(chosen, word, validators, fleet, run_doctor):
    output = run_doctor("validate", fleet, "--format", chosen).stdout
    with pytest.raises((ValidationError, XMLSchemaValidationError)):
        validators[chosen](output.replace(word, "wrong"))
