"""Finding the configs in a file, whatever its format."""

from doctor.documents.json5 import parse_json5
from doctor.documents.source import SourceFile
from doctor.documents.templates import refuse_template_name
from doctor.documents.tree import Document


def parse_file(file: SourceFile, at: str | None = None) -> list[Document]:
    """The configs in the file, in order. `at` is a dotted path to the only place to look."""
    refuse_template_name(file)
    file.documents = [parse_json5(file)]
    return file.documents


def parse_include(file: SourceFile) -> Document:
    """OpenClaw reads an included file as JSON5, whatever its name."""
    file.documents = [parse_json5(file)]
    return file.documents[0]
