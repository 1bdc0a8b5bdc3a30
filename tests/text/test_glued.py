import pytest

from tree2str.text.glued import Ungluer

KNOWN = {
    *["the", "dog", "do", "n't", "'s", "l'", "eau", "u.s.", "``", "''", ",", ".", "?", "(", ")"]
}


@pytest.mark.parametrize(
    "line, words",
    [
        ("The dog, the cat.", "The dog , the cat ."),
        ('"Don\'t (Rex’s)..."', '" Do n\'t ( Rex ’s ) ... "'),
        ("the dog—the\u00a0cat--Rex, 1990–95", "the dog — the cat -- Rex , 1990–95"),
        ("l'eau, l'air ?", "l' eau , l' air ?"),
        ("the U.S., O'Neill, 3.5, f(x).", "the U.S. , O'Neill , 3.5 , f(x) ."),
        ("Rex Jr. barks .", "Rex Jr. barks ."),
        ("<s> ||| [X] :) =1+1 http://a.b/c", "<s> ||| [X] :) =1+1 http://a.b/c"),
    ],
)
def test_running_text_is_divided_by_the_known_words(line, words):
    assert Ungluer(lambda: KNOWN).split(line.split()) == words.split()


def test_text_with_no_spaces_gets_one_warning(caplog):
    ungluer = Ungluer(lambda: {"犬"})
    for _ in range(2):
        ungluer.split(["犬が庭で大きな声で吠えている。"])
    assert caplog.text.count("looks untokenised") == 1
