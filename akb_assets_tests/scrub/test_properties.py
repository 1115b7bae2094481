"""What holds for any text, tried on mixtures of the pieces that the rules react to."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from akb_assets.schema import PLACEHOLDER

PIECES = [
    *"""ana@example.org /home/ /Users/ C:\\Users\\ -Users- areyes Ana Reyes Will Zoë Mr. Road 12
    1981 4111111111111111 203.0.113.9 +14155550132 219-09-9999 1981-03-04 password token
    first_name address dob phone card Bearer Author: Cookie: a=b9 hunter22 https://
    DE89370400440532013000 <NAME_0123456789ab> \\n \\u00e9 %20 ``` é 李 \ud800""".split(),
    "ghp_" + "a1" * 18,
    *"?key= &token= %3Fsig%3D %26 MARIA LOPEZ Name:".split(),
    "my name is ",
    '": "',
    "name,email\n",
    "| last_name | dob |\n| ",
    " | ",
    *" " * 6,
    *"\n\"'`\\:=@/._-,<>(\0",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=16).map("".join)
roles = st.sampled_from(["user", "assistant", "tool"])
thorough = settings(max_examples=200)


@thorough
@given(st.lists(texts, max_size=3), roles)
def test_scrubbing_twice_changes_nothing(said, run, role):
    once = said(*run, role=role)
    assert said(*once, role=role) == once


@thorough
@given(texts, roles, st.integers(0, 4), st.integers(1, 8))
def test_a_second_scan_of_any_cut_finds_nothing(scrubber, said, text, role, first, count):
    (once,) = said(text, role=role)
    cut = " ".join(once.split(" ")[first : first + count])
    for published in (once, cut, f"It printed `{cut}` twice."):
        assert scrubber.text(published) == published


@thorough
@given(st.dictionaries(texts, texts, max_size=3), st.booleans())
def test_json_stays_valid(said, document, is_ascii):
    (result,) = said(json.dumps(document, ensure_ascii=is_ascii))
    assert all(isinstance(value, str) for value in json.loads(result).values())


@thorough
@given(texts, texts)
def test_an_email_address_never_survives(said, before, after):
    assert "kofi" not in said(f"{before} kofi@example.org {after}")[0]


@given(st.lists(st.from_regex(r"[a-z][a-z0-9]{0,8}", fullmatch=True), unique=True))
def test_distinct_ids_stay_distinct(scrubber, names):
    ids = {scrubber.identifier(f"{name}@example.org/run") for name in names}
    assert len(ids) == len(names)
    assert all(map(PLACEHOLDER.match, ids - {"git@example.org/run"}))
