import json
import pickle

import pytest

import tree2str
from tree2str import InputError
from tree2str.cli.main import main
from tree2str.systems.common import marks_of


def clause(subject, verb="sees", thing="book"):
    return f"(S (NP (DT the) (NN {subject})) (VP (VBZ {verb}) (NP (DT the) (NN {thing}))) (. .))"


def seeing(subject):
    return f"{subject} किताब देखता है ।"


OTHER = clause("king", "buys", "zebra")


def test_a_correction_comes_back_and_the_old_model_is_untouched(folder, write, tmp_path, capsys):
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    source, new = str(write("in", f"{clause('king')}\n")), str(tmp_path / "new")
    wanted = "पोथी पर नरेश की नज़र है !"
    assert main(["update", str(folder), source, str(write("out", wanted)), "-o", new]) == 0
    assert main(["decode", new, source, "--trace", "-"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == wanted and any("remembered the king sees" in line for line in lines)
    assert main(["inspect", new, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["taught"] == {"corrections": 1}
    assert main(["report", new, source, "-o", str(tmp_path / "page.html")]) == 0
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before
    assert main(["update", new, source, str(tmp_path / "out"), "-o", new]) != 0


def test_new_words_serve_other_sentences(model):
    updated = model.update([clause("zebra")], [seeing("ज़ेबरा")])
    found = updated.translate(OTHER)
    assert (found.text, found.warnings) == ("राजा ज़ेबरा ख़रीदता है ।", ())
    assert "ज़ेबरा" not in model.translate(OTHER).words
    assert (1, 0) in updated.align(clause("zebra", "buys"), "ज़ेबरा किताब ख़रीदता है ।")
    assert pickle.loads(pickle.dumps(updated)).translate(clause("Zebra")).remembered


def test_other_sentences_are_translated_as_before(model, demo):
    updated = model.update([clause("zebra"), clause("yak")], [seeing("ज़ेबरा"), seeing("याक")])
    before, after = ([t.text for (t,) in m.decode(demo / "test.ptb")] for m in (model, updated))
    assert after == before


def test_a_new_words_translation_stays_whole_until_it_is_corrected(model):
    updated = model.update([clause("zebra")], [seeing("धारीदार घोड़ा")])
    assert updated.translate(OTHER).text == "राजा धारीदार घोड़ा ख़रीदता है ।"
    again = updated.update([clause("zebra")], [seeing("ज़ेबरा")])
    assert again.translate(OTHER).text == "राजा ज़ेबरा ख़रीदता है ।"


@pytest.mark.parametrize("system", ["fragment", "treelet", "phrase"])
def test_a_new_rule_serves_other_sentences(folders, system):
    def red_king(verb, thing):
        return clause("king", verb, thing).replace("(NN king)", "(JJ red) (NN king)")

    sources = [red_king("sees", "book"), red_king("buys", "book"), red_king("sees", "watch")]
    targets = ["लाल मुनि किताब देखता है ।", "लाल मुनि किताब ख़रीदता है ।", "लाल मुनि घड़ी देखता है ।"]
    updated = tree2str.load(folders / system).update(sources, targets)
    assert updated.translate(red_king("finds", "shirt")).text == "लाल मुनि कमीज़ पाता है ।"
    assert updated.translate(clause("king")).text == seeing("राजा")


def test_a_later_correction_outranks_an_earlier_one(model, tmp_path):
    sentence = [clause("zebra")]
    at_once = model.update(sentence * 2, [seeing("एक"), seeing("दो")])
    assert at_once.translate(sentence[0]).text == seeing("दो")
    assert "दो" in at_once.translate(OTHER).words
    for word in ("एक", "एक", "दो", "तीन", "एक"):
        model.update(sentence, [seeing(word)]).save(tmp_path / "model")
        model = tree2str.load(tmp_path / "model")
        assert model.translate(sentence[0]).text == seeing(word)
        assert model.translate(OTHER).text == f"राजा {word} ख़रीदता है ।"


def test_a_word_that_only_corrections_taught_follows_the_latest(model):
    first = model.update([clause("zebra")], [seeing("एक")])
    second = first.update([clause("boy", "finds", "zebra")], ["लड़का दो पाता है ।"])
    assert second.translate(OTHER).text == "राजा दो ख़रीदता है ।"
    assert second.translate(clause("zebra")).text == seeing("एक")


def test_a_replaced_correction_leaves_no_count(model):
    def counts(taught):
        return {row["target"]: round(row["count"], 3) for row in taught.table("translate", "king")}

    wrong = model.update([clause("king")], [seeing("नरेश")])
    assert "नरेश" in counts(wrong)
    right = [clause("king")], [seeing("राजा")]
    assert counts(wrong.update(*right)) == counts(model.update(*right))


def test_a_correction_beats_a_glossary_but_not_markup(folders):
    updated = tree2str.load(folders / "phrase").update(["the king sleeps ."], ["क ख"])
    assert updated.translate("the king sleeps .", glossary={"king": "ग"}).text == "क ख"
    marked = 'the <n translation="ग"> king </n> sleeps .'
    assert "ग" in updated.translate(marked, markup=True).words


def test_a_pair_too_long_to_learn_is_still_remembered(folders):
    source, target = " ".join(["king"] * 120), " ".join(["नरेश"] * 120)
    updated = tree2str.load(folders / "phrase").update([source], [target])
    assert updated.translate(source).text == target


def test_a_preordered_model_and_a_dependency_model_learn(demo, dependency_model):
    model = tree2str.train(demo / "train.ptb", demo / "train.hi", preorder="en-hi")
    updated = model.update([clause("zebra")], [seeing("ज़ेबरा")])
    assert updated.translate(OTHER).text == "राजा ज़ेबरा ख़रीदता है ।"
    tree = "1\tyaks\t_\tNEW\t_\t_\t2\tnewer\t_\t_\n2\tgraze\t_\tVERB\t_\t_\t0\troot\t_\t_\n"
    updated = dependency_model.update([tree], ["याक चरते"])
    assert set(updated.translate(tree.replace("yaks", "cows")).words) >= {"चरते"}
    assert all(updated.table(name) is not None for name in updated.tables)


@pytest.fixture(scope="module")
def running():
    nouns = {"cat": "kedi", "dog": "köpek", "bird": "kuş", "horse": "at"}
    pairs = [
        (f"The {one} sees the {other}.", f"{nouns[one].title()} {nouns[other]} görür.")
        for one in nouns
        for other in nouns
    ]
    return tree2str.train(
        *zip(*pairs, strict=True), system="phrase", tokenize="tr", tokenize_source="en"
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("The cat sees the dog.", "kedi,KÖPEĞİ ( iPhone'u ) görür …"),
        ("THE CAT", "O’nun «kedisi»\u00a0!"),
        ("The cat sleeps. The dog too!", "Kedi de köpek de uyur."),
        ("Open <b>%s</b> for {name}", "{name} için <b>%s</b> aç"),
    ],
)
def test_running_text_comes_back_to_the_letter(running, source, target):
    updated = running.update([source], [target])
    assert updated.detokenize(updated.translate(source)) == target


def test_a_corrected_sentence_comes_back_inside_a_paragraph(running):
    updated = running.update(["The cat sees the dog."], ["Kedi ,köpeği gördü!"])
    found = updated.translate("The bird sees the cat. The cat sees the dog.")
    assert updated.detokenize(found) == "Kuş kedi görür. Kedi ,köpeği gördü!"
    assert 0 < found.confidence <= 1


def test_explaining_and_tuning_know_of_corrections(channel):
    updated = channel.update([clause("king")], [seeing("नरेश")])
    assert updated.explain(clause("king"), seeing("नरेश")).verdict == "best"
    assert updated.explain(clause("king"), seeing("राजा")).verdict == "unreachable"
    assert updated.tune([clause("king")] * 3, [seeing("राजा")] * 3, rounds=1) == pytest.approx(100)


def test_a_new_first_word_loses_its_capital_elsewhere(running):
    updated = running.update(["The zebra sees the dog."], ["Zürafa köpek görür."])
    assert updated.detokenize(updated.translate("The cat sees the zebra.")) == "Kedi zürafa görür."


def test_bad_corrections_are_refused_or_set_aside(channel):
    good = clause("zebra")
    for arguments, message in [
        ((), "give corrections"),
        (([good],), "both"),
        (([good], ["क", "ख"]), "one to one"),
        (([good, good], ["क", ""]), "empty"),
        (([good, "(S (NP"], ["क", "ख"]), "bad sentence"),
        ((["the zebra sleeps ."], ["क"]), "parse"),
        (([], []), "no usable"),
    ]:
        with pytest.raises(InputError, match=message):
            channel.update(*arguments)
    updated = channel.update([good, "(S (NP"], ["क", "ख"], skip_bad=True)
    assert updated.translate(good).text == "क"


def test_a_word_that_is_never_translated_takes_no_link(model):
    found = model.update([clause("king")], [seeing("किसान")]).translate(clause("king"))
    assert {position for position, _ in found.links}.isdisjoint((0, 3))


def test_a_correction_of_an_idiom_teaches_no_negation():
    pairs = [("never a", "nie x")] * 150 + [("never fails", "stets")] * 8
    pairs += [("always b", "stets y")] * 40 + [("c a", "z x")] * 600
    model = tree2str.train(*zip(*pairs, strict=True), system="phrase", jobs=1)
    stored = model.update(["never fails"], ["immer wieder"], jobs=1).stored
    source, target, _ = stored.vocabularies
    (mark,) = marks_of(stored).bounds(source.encode([["never"]])).least[0].nonzero()[0]
    shown = marks_of(stored).shown(target.encode([["nie"], ["immer"], ["wieder"]]))
    assert shown[:, mark].tolist() == [1, 0, 0]
