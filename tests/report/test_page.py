import shutil

import pytest

import tree2str

ODD = "</script><script>document.title='run'</script>"
TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (ADVP (RB {}))) (. .))"


@pytest.fixture(scope="module")
def browser():
    playwright, program = pytest.importorskip("playwright.sync_api"), shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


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
    assert not trouble and len(requests) == 1


def test_search_sort_examples_and_drawings(model, demo, tmp_path, visit):
    trees = model.system != "phrase"
    examples = (demo / "train.ptb", demo / "train.hi") if trees else None
    problems = tree2str.write_report(
        model, tmp_path / "r.html", [TREE.format("here"), "(S"], examples
    )
    page = visit(tmp_path / "r.html")
    assert len(problems) == 1 and page.locator("#sentences details[open] svg").count() == 5
    assert page.locator("#sentences tbody tr").count() > 2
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
