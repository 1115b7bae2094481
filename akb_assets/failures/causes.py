"""Finds the line of a failed call's output that says why, and names its cause."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import msgspec
import re2

from akb_assets.failures.catalogue import CATALOGUE, KNOWN
from akb_assets.failures.masking import essence_of, first_quoted, telling_words, template_of
from akb_assets.knowledge import ModeKind
from akb_assets.schema import PLACEHOLDER

READ_CHARS = 6000
"""How much of each end of a long output is searched."""

_EXIT_CODE = re.compile(r"\A(?:Error: )?Exit code \d+\b")
_NOISE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|</?(?:tool_use_error|error)>")
_EXCEPTION = re.compile(
    r"^(?:E {1,8}|Uncaught |\*\* \()?(?:[a-zA-Z_]\w*\.)*"
    r"((?:[A-Z]\w*)?(?:Error|Exception)\b\)?(?::.*| \[\w+\]:.*|(?<=\)) .*)?)$",
    re.M,
)
_AFTER_FRAMES = re.compile(r"^ {2,}\S.*\n(?:[a-zA-Z_]\w*\.)*([A-Z]\w+(?::.*)?)$", re.M)
_COMPLAINT = re.compile(
    r"^.{0,120}?(?:\b(?:error|fatal|panic|ERR!|exception)\b(?!s)[:\] \[]|\b(?:cannot|can't|couldn't|"
    r"could not|failed to|unable to|not found|no such|no module|denied|invalid|unknown|unterminated|"
    r"unrecognized|unexpected|timed out|rejected|not recognized|are ignored by)\b"
    r"|\.go:\d+:\d+: ).*$",
    re.M | re.I,
)
# What programs put before a message: their name, a severity, a place in a file, a code.
_LEAD = re.compile(
    r"""(?ix)^(?: \[(?:error|fatal)\]\s* | [^\w'"`<\[{/.]+ | npm\ (?:err!|error)\s+
      | (?:docker:\ )?error\ response\ from\ daemon: | exception\ in\ thread\ "[^"]*"
      | [\w./-]+\.\w{1,5}(?::\d+:\d+|\(\d+,\d+\)|:\[\d+,\d+\]):?
      | error(?:\[\w+\]|\ [a-z]{0,3}\d{4,5}(?:\ \(\w+\))?):
      | failed\ to\ execute\ goal\ .{1,200}?\ on\ project\ [\w.-]+:
      | (?:error|fatal|exception|failed)\b[:\s]+(?=\S) )+"""
)
_HOOK = re.compile(
    r"(?:Error: )?(?:Pre|Post)ToolUse:\S+ (?:hook (?:blocking )?error:? ?)?(?:from command: )?"
    r"""(?:\[.*?\]|".*?")[^:\n]{0,40}:\s*(.+)"""
)
_PRE_COMMIT = re.compile(r"Failed\n- hook id: ([\w-]{1,40})")
HOOK_BLOCKS = "A hook blocks the call: "
_ERRNO = re.compile(r"\bE[A-Z_]{6,}\b|\bErrno\b|dial tcp")
_SENTENCE_END = re.compile(r"(?<=[\w)'\"`][.!?]) +(?=[A-Z])")
_INVALID_FIELD = re.compile(r"\d+ validation errors? for .*\n(\S+)\n +([^\n\[(]*).*")
_NOT_FOUND = re.compile(r"(?i)not (?:be )?found|not exist|no such|unknown")
_SECTION = re.compile(r"\[([A-Z][A-Za-z -]{2,20})\]")
_TESTS_FAILED = re.compile(
    r"^FAILED\b|^FAIL\b|\b[1-9]\d* (?:failed|failures?|failing|exceptions?)\b|^--- FAIL|result: FAILED",
    re.M,
)
_ASSERTION = re.compile(r"Assertion|assert\b|XFail|^Failed: ")
_PATTERNS = [re.compile(known.pattern) for known in CATALOGUE]
_ANY_KNOWN = re2.Set.SearchSet()
for _known in CATALOGUE:
    # RE2 has no look-ahead; its Set only says which of the real patterns are worth trying.
    _ANY_KNOWN.Add(re.sub(r"\(\?![^)]*\)", "", _known.pattern))
_ANY_KNOWN.Compile()


class Cause(NamedTuple):
    """`signature` is empty where the output gives no cause; such a fault joins no mode."""

    signature: str
    message: str
    key: str = ""
    """Its entry in the catalogue, if it has one."""
    value: str = ""
    family: str = ""
    """The signature to fall back on when this one is too rare for a mode."""
    wording: str = ""
    """The signature as it is shown."""

    @property
    def kind(self) -> ModeKind:
        return KNOWN[self.key].kind if self.key else "tool_error"

    @property
    def is_assertion(self) -> bool:
        return bool(_ASSERTION.search(self.message))

    @property
    def is_missing_module(self) -> bool:
        return self.key == "missing" and "module" in self.message

    @property
    def package(self) -> str:
        """For an import that failed, the first part of the module's name."""
        is_import = self.is_missing_module or (self.key == "import_name" and "." in self.value)
        return self.value.partition(".")[0] if is_import else ""


