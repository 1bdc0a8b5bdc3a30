from contextlib import contextmanager

import pytest

import tree2str
from tests.browser import browser as browser
from tests.serving import send, served
from tree2str.api.service import Service
from tree2str.formats.corrections import append_correction
from tree2str.report import excerpts

TREE = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (NN {}))) (. .))"
ODD = "<img/src=x>"


@contextmanager
def opened(browser, model, width=1200, key=None):
    """Fails if the page raises an error, or asks anything of another address."""
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=20_000)
    with served(Service(model), key=key) as url:
        page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda own: own.url.startswith(url) or trouble.append(own.url))
        page.goto(f"{url}?api_key={key}" if key else url)
        yield page, expect
        assert not trouble and page.evaluate("document.documentElement.scrollWidth") <= width
        page.close()


def test_translate_explain_and_correct_by_keyboard(browser, folders):
    model = tree2str.load(folders / "fragment")
    best, second = model.nbest(TREE.format("book"), 2)
    with opened(browser, model, key="sesame") as (page, expect):
        page.focus("#source-text")
        page.keyboard.insert_text(TREE.format("book"))
        page.keyboard.press("Enter")
        expect(page.locator("#target-text")).to_have_value(best.text)
        assert page.locator("#result svg").count() == 5

        def enter(text, *keys):
            page.fill("#target-text", text)
            for key in (*keys, "Enter"):
                page.keyboard.press(key)

        enter(second.text)
        expect(page.locator(".verdict b")).to_have_text("model")
        assert f"Yours scores {second.score:.2f}" in page.inner_text("#explanation")
        own = f"राजा {ODD} ख़रीदता है ।"
        enter(own)
        expect(page.locator("#explanation")).to_contain_text(f"training never saw: {ODD}")
        enter(own, "Tab", "Tab")
        expect(page.locator("#message")).to_contain_text("until the server stops")
        assert page.inner_text("#result .target") == own and not page.locator("img").count()
        page.fill("#translate input", ODD)
        expect(page.locator("#translate tbody")).to_contain_text(ODD)

        page.fill("#source-text", "(S (NP")
        assert page.is_disabled("button[name=save]")
        page.keyboard.press("Enter")
        expect(page.locator("#message.warned")).to_contain_text("bracket")
        assert not page.locator("#result svg").count()


def test_a_search_covers_the_whole_table_and_the_profile_answers(browser, folders, monkeypatch):
    monkeypatch.setattr(excerpts, "SERVED_ROWS", 3)
    with opened(browser, tree2str.load(folders / "fragment"), width=390) as (page, expect):
        expect(page.locator("#translate .status")).to_contain_text("3 of 3 rows. The table is cut")
        page.fill("#translate input", "Market")
        expect(page.locator("#translate tbody tr").first).to_contain_text("बाज़ार")
        page.fill("#rules input", "honest adjective")
        expect(page.locator("#rules tbody tr").first).to_contain_text("( honest ")
        page.fill("#order form input", "obj")
        page.select_option("#order select", "word")
        page.click("#order form button")
        expect(page.locator("#order .answer svg circle")).to_have_count(3)
        assert "obj is read as" in page.inner_text("#order .answer")


def test_a_right_to_left_model_takes_text_in_a_narrow_window(browser):
    sources, targets = ["the king sleeps here"] * 3, ["המלך ישן כאן"] * 3
    model = tree2str.train(sources, targets, system="phrase", alignment=["1-0 2-1 3-2"] * 3)
    with opened(browser, model, width=390) as (page, expect):
        page.fill("#source-text", sources[0])
        page.click("#source-form button")
        page.click("#result .words >> text=כאן")
        assert page.locator("#result .words .lit").all_inner_texts() == ["here", "כאן"]
        assert page.eval_on_selector("#target-text", "box => box.matches(':dir(rtl)')")


def test_free_translations_are_not_taken_for_slipped_lines_at_a_restart(channel, demo, tmp_path):
    trees = (demo / "train.ptb").read_text("utf-8").splitlines()[:300]
    targets = (demo / "train.hi").read_text("utf-8").splitlines()[1:301]
    with pytest.raises(tree2str.InputError):
        channel.update(trees, targets, jobs=1)
    for pair in zip(trees, targets, strict=True):
        append_correction(tmp_path / "c.jsonl", *pair)
    assert Service(channel, tmp_path / "c.jsonl").nbest(trees[-1], 1)[0].text == targets[-1]


def test_a_paragraph_is_translated_but_not_explained(raw_folder):
    source = "Anna likes the king.\nThe dog sees <b>Peter</b>."
    with served(Service(tree2str.load(raw_folder))) as url:
        _, answer, _ = send(url, "/workbench/translate", {"source": source})
        assert answer["text"] == "Anna regon amas. Hundo <b>Peter</b> vidas."
        assert "<b>Peter" not in answer["html"]
        pair = {"source": source, "target": answer["text"]}
        assert "one sentence" in send(url, "/workbench/explain", pair)[1]["error"]
        pair = {"source": "Anna likes the king.", "target": "Anna regon amas."}
        assert "it is the output" in send(url, "/workbench/explain", pair)[1]["html"]
