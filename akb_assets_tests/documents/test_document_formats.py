import io
import json
import re
import zipfile

import pytest

DAY = 1772000000  # 2026-02-25


def masked(text):
    return re.sub(r"<NAME_\w+>(?: <NAME_\w+>)*", "N", text)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, list) else content)
    return buffer.getvalue()


def said(text, second, user="U0A1", **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{DAY + second}.000100", **more}


THREAD = {"thread_ts": f"{DAY}.000100"}
SLACK = {
    "users.json": [
        {"id": "U0A1", "name": "qv77", "real_name": "Quorra Velmont"},
        {"id": "U0B2", "name": "will", "profile": {"real_name": "Will Brannock"}},
    ],
    "channels.json": [{"id": "C01BILLING", "name": "billing"}],
    "groups.json": [{"id": "C01SALARY0", "name": "salaries"}],
    "billing/2026-02-25.json": [
        said("<@U0B2> is the limit &lt; $500? <https://a.example/p|policy>", 0, **THREAD),
        said("joined", 1, subtype="channel_join"),
        said("", 2, bot_id="B1", attachments=[{"text": "Deploy done"}]),
    ],
    "billing/2026-02-26.json": [
        said(
            "quorra, it will be. Ask qv77 or Brannock",
            90000,
            "U0B2",
            files=[{"name": "a.png", "url_private": "https://f.example/a?t=opensesame"}],
            **THREAD,
        )
    ],
    "salaries/2026-02-25.json": [said("hush one", 0)],
    "unlisted/2026-02-25.json": [said("hush two", 0)],
    "D01DIRECT0/2026-02-25.json": [said("hush three", 0)],
}


@pytest.mark.history_on_disk
def test_slack_threads_join_across_days_without_names_or_private_talk(akb, add, stored):
    assert add({"export.zip": zipped(SLACK)})["files"]["private"] == 3
    thread, day = stored()
    assert masked(thread["text"]) == (
        "N: @N is the limit < $500? policy (https://a.example/p)\n\n"
        "N: N, it will be. Ask N or N\n(file: a.png)"
    )
    assert (thread["date"], day["text"]) == ("2026-02-26", "Bot: Deploy done")
    assert akb.files_holding("hush") == []
    counts = add({"export.zip": b"", "later.zip": zipped(SLACK)}, "--include-private")["documents"]
    assert (counts["unchanged"], counts["added"]) == (2, 3)


@pytest.mark.history_on_disk
def test_a_private_channel_named_alone_stays_out(akb, add, tmp_path):
    add(SLACK)
    akb.run("docs", "add", tmp_path / "in/salaries", "--no-build")
    assert akb.files_holding("hush") == []


def test_zendesk_files_are_joined_and_internal_notes_marked(add, stored):
    ticket = {"id": 7, "subject": "Refund", "description": "Velmont here.", "requester_id": 1}
    comments = [
        {"id": 1, "author_id": 1, "public": True, "body": "Velmont here.", "plain_body": ""},
        {"id": 2, "author_id": 2, "public": False, "body": "Over the limit."},
    ]
    add(
        {
            "tickets.json": {"tickets": [ticket | {"via": {}}]},
            "7/comments.json": {"comments": comments},
            "users.json": {"users": [{"id": 1, "name": "Quorra Velmont", "role": "end-user"}]},
        }
    )
    [held] = stored()
    assert masked(held["text"]) == "Requester: N here.\n\nAgent (internal note): Over the limit."
    assert (held["source"], held["part"]) == ("in/tickets.json", "ticket 7")


def test_a_notion_database_is_taken_once(add, stored):
    plans = f"Plans {'a' * 32}"
    inner = {
        f"{plans}.csv": "Name\nPro\n",
        f"{plans}_all.csv": "\ufeffName,Days\nPro,60\nFree,7\n",
        f"{plans}/Pro {'b' * 32}.md": "# Pro\n\nDays: 60\n\nNever refund twice.",
        f"{plans}/Free {'c' * 32}.md": "# Free\n\nDays: 7",
    }
    add({"notion.zip": zipped({"Part-1.zip": zipped(inner)})})
    assert {each["title"]: each["text"].split("\n")[-1] for each in stored()} == {
        "Pro": "Never refund twice.",
        "Plans": "| Free | 7 |",
    }
    assert "Pro" not in stored()[1]["text"]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        (
            "talk.csv",
            "Export\n\nChannel;User;Text;Timestamp\nops;Quorra V;Yes, Quorra;14.03.2026\n"
            "dm;Quorra V;hush;14.03.2026\n",
            "N: Yes, N",
        ),
        (
            "tickets.json",
            {
                "data": [
                    {"subject": "S", "description": "D", "resolution": "R", "date": "2026-03-14"}
                ]
            },
            "Requester: D\n\nResolution: R",
        ),
        ("faq.jsonl", '{"title": "T", "text": "A\u2028B", "date": 1773446400}\n', "A\nB"),
    ],
)
def test_flat_lists(add, stored, name, content, text):
    assert add({name: content})["problems"] == []
    assert [(masked(each["text"]), each["date"]) for each in stored()] == [(text, "2026-03-14")]


