from playwright.sync_api import expect

from tests.browser.serving import running_server
from tests.browser.steps import press, settle, slide, wait_for_text

HUGE = "sample=care&population_size=20000&n_genes=16&head_length=99&tournament_size=100"


def test_a_run_that_is_too_large_is_refused_and_a_long_one_stops(page, tmp_path, monkeypatch):
    monkeypatch.setenv("RULESCOPE_RUN_SECONDS", "100000")
    monkeypatch.setenv("RULESCOPE_GENOME_MEGABYTES", "1000")
    with running_server(tmp_path, "--host", "127.0.0.1") as server:
        page.goto(f"{server.url}/evolve?{HUGE}")
        press(page, "Start")
        expect(page.get_by_role("alert")).to_contain_text("limit is 1,000 MB. Lower Population")
        # Generation 0 alone is many seconds of arithmetic.
        page.goto(f"{server.url}/evolve?{HUGE}&genome=formulas&short_rules=false&generations=1")
        press(page, "Start")
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        press(page, "Stop")
        wait_for_text(page, "Stopped before it had any rules")
        expect(page.get_by_role("button", name="Start")).to_be_enabled()


# No generation's rules but the last are worked out during a run, and afterwards there is no time.
OUT_OF_TIME = """
from mlcore.runs.jobs import curve_filling, pacing, queue
from types import SimpleNamespace
pacing.Pacer.look_if_affordable = lambda *_: None
curve_filling.most_telling_gap = lambda _: None
queue.limits = SimpleNamespace(run_seconds=lambda: -1)
"""


def test_a_generation_that_would_take_too_long_to_show_says_so(page, tmp_path):
    with running_server(tmp_path, prelude=OUT_OF_TIME) as server:
        page.goto(f"{server.url}/evolve?generations=3")
        press(page, "Start")
        wait_for_text(page, "Finished")
        slide(page, "Generation", "ArrowLeft")
        expect(page.get_by_role("alert")).to_contain_text("passed this server's limit")
        expect(page.locator('input[type="range"][aria-label="Generation"]')).to_have_value("3")


COMPILING_UNTIL_FILE_EXISTS = """
import os
from mlcore.warmup.precompiling import PRECOMPILER, CompilingProgress
half = CompilingProgress("the learner", 0.5)
PRECOMPILER.progress = lambda: None if os.path.exists({path!r}) else half
"""


def test_a_refusal_stays_when_the_page_redraws_itself(page, tmp_path):
    compiled = tmp_path / "compiled"
    prelude = COMPILING_UNTIL_FILE_EXISTS.format(path=str(compiled))
    with running_server(tmp_path / "home", "--host", "127.0.0.1", prelude=prelude) as server:
        page.goto(f"{server.url}/evolve?{HUGE}")
        press(page, "Start")
        expect(refusal := page.get_by_text("Lower Population")).to_be_visible()
        expect(compiling := page.get_by_text("Compiling the learner")).to_be_visible()
        compiled.touch()
        expect(compiling).to_be_hidden()
        settle(page)
        expect(refusal).to_be_visible()
        press(page, "Fastest", "radio")
        expect(refusal).to_be_hidden()
