"""Back and Forward, a proxy with a base path, and a server that keeps to itself."""

import http.client
import os
import re
import shutil
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.serving import QUICKLY, ROOT, running_server
from tests.browser.steps import (
    choose,
    download,
    download_sql,
    lesson_says,
    listed_runs,
    press,
    ready,
    settle,
    status,
    upload,
)

# Streamlit's look-ups of the machine's addresses are replaced, so that they can only leave a note.
NOTED_LOOK_UPS = """
from pathlib import Path
from streamlit import net_util
net_util.get_external_ip = net_util.get_internal_ip = Path({note!r}).touch
"""


def test_back_and_forward_move_between_lessons_and_pages(server, page, answers_held):
    page.goto(server)
    expect(page).to_have_url(re.compile("sample=tickets"))
    press(page, "Lessons", "link")
    lesson_says(page, "With 4 wrong squares")
    press(page, "All but the rose", "radio")
    lesson_says(page, "With 1 wrong square")
    press(page, "Losses", "radio")
    lesson_says(page, "Hamming loss asks for")
    for plots in "56":
        press(page, "more plots with bluebell + sunflower")
        expect(page).to_have_url(re.compile(f"counts=131100{plots}0"))
    lesson_says(
        page, "Hamming loss and subset loss agree: both ask for bluebell + sunflower. But F1"
    )
    # On a slow device, a page's query arrives before its path.
    device = page.context.new_cdp_session(page)
    device.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    press(page, "Evolve", "link")
    expect(page).to_have_url(re.compile("/evolve"))
    device.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    choose(page, "Objective", "Macro F1")
    expect(page).to_have_url(re.compile("objective=macro_f1"))

    # The page that is left answers only after Back.
    with answers_held() as answered:
        with answered():
            page.get_by_role("tab", name="Sweep").click()
        page.go_back()
    lesson_says(page, "Hamming loss and subset loss agree")
    page.go_back()
    lesson_says(page, "With 1 wrong square")
    expect(page.get_by_role("radio", name="Labels")).to_be_checked()
    page.go_forward()
    lesson_says(page, "Hamming loss and subset loss agree")
    page.go_back()
    lesson_says(page, "With 1 wrong square")
    page.go_back()
    expect(page.get_by_text("Try a sample")).to_be_visible()
    settle(page)
    page.go_back()
    assert page.url == "about:blank"


def test_a_reload_and_back_return_to_the_open_tab(server, page):
    sweep = page.get_by_role("tab", name="Sweep", selected=True)
    page.goto(f"{server}/evolve")
    press(page, "Sweep", "tab")
    expect(page).to_have_url(re.compile("tab=sweep"))
    page.reload()
    expect(sweep).to_be_visible()
    press(page, "Runs", "link")
    expect(page.get_by_text("You have no runs yet")).to_be_visible()
    page.go_back()
    expect(sweep).to_be_visible()
    press(page, "Progress", "tab")
    expect(page).not_to_have_url(re.compile("tab="))


@pytest.fixture(scope="module")
def note(tmp_path_factory):
    return tmp_path_factory.mktemp("look-ups") / "note"


@pytest.fixture(scope="module")
def backend(tmp_path_factory, note):
    flags = "--host", "127.0.0.1", "--base-path", "rules/"
    prelude = QUICKLY + NOTED_LOOK_UPS.format(note=str(note))
    home = tmp_path_factory.mktemp("home")
    with running_server(home, *flags, prelude=prelude) as server:
        yield urlsplit(server.url).netloc


@pytest.fixture
def proxy(backend, tmp_path):
    """Caddy on loopback, set up as docs/teaching.md says, but for the certificate and password."""
    if shutil.which("caddy") is None:
        if os.environ.get("RULESCOPE_REQUIRE_BROWSER"):
            pytest.fail("Browser tests are required, but caddy is not on PATH.")
        pytest.skip("This test needs caddy on PATH.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    site = re.search(
        r"example.org \{(.*?)```", (ROOT / "docs/teaching.md").read_text("utf-8"), re.DOTALL
    )
    site = re.sub(r"basicauth \{.*?\}", "", site[1], flags=re.DOTALL).replace(
        "127.0.0.1:8501", backend
    )
    options = "{\nadmin off\nauto_https off\n}"
    (tmp_path / "Caddyfile").write_text(f"{options}\n{url} {{\nbind 127.0.0.1{site}")
    folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path))
    with subprocess.Popen(
        ["caddy", "run"], cwd=tmp_path, env=os.environ | folders, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("serving initial configuration" in line for line in process.stderr)
            yield f"{url}/rules"
        finally:
            process.kill()


def test_a_run_is_made_and_shared_behind_a_proxy_under_a_base_path(
    proxy, page, finish_run, new_visitor
):
    page.goto(proxy)
    rows = "".join(f"{x}.5,{int(x > 20)},{int(x < 30)}\n" for x in range(60))
    upload(page, {"proxied.csv": f"x,a,b\n{rows}"})
    expect(status(page)).to_contain_text("proxied")
    assert [c["path"] for c in page.context.cookies() if "visitor" in c["name"]] == ["/rules"]
    finish_run()
    expect(page.locator(".live-chart .scatterlayer .trace").first).to_be_attached()
    learned = page.get_by_test_id("run-rules").text_content()
    page.get_by_role("button", name="Help for Objective").hover()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="The best answer depends on the loss").click()
    lesson_says(opened.value, "Hamming loss asks for")

    press(page, "Next: read the rules")
    expect(page).to_have_url(re.compile(r"/rules/rules\?.*run="))
    page.reload()
    press(page, "Download")
    assert "SELECT" in download_sql(page, "SQLite").read_text("utf-8")
    assert download(page, "Report").read_text("utf-8").endswith("</html>")
    page.goto(f"{proxy}/runs")
    expect(listed_runs(page)).to_have_count(1)

    press(page, "Share")
    press(page, "Share it, with its data")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.bring_to_front()
    page.get_by_test_id("stCode").hover()
    press(page, "Copy to clipboard")
    link = page.evaluate("navigator.clipboard.readText()")
    assert re.fullmatch(rf"{re.escape(proxy)}/evolve\?run=[0-9a-f]+", link)
    (guest := new_visitor()).goto(link)
    expect(ready(status(guest))).to_contain_text(re.compile("proxied.*Run 1.*someone else's"))
    expect(guest.get_by_test_id("run-rules")).to_have_text(learned)


@pytest.mark.parametrize(("origin", "answer"), [("http://elsewhere.invalid", 403), (None, 101)])
def test_no_websocket_makes_the_server_look_up_its_address(backend, note, origin, answer):
    connection = http.client.HTTPConnection(backend)
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Origin": origin or f"http://{backend}"}
    connection.request("GET", "/rules/_stcore/stream", headers=headers)
    assert connection.getresponse().status == answer
    connection.close()
    assert not note.exists()
