import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pytest

from mlcore.support.errors import DataError
from pages.state import parameters
from pages.views.learn.catalogue import LESSONS

each_lesson = pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)


def elements(html):
    """Parse strictly, which a browser would not."""
    closed = re.sub(r"<(br|input)([^>]*)>", r"<\1\2/>", html.replace("&nbsp;", " "))
    return list(ElementTree.fromstring(f"<all>{closed}</all>").iter())


@each_lesson
def test_every_option_draws_and_a_picture_offers_only_edits_that_are_accepted(lesson):
    controls = {control.name: control for control in lesson.controls}
    defaults = {name: control.default for name, control in controls.items()}
    for name, control in controls.items():
        assert control.accepts(control.default)
        for value in control.options.values():
            assert control.parse(control.text(value)) == value
            picture = lesson.draw(**defaults | {name: value})
            drawn = elements(picture.html + picture.verdict)
            slots = {element.get("data-slot") for element in drawn} - {None}
            assert all(frame.keys() == slots for frame in picture.frames)
            for element in drawn:
                if (edited := controls.get(element.get("data-control"))) and not element.get(
                    "disabled"
                ):
                    place = element.get("data-place")
                    allowed = edited.places[int(place)] if place else edited.options.values()
                    offers = element.findall("option") or [element]
                    assert all(int(offer.get("value")) in allowed for offer in offers)


@each_lesson
@pytest.mark.parametrize("text", ["", "-1", "1e9", "9" * 5000, "z" * 8, "z" * 14, "<b>", "٣"])
def test_the_address_can_ask_only_for_what_a_control_offers(lesson, text):
    for control in lesson.controls:
        with pytest.raises(DataError, match=control.name):
            control.parse(text)


@each_lesson
def test_no_control_takes_a_name_that_the_address_already_uses(lesson):
    taken = {*parameters.DECLARED, "sample", "held_out", "live", "run", "lesson"}
    assert taken.isdisjoint(control.name for control in lesson.controls)


def test_a_distribution_without_plots_asks_for_one():
    assert "no plots left" in LESSONS["losses"].draw(counts=(0,) * 8, walk=3).verdict


def test_the_class_plan_links_to_every_lesson_with_values_that_it_takes():
    plan = (Path(__file__).parents[2] / "docs/teaching.md").read_text("utf-8")
    links = [dict(parse_qsl(urlsplit(url).query)) for url in re.findall(r"`(/learn\?.*?)`", plan)]
    assert {link["lesson"] for link in links} == LESSONS.keys()
    for link in links:
        controls = {control.name: control for control in LESSONS[link.pop("lesson")].controls}
        for name, text in link.items():
            controls[name].parse(text)
