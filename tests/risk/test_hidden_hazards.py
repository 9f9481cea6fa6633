"""However a hazard is disguised, the command does not become green."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optimizer import Catalog, Grade, classify
from optimizer.catalog.inventory import example_arguments, sample_name

HAZARDS = [
    (sample_name(entry), shlex.split(example))
    for program in Catalog.builtin().programs()
    for entry in program.family()
    if entry.is_known and entry.grade <= Grade.CHECK
    for hazard in entry.hazards
    if (example := example_arguments(entry, hazard)) and set(example).isdisjoint("<$~*")
    if classify(f"{sample_name(entry)} {example}").grade > Grade.CHECK
]
# Each gives the text before the command and the disguised word, for a word in quotes.
DISGUISES = [
    lambda word: ("", f'"$(echo {word})"'),
    lambda word: ("", f'"$(printf %s {word})"'),
    lambda word: ("", f'"$(printf -- {word})"'),
    lambda word: ("", f'"$(echo -n {word})"'),
    lambda word: ("", f'"$(echo {word} | cat)"'),
    lambda word: ("", f'"$(echo {word} | head -1)"'),
    lambda word: ("", f'"$(cat <<< {word})"'),
    lambda word: ("", f'"$(true; echo {word})"'),
    lambda word: ("", '"$(cat words.txt)"'),
    lambda word: ("", "$(cat words.txt)"),
    lambda word: ("", f"''{word}\"\""),
    lambda word: (f"x={word}; ", '"$x"'),
    lambda word: (f"x={word}; ", '"${x:-y}"'),
    lambda word: (f"x={word}; ", "$=x"),
    lambda word: (f"x={word}; ", "$~x"),
    lambda word: (f"x={word}y; ", '"${x%y}"'),
    lambda word: (f"x={word}.y; ", "$x:r"),
    lambda word: (f"x={word}y; ", "$x[1,-2]"),
    lambda word: (f"x=$(echo {word}); y=$x; ", '"$y"'),
    lambda word: (f"x=({word}); ", '"${x[@]}"'),
    lambda word: (f"read -r x <<< {word}; ", '"$x"'),
    lambda word: (f"x=a; true && x={word}; ", '"$x"'),
    lambda word: (f"for x in {word}; do :; done; ", '"$x"'),
]


def disguised(name, words, index, disguise):
    before, word = disguise(shlex.quote(words[index]))
    after = map(shlex.quote, words[index + 1 :])
    return before + " ".join([name, *map(shlex.quote, words[:index]), word, *after])


def test_every_hazard_stays_visible_behind_a_substitution():
    commands = [disguised(*hazard, 0, DISGUISES[0]) for hazard in HAZARDS]
    assert len(commands) > 1000
    assert [command for command in commands if classify(command).grade <= Grade.CHECK] == []


@settings(max_examples=1500)
@given(st.sampled_from(HAZARDS), st.integers(0, 5), st.sampled_from(DISGUISES))
def test_no_disguise_of_any_word_makes_a_hazard_green(hazard, index, disguise):
    name, words = hazard
    assert classify(disguised(name, words, index % len(words), disguise)).grade > Grade.CHECK


@pytest.mark.parametrize(
    "command", ["find *", "x=*; find . $x", "for f in *; do find . $f; done", "ls | xargs find"]
)
def test_a_glob_is_an_option_where_a_file_is_named_like_one(shop, command):
    assert classify(command, cwd=shop).grade is Grade.READ
    (shop / "-delete").touch()
    assert classify(command, cwd=shop).grade > Grade.CHECK
