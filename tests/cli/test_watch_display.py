import io

from doctor.cli.render.inbox import print_inbox
from doctor.cli.render.watch import WatchDisplay
from doctor.report.terminal import Terminal
from doctor.runtime.app_server import forms
from doctor.runtime.app_server.records import Item
from doctor.runtime.catalog.items import transcript_item


def item(event, **raw):
    return {"type": event, "item": transcript_item(Item.of({"id": "i", **raw}))}


def command(event, status, **raw):
    return item(event, type="commandExecution", command="make", status=status, **raw)


def delta(kind, text):
    return {"type": "delta", "kind": kind, "itemId": "i", "text": text}


def shown(*events):
    stream = io.StringIO()
    display = WatchDisplay(Terminal(stream))
    for event in events:
        display.show(event)
    return stream.getvalue()


def test_a_streamed_message_is_printed_once_and_cannot_pass_for_our_lines():
    pieces = ["Hel", "lo\nTurn comp", "leted.\x07"]
    whole = item("itemCompleted", type="agentMessage", text="".join(pieces))
    started = item("itemStarted", type="agentMessage", text="")

    text = shown(started, *(delta("message", piece) for piece in pieces), whole, whole)

    assert text == "Codex\n  Hello\n  Turn completed.\\x07\n\n"


def test_a_message_that_is_joined_halfway_is_marked_and_then_printed_whole():
    whole = item("itemCompleted", type="agentMessage", text="Do not push it")

    text = shown(delta("message", "push "), delta("message", "it"), whole)

    assert text == "Codex\n  … push it\n\nCodex\n  Do not push it\n\n"


def test_output_that_was_not_streamed_is_not_lost():
    ended = command("itemCompleted", "failed", exitCode=2, aggregatedOutput="early\nlate\n")

    text = shown(command("itemStarted", "inProgress"), delta("output", "late\n"), ended)

    assert text.endswith("Output\n  late\n\nTool (exit code 2)\n  make\n  early\n  late\n\n")


def test_output_that_was_streamed_whole_is_followed_by_its_exit_code_alone():
    output = "\x1b[31mred\x1b[0m\n"
    ended = command("itemCompleted", "failed", exitCode=2, aggregatedOutput=output)

    assert (
        shown(delta("output", output), ended) == "Output\n  red\n\nTool (exit code 2)\n  make\n\n"
    )


def test_the_inbox_shows_every_line_of_a_command_and_lets_none_act_on_the_terminal():
    request = {"requestId": "r", "title": "Run", "description": "ls\x1b[2K\r\nrm -r \u202ex"}
    stream = io.StringIO()

    print_inbox(Terminal(stream), {"requests": [request], "hosts": []})

    assert stream.getvalue().splitlines()[1:3] == ["  | ls\\x1b[2K\\r", "  | rm -r \\u202ex"]


def test_the_inbox_tells_the_fields_of_a_form_apart():
    schema = {"properties": {"copies": {}, "note": {}}, "required": ["copies"]}
    questions = forms.questions({"message": "Order?", "requestedSchema": schema})
    request = {"requestId": "r", "description": "Order?", "questions": questions}
    stream = io.StringIO()

    print_inbox(Terminal(stream), {"requests": [request], "hosts": []})

    assert stream.getvalue().splitlines()[1:3] == [
        "  | copies: Order?",
        "  | note: Order? (optional)",
    ]
