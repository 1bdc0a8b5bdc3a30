import io
import logging
from itertools import count

import pytest

from tree2str.formats.counting import about_how_many
from tree2str.runtime import progress
from tree2str.runtime.progress import Console, tracked


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def slow(monkeypatch, caplog):
    """Five seconds pass whenever the clock is read."""
    monkeypatch.setattr(progress, "monotonic", count(step=5).__next__)
    caplog.set_level(logging.INFO, "tree2str")


def test_quick_work_shows_nothing_and_is_never_counted(caplog):
    caplog.set_level(logging.INFO, "tree2str")
    assert list(tracked("abc", "Work", "letters", pytest.fail)) == ["a", "b", "c"]
    assert not caplog.messages


def test_a_log_gets_plain_lines_with_the_time_left(slow, caplog):
    assert list(tracked(range(8), "Work", "lines", lambda: 80, size=lambda _: 10)) == [*range(8)]
    assert caplog.messages == [
        "Work: 40 of 80 lines, 00:20 left",
        "Work: 70 of 80 lines, 00:05 left",
    ]


def test_of_nested_work_one_is_shown_and_later_work_is_too(slow, caplog):
    for _ in range(2):
        list(tracked(tracked(range(6), "Inner", "lines", lambda: None), "Outer", "lines", int))
    assert len(caplog.messages) >= 2
    assert len({message.split(":")[0] for message in caplog.messages}) == 1


@pytest.mark.parametrize("wanted", [True, False])
def test_a_terminal_gets_a_bar_which_messages_do_not_run_into(slow, caplog, wanted):
    console = Console(terminal := Terminal())
    with console.drawing(progress=wanted):
        for number in tracked(range(4), "Work", "lines", lambda: 4):
            if number == 2:
                console.handle(logging.makeLogRecord({"msg": "a message"}))
    shown = terminal.getvalue().split("\r")
    assert "a message\n" in shown and not caplog.messages
    assert any(own.startswith("Work:  25%|") and "1 of 4 lines" in own for own in shown) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "one\n\nthree\n",
        "(S (N a))\n(S\n  (N b))\n(S (N c))\n",
        "1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n2\tb\t_\tX\t_\t_\t1\tdep\t_\t_\n\n" * 3,
    ],
)
def test_sentences_are_counted_in_each_format(text, write):
    assert about_how_many(write("in", text)) == 3
