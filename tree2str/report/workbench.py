"""What the page has besides when it is served: its forms, and the HTML that answers them."""

from collections.abc import Iterator
from itertools import zip_longest

from tree2str.analysis.explanation import BEST, UNREACHABLE, Explanation
from tree2str.analysis.questions import PROPERTIES
from tree2str.api.model import Model
from tree2str.decoding.translation import Translation
from tree2str.display.markup import escape
from tree2str.display.table import html_table
from tree2str.report.explanations import FEATURES_SHOWN, VERDICT_MEANINGS, obstacles
from tree2str.report.page import page_lines, shipped_text
from tree2str.report.sentences import differences_html, isolated, key_html
from tree2str.report.translations import action
from tree2str.search.derivation import Step


def workbench_page(model: Model) -> str:
    wanted = "A sentence, or its tree"
    if model.intake.needs_trees:
        wanted = "A parse tree, since this model has no parser"
    forms = shipped_text("workbench.html").format(wanted=wanted, key=key_html())
    lines = page_lines(
        model,
        title=f"The workbench of a {model.system} model",
        opening={"workbench": forms},
        data={"names": list(model.tables), "properties": PROPERTIES},
        served=True,
    )
    return "\n".join(lines)


def as_edited(model: Model, translation: Translation) -> str:
    """The translation in the form that the model takes a user's own: as text, or as tokens."""
    if model.intake.divides:
        return model.detokenize(translation)
    return translation.remembered or translation.text


def explanation_html(explanation: Explanation) -> str:
    return "".join(_explanation(explanation))


def _explanation(explanation: Explanation) -> Iterator[str]:
    verdict, best = explanation.verdict, explanation.best
    if verdict is None:
        yield "<p>There is no verdict, since one side is empty.</p>"
        return
    if best.remembered and verdict != BEST:
        yield "<p>The output is an earlier correction. Save yours to replace it.</p>"
        return
    yield f'<p class="verdict"><b>{verdict}</b>: {VERDICT_MEANINGS[verdict]}.</p>'
    if verdict == BEST:
        return
    yield "<p>Yours <ins>adds</ins> and <del>lacks</del> these words of the output:</p>"
    yield differences_html(best.words, explanation.target)
    if verdict == UNREACHABLE:
        yield f"<ul>{''.join(map(_obstacle, obstacles(explanation)))}</ul>"
        return
    yield f"<p>Yours scores {explanation.score:.2f}, and the output {best.score:.2f}.</p>"
    rows = [
        (f"{abs(own.gain):.2f}", "yours" if own.gain > 0 else "the output", own.meaning)
        for own in explanation.differences[:FEATURES_SHOWN]
    ]
    yield html_table(("points", "for", "because of"), rows, "What decides")
    yield '<div class="scroll"><table><caption>Where they part</caption>'
    yield "<tr><th>yours</th><th>the output</th></tr>"
    for steps in zip_longest(*explanation.parting()):
        yield f"<tr>{''.join(_step_cell(step, best) for step in steps)}</tr>"
    yield "</table></div>"


def _obstacle(line: str) -> str:
    cause, colon, words = line.partition(": ")
    return f"<li>{escape(cause + colon)}<bdi>{escape(words)}</bdi></li>"


def _step_cell(step: Step | None, best: Translation) -> str:
    if step is None:
        return "<td></td>"
    return f"<td><b>{escape(step.place.label)}</b> {isolated(action(step, best.source.words))}</td>"
