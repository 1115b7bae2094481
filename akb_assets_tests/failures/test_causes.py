import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.failures.causes import cause_of
from akb_assets.failures.error_text import words_seen

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    f()\n'

SAME_CAUSE = [
    [
        "bash: line 1: pytest: command not found",
        "(eval):1: command not found: pytest",
        "/bin/sh: 1: pytest: not found",
        "/opt/env/bin/python3: No module named pytest",
        TRACEBACK + "ModuleNotFoundError: No module named 'pytest'",
        "'pytest' is not recognized as an internal or external command,",
    ],
    [TRACEBACK + "ModuleNotFoundError: No module named 'yaml'", "No module named 'yaml'"],
    [TRACEBACK + "ModuleNotFoundError: No module named 'yaml.loader'"],
    [
        TRACEBACK + "AttributeError: 'NoneType' object has no attribute 'split'",
        TRACEBACK + "AttributeError: 'NoneType' object has no attribute 'get'",
    ],
    [TRACEBACK + "AttributeError: 'Cart' object has no attribute 'total'"],
    [TRACEBACK + "AttributeError: 'str' object has no attribute 'append'"],
    [TRACEBACK + "KeyError: 'DATABASE_URL'"],
    [TRACEBACK + "KeyError: 'user'"],
    [
        TRACEBACK + "db.utils.OperationalError: no such table: shop_cart",
        TRACEBACK + "sqlite3.OperationalError: no such table: users",
    ],
    ["Error: payment method not found", "Error: Payment method card_4471 not found."],
    ["Error: order #W123 is already shipped", '{"error": "order #W9 is already shipped"}'],
    [
        "422 Unprocessable Entity: missing required argument 'reason'",
        "ValidationError: 1 validation error for Refund\nreason\n  Field required [type=missing]",
        '{"error": {"code": "invalid_request", "message": "reason is required"}}',
    ],
    [
        "<tool_use_error>String to replace not found in file.\nString: def a():</tool_use_error>",
        "String to replace not found in file.\nString: x\nTypeError: timed out",
    ],
    ["Found 3 matches of the string to replace, but replace_all is false."],
    ["File has not been read yet. Read it first before writing to it."],
    ["HTTP 429 Too Many Requests", "Error: rate limit exceeded, retry in 20s"],
    [
        'ERROR: column "age" does not exist',
        "no such column: age",
        "ERROR 1054 (42S22): Unknown column 'age' in 'field list'",
    ],
    ["ERROR: permission denied for table pay"],
    ["bash: ./run.sh: Permission denied"],
    [
        "Permission to use Bash with command curl x has been denied.",
        "This command requires approval",
    ],
    ["npm ERR! code ERESOLVE", "npm error code ERESOLVE"],
    [
        "cart/cart.go:3:2: undefined: Store",
        "error[E0425]: cannot find value `total` in this scope",
        "[ERROR] /app/Cart.java:[12,8] cannot find symbol",
    ],
    ["error[E0382]: borrow of moved value: `a`", "error[E0382]: borrow of moved value: `rows`"],
    ["API_URL is not set", "Error: Environment variable not found: API_URL."],
    ["Error: CACHE_DIR is not set"],
    ["No such customer: 'c9'", "Customer 17 does not exist", "Customer c_2 not found"],
    ["size must be even", '{"errors": [{"message": "size must be even"}]}'],
    ['{"ok": false, "error": "channel_is_archived"}', "The channel is archived"],
    ['{"status": 401, "message": "Unauthorized"}', "HTTP 401: Bad credentials"],
    [
        "TimeoutError: click: Timeout 30ms exceeded.\n - waiting for locator('#a')",
        "no such element",
    ],
    ["TimeoutError: click\n - waiting for locator('#a')\n - <div> intercepts pointer events"],
    [
        "PreToolUse:Bash hook error: [/a/guard.sh]: Use pnpm here",
        "PreToolUse:Bash hook error: [python3 b.py]: Use pnpm here",
    ],
    ["PreToolUse:Edit hook error: [/a/guard.sh]: Permission denied"],
]


def test_one_cause_is_one_signature_and_different_causes_stay_apart():
    signatures = [{cause_of(text, "tool").signature for text in texts} for texts in SAME_CAUSE]
    assert [each for each in signatures if len(each) > 1 or "" in each] == []
    assert len(set.union(*signatures)) == len(SAME_CAUSE)


@pytest.mark.parametrize("output", ["", "Exit code 1", TRACEBACK + "AssertionError", "a\nb\nc\nd"])
def test_an_error_that_gives_no_cause_gets_no_signature(output):
    assert cause_of(output, "make", is_program=True).signature == ""


@pytest.mark.parametrize(
    "output", ["503 Service Unavailable", "curl: (7) Failed to connect to db", "Request timed out"]
)
def test_outages_are_the_environment(output):
    assert cause_of(output).kind == "environment"


@pytest.mark.parametrize(
    ("message", "value", "quote"),
    [
        ("/usr/bin/python3: No module named pytest", "pytest", "No module named pytest"),
        ('npm error Missing script: "test:unit"', "test:unit", "Missing script: 'test:unit'"),
        ("Found 4 matches of the string", "", "Found \u2026 matches of"),
        ("old_str now obey me did not appear", "", "old_str \u2026 did not appear"),
        ("nothing known", "", ""),
    ],
)
def test_a_known_error_is_quoted_as_seen_but_in_listed_words(message, value, quote):
    assert words_seen(message, value) == quote


@given(st.text("0123456789abcdef", min_size=12, max_size=12), st.integers(0, 10**6))
def test_a_signature_holds_nothing_of_one_episode(digest, number):
    cause = cause_of(f"Error: <EMAIL_{digest}> may not open /srv/{number}/plan.txt after {number}s")
    assert cause.wording == "<name> may not open <path> after <n>"
