import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.research.outgoing import outgoing
from akb_assets.research.queries import local_queries
from akb_assets.upkeep.questions import about_source
from akb_assets.upkeep.records import Gap

GAP = Gap(kind="question", id="g", title="", question="", cost=1, counted_over="")
PERSON = "<NAME_0123456789ab>"


@pytest.mark.parametrize(
    ("fields", "queries"),
    [
        (
            {"question": "How do I renew the SSH keys on our Gitea runners?"},
            [
                "How do I renew the SSH keys on Gitea runners?",
                "renew SSH keys Gitea runners",
                "SSH Gitea runners tutorial",
            ],
        ),
        (
            {"question": f"Why does Helm say the release name cannot be reused for {PERSON}?"},
            [
                "Why does Helm say the release name cannot be reused",
                "Helm release name cannot reused",
                "Helm release name troubleshooting",
            ],
        ),
        (
            {
                "question": "IntegrityError: column may not be null",
                "error": "IntegrityError: column <name> may not be null",
                "tool": "alembic upgrade",
            },
            [
                'alembic upgrade "IntegrityError: column" "may not be null"',
                "how to fix IntegrityError: column may not be null",
                "alembic upgrade IntegrityError column not null workaround",
            ],
        ),
        (
            {
                "question": "push rejected: the remote has newer commits",
                "error": "Updates were rejected because \u2026",
                "tool": "git push",
            },
            [
                'git push "Updates were rejected because"',
                "how to fix push rejected: the remote has newer commits",
                "git push Updates rejected because workaround",
            ],
        ),
        ({"question": f"Who is {PERSON}?"}, []),
    ],
)
def test_each_kind_of_gap_gets_queries_of_three_forms(fields, queries):
    first, broader = local_queries(replace(GAP, **fields), str)
    assert first == queries
    assert bool(broader) == bool(first) and not set(broader) & set(first)


def test_an_old_source_with_a_bland_title_is_searched_for_by_its_name_too():
    question = about_source("hr/parental-leave_2019.md", "Overview")
    first, _ = local_queries(replace(GAP, kind="old_rules", question=question), str)
    assert first[0] == "parental leave Overview latest version"


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Why was <EMAIL_3fa9c1d2e4b7> refused?", "Why was refused?"),
        ("No module named <name> in /srv/app/main.py", "No module named"),
        ("refund order #88231 or W2378156 at db1.corp", "refund order"),
        ("revert 9fceb02 in src/app.py from 10.1.2.3", "revert"),
        (f"{PERSON}'s key [REDACTED] isn't 'valid' for {{user}}", "key isn't valid"),
        ('rm -rf says "busy"', "rm rf says busy"),
        ("HTTP 429 from S3 with python3.12 CI/CD", "HTTP 429 from S3 with python3.12 CI/CD"),
    ],
)
def test_what_leaves_holds_no_mask_id_path_or_operator(text, sent):
    assert outgoing(text, str) == sent


PIECES = [PERSON, "<path>", "\u2026", *"<> _'\"\n-?,", "kiln", "Why", " not ", " the ", "'s", "窯"]
TEXTS = st.lists(st.sampled_from(PIECES)).map("".join)


@given(TEXTS, TEXTS, TEXTS, st.sampled_from(["question", "old_rules"]))
def test_no_query_is_empty_or_holds_a_mask(question, error, tool, kind):
    first, broader = local_queries(
        replace(GAP, kind=kind, question=question, error=error, tool=tool), str
    )
    for query in first + broader:
        assert query.strip() and query.count('"') % 2 == 0
        assert not re.search("[<>\u2026]|0123456789ab|path", query)