def known_cause(key: str, message: str, value: str = "") -> Cause:
    known = KNOWN[key]
    family = known.signature.format(value="<name>") if known.family_name else ""
    signature = known.signature.format(value=value)
    return Cause(signature, message, key, value, family, signature)


def reports_failed_tests(output: str) -> bool:
    tail = output[-1500:]
    # Looking for a word costs far less than the pattern, which has no fixed start.
    has_word = "FAIL" in tail or " fail" in tail or " exception" in tail
    return has_word and bool(_TESTS_FAILED.search(tail))


def tests_summary(output: str) -> str:
    """The last line that counts or names failed tests."""
    lines = reversed(output[-1500:].split("\n"))
    return next((line.strip() for line in lines if _TESTS_FAILED.search(line)), "")


def ends_in_traceback(output: str) -> bool:
    tail = output[-2000:].rstrip()
    return '  File "' in tail and bool(_EXCEPTION.fullmatch(tail.rpartition("\n")[2]))


def cause_of(
    output: str, tool: str = "", is_program: bool = False, given: Iterable[str] = ()
) -> Cause:
    """`is_program` marks a command's output, which may say much besides the error.

    `given` are the call's own values, which a message may repeat without quoting them.
    """
    if len(output) > 2 * READ_CHARS:
        output = f"{output[:READ_CHARS]}\n{output[-READ_CHARS:]}"
    text = _NOISE.sub("", _EXIT_CODE.sub("", _unwrapped(output), 1))
    text = text.replace("\\n", "\n").replace("\r", "").strip()
    if "validation error" in text:
        text = _INVALID_FIELD.sub(r"\1: \2", text)
    if hook := _HOOK.match(text):
        reason = _from_template(hook[1][:500], "").wording or "no reason given"
        return Cause(essence_of(HOOK_BLOCKS + reason), hook[1], wording=HOOK_BLOCKS + reason)
    if "- hook id: " in text and (failed := _PRE_COMMIT.search(text)):
        return known_cause("commit_hook", " ".join(failed[0].split()), failed[1])
    if cause := _catalogued(text, is_program):
        return cause
    message = _message(text, is_program)
    if _NOT_FOUND.search(message):
        for value in given:
            message = re.sub(rf"(?<= ){re.escape(value)}(?=[ .]|$)", "'\\g<0>'", message, count=1)
    return _from_template(message[:500], tool) if message else Cause("", _last_lines(text))


def _last_lines(text: str) -> str:
    tail = text[-200:]
    return (tail.partition("\n")[2] if len(text) > 200 and "\n" in tail else tail).strip()


def _catalogued(text: str, is_program: bool) -> Cause | None:
    for line in _suspects(text, is_program):
        if not (cause := _from_catalogue(line[:500])):
            continue
        if cause.key == "syntax" and re.search(r'File "<(?:string|stdin)>"|\[eval\]', text):
            return known_cause("inline_syntax", cause.message)
        if cause.key in ("timeout", "no_element"):
            # A browser reports a time-out first, and then what it was waiting for.
            below = map(_from_catalogue, (each[:500] for each in text.split("\n")[:30]))
            found = {each.key: each for each in below if each}
            cause = found.get("covered_element") or found.get("no_element") or cause
        if not _only_quotes_an_outage(cause, text):
            return cause
    return None


