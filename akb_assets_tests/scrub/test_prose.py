import pytest


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Forward it to Maria Lopez today.", "Forward it to <NAME> <NAME> today."),
        ("Café: ask Zoë, or Dr. Quillfeather.", "Café: ask <NAME>, or Dr. <NAME>."),
        ("Signed by Orrel T. Vantongeren", "Signed by <NAME> T. <NAME>"),
        (
            "Send it to 12 Alder Road, Apt 4, Salem, OR 97301.",
            "Send it to <ADDRESS>, <ADDRESS>, <ADDRESS>.",
        ),
        ("Go to Lindenstraße 14, 10969 Berlin.", "Go to <ADDRESS>, <ADDRESS>."),
        ("PLEASE CALL MARIA LOPEZ NOW", "PLEASE CALL <NAME> <NAME> NOW"),
        ("Dear MARIA QUILLFEATHER, hello", "Dear <NAME> <NAME>, hello"),
        ("For MR JOHN SMITH or Dr. QUILLFEATHER", "For MR <NAME> <NAME> or Dr. <NAME>"),
        ("Maria Lopez's form and Maria's disease", "<NAME> <NAME>'s form and <NAME>'s disease"),
        ("Ask about Xiaoqing Wang", "Ask about <NAME> <NAME>"),
        ("Try 020 7946 0958 later.", "Try <PHONE> later."),
        (
            "Maria wrote `Maria` in\n```\nMaria Lopez\n```",
            "<NAME> wrote `Maria` in\n```\nMaria Lopez\n```",
        ),
    ],
)
def test_prose_loses_names_and_streets(said, kinds, role, text, expected):
    assert kinds(*said(text, role=role)) == expected


def test_typed_names_need_no_capitals(said, kinds):
    assert kinds(*said("tell maria lopez about it", role="user")) == "tell <NAME> <NAME> about it"


@pytest.mark.parametrize(
    "text",
    [
        "Will Django work with Ruby? Edit the file, then Mark Complete. May I?",
        "Fly from San Francisco to Austin in April, in Basic Economy.",
        "Expand the Taylor series. See 3 Ways To Fix It, on Python 3.",
        "It fails:\n    owner = Maria Lopez\nValueError: Maria Lopez",
        r'"line\nana_reyes_12x line\nana_reyes_12"',
        "Use MR IMAGING, MS SQL and the REST API. We ask ABOUT the role of RAS here.",
        "Multivariate Cox models and Cohen's kappa link it to Epstein-Barr virus.",
        "Mice that lack Tim grew, as Tim-4 binds to Ala in the Arg-Gly-Asp site.",
        "Between 2019-2024 we sent messages to 1000-2000 people.",
    ],
)
def test_ordinary_prose_survives(said, text):
    assert said(text, role="user") == [text]
