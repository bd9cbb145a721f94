from dataclasses import replace
from pathlib import Path

from doctor.runtime.tools import control
from tests.support.codex import next_event, run_turn, start_thread, start_turn, stdio
from tests.support.faulty_server import faulty


async def test_a_session_with_no_running_turn_is_left_as_it_is(human, shared_server, make_agent):
    agent = make_agent(local=shared_server)
    for prompt, reason in [("hello", "is idle"), ("FAIL", "last turn failed")]:
        thread = await start_thread(human)
        await run_turn(human, thread, prompt)
        for mode in ("auto", "steer"):
            text = await agent.refusal("codex_session_send", thread_id=thread, text="x", mode=mode)
            assert reason in text
        assert reason in await agent.refusal("codex_session_interrupt", thread_id=thread)
        assert len((await human.request("thread/turns/list", {"threadId": thread}))["data"]) == 1


async def test_only_the_running_turn_can_be_interrupted(human, shared_server, make_agent):
    agent = make_agent(local=shared_server)
    agent.settings = replace(agent.settings, allow_raw_transcripts=False)
    thread = await start_thread(human)
    first = await start_turn(human, thread, "SLOW 30")
    with human.watch(thread) as watch:
        await agent.call("codex_session_interrupt", thread_id=thread, turn_id=first)
        assert "no active turn" in await agent.refusal("codex_session_interrupt", thread_id=thread)
        await next_event(watch, "turn/completed")

    second = await start_turn(human, thread, "SLOW 30")
    stale = await agent.refusal("codex_session_interrupt", thread_id=thread, turn_id=first)
    assert f"The active turn is {second}" in stale
    done = await agent.call("codex_session_interrupt", thread_id=thread)
    assert done["result"] == {"endpointId": "local", "threadId": thread, "turnId": second}


async def test_a_turn_is_reached_only_through_the_server_that_runs_it(
    human, shared_server, make_agent, wire_tap
):
    thread = await start_thread(human)
    turn = await start_turn(human, thread, "SLOW 30")
    beside = stdio(Path(human.info.codex_home), command=wire_tap.command)
    agent = make_agent(beside=beside, running=shared_server)

    text = await agent.refusal(
        "codex_session_send", thread_id=thread, text="x", endpoint_id="beside"
    )
    assert "activity is unknown" in text
    assert "idle" not in text

    done = await agent.call("codex_session_interrupt", thread_id=thread)
    assert done["result"] == {"endpointId": "running", "threadId": thread, "turnId": turn}
    assert set(wire_tap.methods) == {"initialize", "initialized", "thread/read"}


async def test_an_ephemeral_session_is_refused_with_the_reason(human, shared_server, make_agent):
    thread = await start_thread(human, ephemeral=True)
    await start_turn(human, thread, "SLOW 30")

    text = await make_agent(local=shared_server).refusal(
        "codex_session_interrupt", thread_id=thread
    )
    assert "ephemeral" in text


async def test_an_unconfirmed_message_is_not_one_to_repeat(make_agent, tmp_path, monkeypatch):
    monkeypatch.setattr(control, "ENDPOINT_DEADLINE", 0.05)
    agent = make_agent(local=faulty(tmp_path))

    text = await agent.refusal("codex_session_send", thread_id="running", text="Deploy it.")
    assert ("may or may not have arrived" in text, "Try again" in text) == (True, False)