def _only_quotes_an_outage(cause: Cause, text: str) -> bool:
    """A test's title or expected value may speak of time-outs and server errors."""
    if cause.kind != "environment":
        return False
    is_raised = _EXCEPTION.match(cause.message) or _ERRNO.search(cause.message)
    return cause.is_assertion or (reports_failed_tests(text) and not is_raised)


def _unwrapped(output: str) -> str:
    """The message in a JSON error body."""
    if not output.lstrip().startswith("{"):
        return output
    try:
        body = msgspec.json.decode(output)
    except (ValueError, RecursionError):
        return output
    for key in ("error", "errors", "detail"):
        inner = body.get(key)
        inner = inner[0] if isinstance(inner, list) and inner else inner
        body = body | (inner if isinstance(inner, dict) else {key: inner})
    keys = "status code type error errors title message msg detail stderr output".split()
    parts = [str(body[key]) for key in keys if type(body.get(key)) in (str, int) and body[key]]
    text = ": ".join(part for part in parts if part.lower() != "error")
    return text.replace("_", " ") if text.isidentifier() and text.islower() else text or output


def _exception(text: str) -> str:
    """The last exception is the one that ended the run."""
    found = _EXCEPTION.findall(text) if "Error" in text or "Exception" in text else []
    if "Traceback (most recent call last)" in text:
        found = _AFTER_FRAMES.findall(text[text.rindex("Traceback (most") :])[:1] or found
    # A message may start on the line after its type.
    if found and found[-1].rstrip().endswith(":"):
        below = text.rpartition(found[-1])[2].strip().partition("\n")[0]
        return f"{found[-1].rstrip()} {below}"
    return str(found[-1]).replace(") ", ": ", 1 if "** (" in text else 0) if found else ""


def _suspects(text: str, is_program: bool) -> list[str]:
    lines = text.split("\n")
    if exception := _exception(text):
        # A tool says what is wrong first; what follows may be the agent's own text, echoed.
        return [exception] if is_program or "Traceback" in text else [lines[0], exception]
    if not is_program or len(lines) <= 8:
        return lines[:8]
    return [*_COMPLAINT.findall(text)[:4], lines[-1]]


def _message(text: str, is_program: bool) -> str:
    if exception := _exception(text):
        return exception
    lines = [line.strip() for line in text.split("\n", 12)[:12] if line.strip()]
    complaints = (each[0].strip() for each in _COMPLAINT.finditer(text) if is_program)
    if complaint := next(complaints, ""):
        return next(complaints, complaint) if complaint.endswith(":") else complaint
    if not lines or (is_program and len(lines) > 2):
        return ""
    # A heading such as "Validation failed:" leaves the cause to the line below it.
    if lines[0].endswith(":") and len(lines) > 1:
        section = _SECTION.match(lines[1])
        return f"{lines[0]} {section[1].lower() + ' check' if section else lines[1]}"
    return lines[0]


@lru_cache(4096)
def _from_catalogue(line: str) -> Cause | None:
    for index in sorted(_ANY_KNOWN.Match(line) or ()):
        if match := _PATTERNS[index].search(line):
            value = next(filter(None, match.groups()), "")
            # Python names the first part that it cannot find, so `a.b` means that `a` is there.
            is_submodule = match[0].startswith("No module named") and "." in value
            key = "import_name" if is_submodule else CATALOGUE[index].key
            return known_cause(key, line.strip(), value[:60])
    return None


@lru_cache(4096)
def _from_template(message: str, tool: str) -> Cause:
    sentence, *rest = _SENTENCE_END.split(_LEAD.sub("", message), 2)
    if rest and " " not in sentence:
        sentence = f"{sentence[:-1]}: {rest[0]}"
    template, value = template_of(sentence), first_quoted(PLACEHOLDER.sub("", sentence))
    if "has no attribute" in template:
        # Which attribute of what is the whole cause.
        template = PLACEHOLDER.sub("<name>", sentence)[:140].rstrip(".")
    elif telling_words(template) == 0:
        template = template.replace("<name>", value, 1) if value else ""
    elif telling_words(template) < 3 and tool and "Error: " not in template:
        template = f"{tool}: {template}"
    if re.fullmatch(r"(?:.*: )?\w*(?:Error|Exception)", template):
        template = ""
    return Cause(essence_of(template), message, value=value, wording=template)
