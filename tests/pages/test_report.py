"""`lz report` in Chromium, for a stored run of each format."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright
from sgfmill import sgf, sgf_moves

from lz_workloads.formats.records import parse, unseal
from lz_workloads.formats.sgf import to_sgf
from lz_workloads.local.folder import RunFolder
from tests.support import lz
from tests.workloads.replay.test_formats import ARCHIVES, unpack

NAMES = ["<img src=x onerror=alert(1)><!--<script>", "older"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for version, name in zip((2, 1), NAMES, strict=True):
        unpack(version, folder / name)
    lz("report", *NAMES, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def page(folder):
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page, mishaps, address = browser.new_page(), [], (folder / "report.html").as_uri()
        for kind in ("pageerror", "console", "dialog"):
            page.on(kind, lambda mishap: mishaps.append(mishap))
        page.on("request", lambda request: request.url == address or mishaps.append(request))
        page.goto(address)
        yield page
        assert mishaps == []


def test_runs_stand_side_by_side_and_their_names_stay_text(page):
    games = [json.loads((ARCHIVES / f"format-{n}.json").read_text())["games"] for n in (2, 1)]
    assert page.locator("#summary thead th").all_inner_texts() == NAMES
    row = page.locator("#summary tr", has_text="Games").locator("td")
    assert row.all_inner_texts() == [f"{count:,}" for count in games]
    assert "selfplay" in page.inner_text("#costs") and "crash" in page.inner_text("#restarts")


def test_each_chart_has_a_line_of_some_length(page):
    widths = [
        chart.locator("polyline").first.bounding_box()["width"]
        for chart in page.locator(".chart").all()
    ]
    assert len(widths) == 6 and min(widths) > 20


def test_a_game_can_be_stepped_through_to_its_last_position(page, folder):
    game = unseal(parse(list(RunFolder(folder / NAMES[0]).records())[-1]))
    board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(to_sgf(game)))
    page.locator("#move").fill("1")
    page.click("#back")
    for colour, point in moves:
        page.click("#forward")
        if point:
            board.play(*point, colour)
    shown = {
        (
            stone.get_attribute("class")[0],
            (4 - int(stone.get_attribute("cy")), int(stone.get_attribute("cx"))),
        )
        for stone in page.locator("#board .black, #board .white").all()
    }
    assert shown == set(board.list_occupied_points()) and len(shown) < len(moves)
    assert page.inner_text("#caption").startswith(f"Move {len(moves)} of {len(moves)}")
