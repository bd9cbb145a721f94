"""The operator's page in Chromium, on a large home and a long thread.

    python -m tests.benchmarks.page [--threads N] [--turns N]

Needs Chromium on PATH. docs/benchmarks.md has the method.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.table import Result, table
from tests.support.browser import chromium, home_with_long_thread, new_context
from tests.support.gateway import COMMAND, Account, listed
from tests.support.make_codex_home import make_codex_home

RUNS = 9
PATIENCE_MS = 600_000
# Chromium goes on setting up a new window, on the cores that the page needs.
WINDOW_SECONDS = 2

# `painted(test)` gives the time just after the first frame in which `test()` holds.
CLOCKWORK = """
window.frame = () => new Promise(requestAnimationFrame);
window.painted = async (test) => {
  do await frame(); while (!test());
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now();
};
window.firstRows = painted(() => document.querySelector("tbody tr"));
"""
SEARCH = """async (title) => {
  const box = document.getElementById("search");
  const began = performance.now();
  box.value = title;
  box.dispatchEvent(new Event("input"));
  return await painted(() => document.querySelector("mark")?.textContent === title) - began;
}"""
OPEN = """async (link) => {
  const began = performance.now();
  link.click();
  return await painted(() => document.querySelector("article")) - began;
}"""
LOAD_ALL = """async (scroller) => {
  const times = [];
  while (scroller.querySelector(".edge").textContent.includes("earlier")) {
    const [first, began] = [scroller.querySelector(".block"), performance.now()];
    scroller.scrollTop = 0;
    times.push(await painted(() => scroller.querySelector(".block") !== first) - began);
  }
  return times;
}"""
SCROLL = """async (scroller) => {
  const times = [];
  scroller.scrollTop = scroller.scrollHeight / 2;
  for (let last = await frame(); times.length < 300; ) {
    scroller.scrollTop -= 100;
    const now = await frame();
    times.push(now - last);
    last = now;
  }
  return times;
}"""


def visit(context, link, settled=False):
    page = context.new_page()
    if settled:
        time.sleep(WINDOW_SECONDS)
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(CLOCKWORK)
    page.goto(link)
    return page


def measure_list(browser, account, threads):
    oldest = [thread for thread in threads if thread.name and listed([thread])][-1]
    first, settled, again, search = [], [], [], []
    with account.serve():
        search_for = [COMMAND, "sessions", "--json", "--search", oldest.name]
        while oldest.id not in subprocess.check_output(
            search_for, env=account.variables, text=True
        ):
            pass  # The gateway has yet to read every title.
        for _ in range(RUNS):
            with new_context(browser) as context:
                page = visit(context, account.json("page")["page"])
                first.append(page.evaluate("firstRows"))
                page.wait_for_load_state("networkidle")
                search.append(page.evaluate(SEARCH, oldest.name))
                page.reload()
                again.append(page.evaluate("firstRows"))
            with new_context(browser) as context:
                page = visit(context, account.json("page")["page"], settled=True)
                settled.append(page.evaluate("firstRows"))
    return [
        Result("First rows painted, new profile", "ms", statistics.median(first), at_most=500),
        Result("First rows painted, slowest of those runs", "ms", max(first)),
        Result("First rows painted, in a window already open", "ms", statistics.median(settled)),
        Result("First rows painted, on reloading", "ms", statistics.median(again)),
        Result("Keystroke to the oldest title painted", "ms", statistics.median(search)),
    ]


def measure_transcript(browser, account, turns):
    with account.serve() as gateway, new_context(browser) as context:
        page = visit(context, gateway.page)
        page.evaluate("firstRows")
        page.wait_for_load_state("networkidle")
        opening = page.locator("tbody a").evaluate(OPEN)
        scroller = page.locator(".conversation .scroll")
        pages = scroller.evaluate(LOAD_ALL)
        assert page.locator("article").count() == 2 * turns
        frames = scroller.evaluate(SCROLL)
    return [
        Result("Click to the newest messages painted", "ms", opening),
        Result("An earlier page, among the first 20", "ms", statistics.median(pages[:20])),
        Result("An earlier page, among the last 20", "ms", statistics.median(pages[-20:])),
        Result("Frame while scrolling, all loaded: median", "ms", statistics.median(frames)),
        Result("The same, 95th percentile", "ms", statistics.quantiles(frames, n=20)[-1]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=5_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        many, long = Account(Path(folder, "many")), Account(Path(folder, "long"))
        threads = make_codex_home(many.codex_home, options.threads, long_turns=0)
        # Codex indexes each home once, before anything is timed.
        many.json("sessions", "--timeout", PATIENCE_MS)
        home_with_long_thread(long.codex_home, options.turns)
        with chromium() as browser:
            results = measure_list(browser, many, threads)
            print(f"\n### {options.threads:,} threads\n\n{table(results)}", flush=True)
            results = measure_transcript(browser, long, options.turns)
            print(f"\n### A thread of {options.turns:,} turns\n\n{table(results)}")


if __name__ == "__main__":
    main()