def test_a_record_that_left_its_list_is_withdrawn(add, stored):
    add({"faq.csv": "title,text\nA,One\nB,Two\n"})
    assert add({"faq.csv": "title,text\nA,One,broken\nB,Two\n"})["documents"]["withdrawn"] == 0
    assert add({"faq.csv": "title,text\nB,Two\n"})["documents"]["withdrawn"] == 1
    assert [each["text"] for each in stored()] == ["", "Two"]


@pytest.mark.parametrize(
    ("encoding", "head", "text", "is_noted"),
    [
        ("utf-8", "", "Fee \xa35", False),
        ("utf-8-sig", "", "Fee \xa35", False),
        ("utf-16", "", "Caf\xe9 refunds need approval.", False),
        ("cp1252", "", "Hotels cost at most \xa3120.", True),
        ("cp1252", "", "\xc0 \xc1 \xc2 \xe0 \xe1 \xe2 \xff", True),
        ("cp1252", "<meta charset=iso-8859-1>", "Don\u2019t pay \u20ac5.", False),
        ("iso-8859-2", "<meta charset=iso-8859-2>", "Zwrot jest mo\u017cliwy.", False),
        ("cp932", "", "返金は十四日以内に限ります。上司の承認が必要です。", True),
    ],
)
def test_encodings(add, stored, encoding, head, text, is_noted):
    report = add({"a.html": f"<html>{head}<main>{text}</main>".encode(encoding)})
    assert (stored()[0]["text"], bool(report["problems"])) == (text, is_noted)


@pytest.mark.parametrize("tag", ["main", "div"])
def test_html_gives_its_main_text(add, stored, tag):
    opening = "Items may be returned within 30 days, if they are unused and in their box. " * 4
    add(
        {
            "a.html": f"<html><body><nav>Shop</nav><{tag}><h1>Returns</h1><p>{opening}</p>"
            f"<ol><li>Check\n   it.</li><li>Pay.</li></ol></{tag}><script>track()</script>"
            "<footer>Last updated: May 4, 2026</footer></body></html>"
        }
    )
    [held] = stored()
    assert held["text"] == f"# Returns\n\n{opening.strip()}\n\n1. Check it.\n2. Pay."
    assert held["date"] == "2026-05-04"


def test_an_html_table_in_markdown_becomes_rows_unless_it_is_code(add, stored):
    table = (
        "<table>\n<tr><th>Plan</th><th>Days</th></tr>\n\n<tr><td>Pro</td><td>30</td></tr></table>"
    )
    add({"a.md": f"# Refunds\n\n{table}\n\n```html\n{table}\n```"})
    [held] = stored()
    assert "\n| Plan | Days |\n| --- | --- |\n| Pro | 30 |\n" in held["text"]
    assert held["text"].count("<table>") == 1 and f"```html\n{table}\n```" in held["text"]


def pdf(*pages):
    """Each page is a list of (x, y, size, text), or of drawing commands."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        text = "BT /F {2} Tf {0} {1} Td ({3}) Tj ET"
        body = "\n".join(each if isinstance(each, str) else text.format(*each) for each in page)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(body)}>>\nstream\n{body}\nendstream",
        ]
    numbered = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{numbered}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def test_pdf_loses_its_furniture_and_keeps_its_table(add, stored):
    first = [
        (100, 770, 9, "Handbook, page 1"),
        *((40, 700 - 24 * n, 10, n + 1) for n in range(25)),
        (100, 700, 18, "Refunds"),
        (100, 676, 10, "Refunds are paid within"),
        (100, 652, 10, "14 days."),
    ]
    cells = [(100, 680, "Plan"), (200, 680, "Days"), (100, 660, "Pro"), (200, 660, "60")]
    second = [(100, 770, 9, "Handbook, page 2")]
    second += [
        each for x, y, t in cells for each in (f"{x} {y} 100 20 re S", (x + 5, y + 5, 10, t))
    ]
    report = add({"a.pdf": pdf(first, second), "scan.pdf": pdf([])})
    assert stored()[0]["text"] == (
        "# Refunds\n\nRefunds are paid within 14 days.\n\n| Plan | Days |\n| --- | --- |\n| Pro | 60 |"
    )
    assert [(p["path"], "scanned" in p["reason"]) for p in report["problems"]] == [
        ("in/scan.pdf", True)
    ]


def test_a_pdf_that_takes_too_long_costs_only_itself(add, stored, monkeypatch):
    monkeypatch.setenv("AKB_DOCUMENTS", '{"convert_seconds": 1}')
    # Finding tables compares every rule with every other.
    grid = [f"0 {n * 4} m 20000 {n * 4} l {n * 4} 0 m {n * 4} 20000 l S" for n in range(5000)]
    report = add({"a.pdf": pdf(grid), "b.pdf": pdf([(100, 400, 10, "Doors close at six.")])})
    [problem] = report["problems"]
    assert problem["path"] == "in/a.pdf" and "convert_seconds" in problem["reason"]
    assert [each["text"] for each in stored()] == ["Doors close at six."]


def test_a_name_with_its_accents_apart_is_the_same_name(add, stored):
    rows = [("Ask Qu\xe9lv\xefn.", "Que\u0301lvi\u0308n", "cafe\u0301"), ("Yes.", "bo", "caf\xe9")]
    add({"chat.json": [dict(zip(("text", "user", "channel"), row, strict=True)) for row in rows]})
    assert [masked(each["text"]) for each in stored()] == ["N: Ask N.\n\nN: Yes."]
