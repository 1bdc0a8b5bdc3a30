import pytest

import tree2str
from tests.browser import browser as browser
from tree2str.report import excerpts

ODD = "</script><script>document.title='run'</script>"
TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (ADVP (RB {}))) (. .))"


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if the page raises an error or asks for anything else."""
    page, trouble, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not trouble and len(set(requests)) == 1


@pytest.fixture(scope="module")
def report(folders, demo, tmp_path_factory):
    """Of a fragment model. The second sentence has a word that training never saw."""
    path = tmp_path_factory.mktemp("report") / "r.html"
    trees = [tree2str.read_trees(demo / "test.ptb")[0], TREE.format("x7q")]
    examples = demo / "train.ptb", demo / "train.hi"
    tree2str.write_report(tree2str.load(folders / "fragment"), path, trees, examples, jobs=1)
    return path


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_inner_texts()


def lit(page, selector):
    return page.locator(f"#sentences details[open] {selector}.lit").all_text_contents()


def test_search_sort_examples_and_drawings(model, demo, tmp_path, visit):
    trees = model.system != "phrase"
    examples = (demo / "train.ptb", demo / "train.hi") if trees else None
    problems = tree2str.write_report(
        model, tmp_path / "r.html", [TREE.format("here"), "(S"], examples
    )
    page = visit(tmp_path / "r.html")
    assert len(problems) == 1 and page.locator("#sentences details[open] svg").count() == 5
    assert page.locator("#sentences .candidates tbody tr").count() > 0
    assert page.locator("#training circle").count() == 6 * trees
    page.fill("#translate input", "KING")
    assert page.locator("#translate tbody td").all_inner_texts()[:2] == ["king", "राजा"]
    page.click("#reorder th >> text=probability")
    page.click("#reorder th >> text=probability")
    shares = list(map(float, page.locator("#reorder td.bar").all_inner_texts()))
    assert shares == sorted(shares) and len(shares) > 3
    if trees:
        page.locator("#reorder tbody button").last.click()
        assert page.locator("#reorder .example .part1").count() >= 2
        page.fill("#order input", "NP/PP")
        assert float(page.locator("#order td.bar").first.inner_text()) > 0.95
        page.locator("#order tbody button").first.click()
        assert page.locator("#order .example .part1").count() >= 2
        assert page.locator("#order svg circle").count() > 3


@pytest.mark.parametrize("system", ["fragment", "treelet", "phrase"])
def test_words_stay_text_and_no_training_sentence_shows(system, tmp_path, visit):
    trees = [TREE.format(ODD), "(S (NN secret) (NN plan) (. .))"] * 3
    model = tree2str.train(trees, [f"{ODD} =1+1", "गुप्त योजना ।"] * 3, system=system)
    assert any("गुप्त योजना" in row["target"] for row in model.table("rules"))
    tree2str.write_report(model, tmp_path / "r.html", trees[:1])
    page = visit(tmp_path / "r.html")
    assert page.title() != "run" and ODD in page.inner_text("#translate")
    assert ODD in page.inner_text("#sentences")
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "गुप्त योजना" not in text and "secret plan" not in text


def test_sorting_is_whole_and_empty_cells_come_last(report, visit):
    page = visit(report)
    assert "(nothing)" not in column(page, "translate", 2)[1:5]
    for _ in range(2):
        page.click("#insert th >> text=word")
        assert column(page, "insert", 4)[0]
    page.fill("#translate input", "he")  # A whole word, and a part of others.
    page.click("#translate th >> text=count")
    assert {"he", "the"} <= set(column(page, "translate", 1))
    counts = list(map(float, column(page, "translate", 4)))
    assert counts == sorted(counts, reverse=True)


def test_search_takes_any_order_and_plain_words(report, visit):
    page = visit(report)
    for query in ("VBZ NP/VP", "np/vp vbz", "object verb"):
        page.fill("#order input", query)
        assert page.locator("#order tbody bdi").all_inner_texts() == ["VBZ", "NP/VP"]
    assert "usually the object" in page.inner_text("#order tbody")
    page.fill("#rules input", "determiner")
    assert {"DT" in cell for cell in column(page, "rules", 1)} == {True}
    assert "word sequence" in page.inner_text("#terms")


def test_a_word_lights_its_counterpart_and_rule_by_mouse_and_keyboard(report, visit):
    page = visit(report)
    page.hover("#sentences .words button >> text=राजा")
    assert lit(page, ".words button") == ["king", "राजा"]
    assert "राजा" in page.locator(".readout").first.inner_text()
    for stage in range(1, 6):
        assert {"king", "राजा"} & set(lit(page, f"figure:nth-child({stage}) text"))
    assert len(lit(page, "path")) == 1
    page.mouse.move(0, 0)
    page.locator("#sentences summary").first.focus()
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert lit(page, ".words button") == ["honest", "ईमानदार"]
    page.locator("#sentences figure text", has_text="market").first.click()
    assert lit(page, ".words button") == ["market", "बाज़ार"]


def test_a_tap_lights_a_word(report, browser):
    page = browser.new_page(viewport={"width": 390, "height": 700}, has_touch=True)
    page.goto(report.as_uri())
    page.tap("#sentences .words button >> text=market")
    assert lit(page, ".words button") == ["market", "बाज़ार"]
    page.close()


def test_guesses_stand_out_and_runners_up_are_marked(report, visit):
    page = visit(report)
    assert page.locator(".words [data-role=copied]").all_text_contents() == ["x7q"]
    for role in ("target", "copied"):
        style = page.locator(f".words [data-role={role}]").first.get_attribute("style")
        assert page.locator(f'.key [style="{style}"]').inner_text() == role
    rows = page.locator("details[open] .candidates tbody tr").all()
    assert rows and all(row.locator("ins, del").count() for row in rows)
    assert all(float(row.locator("td").first.inner_text()) <= 0 for row in rows)


def test_a_cut_table_says_so_and_keeps_the_words_on_the_page(channel, tmp_path, visit, monkeypatch):
    monkeypatch.setattr(excerpts, "MAX_ROWS", 3)
    tree2str.write_report(channel, tmp_path / "r.html", [TREE.format("x7q")], jobs=1)
    page = visit(tmp_path / "r.html")
    assert "is cut" in page.inner_text("#translate .status")
    for word in ("sleeps", "Amit", "सोता"):
        page.fill("#translate input", word)
        assert word.lower() in page.inner_text("#translate tbody")
    page.fill("#translate input", "x7q")
    assert "never saw" in page.inner_text("#translate .status")


@pytest.mark.parametrize("width", [390, 1200])
def test_width_focus_and_names(report, visit, width):
    page = visit(report)
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((own) => own.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("svg").count() == page.locator("svg[role=img][aria-label]").count() > 10
    page.focus("#rules .more")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.sectionRowIndex") == 25
    page.locator("#order tbody button").last.focus()
    page.evaluate("scrollBy(0, document.activeElement.getBoundingClientRect().top - 60)")
    page.keyboard.press("Shift+Tab")
    top = page.evaluate("document.activeElement.getBoundingClientRect().top")
    assert top >= page.evaluate("document.querySelector('header').getBoundingClientRect().bottom")


def test_going_back_leaves_no_stale_search(report, visit):
    page = visit(report)
    page.fill("#translate input", "king")
    page.goto("about:blank")
    page.go_back()
    is_filtered = all("king" in cell for cell in column(page, "translate", 1))
    assert is_filtered == bool(page.input_value("#translate input"))


def test_a_right_to_left_target_runs_from_the_right(tmp_path, visit):
    tree = "(S (NN king) (VB sleeps) (RB here))"
    model = tree2str.train([tree] * 3, ["המלך ישן כאן"] * 3, alignment=["0-0 1-1 2-2"] * 3)
    tree2str.write_report(model, tmp_path / "r.html", [tree], jobs=1)
    page = visit(tmp_path / "r.html")
    for place in (".words", "figure:nth-child(1)", "figure:nth-child(5)"):
        words = [page.locator(f"#sentences {place} [data-key=t{n}]") for n in range(3)]
        lefts = [word.bounding_box()["x"] for word in words]
        assert lefts == sorted(lefts, reverse=True)
    page.focus(".words [data-key=t0]")
    page.keyboard.press("ArrowLeft")
    assert lit(page, ".words button") == ["sleeps", "ישן"]
