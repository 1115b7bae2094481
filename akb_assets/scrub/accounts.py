"""E-mail addresses, and the account names in home folders."""

import re
from collections.abc import Collection, Iterable

from akb_assets.scrub.matching import (
    START,
    WIDE_LETTER,
    Hit,
    Match,
    Reach,
    Rule,
    captured,
    decoded,
)
from akb_assets.scrub.placeholders import NORMAL_FORMS

GENERIC_ACCOUNTS = frozenset(
    """root user users username user1 yourname your-name your_name youruser yourusername myuser name
    you me foo bar test tester testuser example someone default public shared all guest admin
    administrator runner runneradmin ubuntu debian centos fedora alpine ec2-user azureuser vagrant
    docker node app appuser web www www-data git gitlab-runner jenkins circleci travis build builder
    ci dev developer deploy vscode codespace coder gitpod jovyan linuxbrew nonroot nobody agent
    sandbox claude codex openhands workspace work project projects pi postgres mysql redis airflow
    django python conda docs data site home index page components dashboard""".split()
)

_FILE_ENDINGS = frozenset(
    b"""png jpg jpeg gif svg webp ico css js mjs ts tsx jsx json html htm php txt yaml yml toml lock
    vue service socket timer tgz patch dot""".split()
)
# Names of matrix products, `a@b.T`, end in capitals or go on with a call.
_EMAIL = (
    rf"{START}((?:[OoDd]')?(?:[A-Za-z0-9]|{WIDE_LETTER})(?:[\w.+-]|%2B|\.[OoDd]'|{WIDE_LETTER})*"
    r"(?:@|%40|\\+u0040)(?:(?:[A-Za-z0-9-]|[\xc3-\xd5][\x80-\xbf]|\\+u00[c-f][0-9a-f])+\.)+"
    r"(?:[a-z]{2,}|[A-Z][a-z]+|[A-Z]{2,}))"
)
_ESCAPE = re.compile(rb"(?:[nrtbf]|u[0-9a-fA-F]{4})[._+-]*")
_CALL = re.compile(rb"\(\)|\([a-z_]\w*[,)=]")
_URL_USER = re.compile(rb"""://[\w.-]*:[^\s/"'`\\,]*\Z""")


def _read_email(text: bytes, match: Match) -> Iterable[Hit]:
    start, end = match.span(1)
    # In JSON, the `n` of a line break before a decorator or a diff's plus is no part of an address.
    if text.endswith(b"\\", 0, start) and (escape := _ESCAPE.match(text, start)):
        start = escape.end()
    address = text[start:end]
    if not (
        address.lower().startswith((b"git@", b"@", b"%40", b"\\u0040"))
        or address.rpartition(b".")[2].lower() in _FILE_ENDINGS
        or _URL_USER.search(text, max(start - 80, 0), start)
        or _CALL.match(text, end, end + 12)
    ):
        yield Hit(start, end, "EMAIL", decoded(address))


_SLASH = r"(?:\\*/|%2[Ff])"
_ANY_SLASH = r"(?:\\*/|\\+|%2[Ff]|%5[Cc])"
_LETTER = rf"(?:\w|{WIDE_LETTER}|%[C-D89AB][0-9A-F])"
_ACCOUNT = rf"{_LETTER}+(?:[.-]{_LETTER}+)*"
_MOUNT = (
    r"(?:/(?:mnt|cygdrive|host_mnt)/[a-z]|/[a-z]|/var|/usr|/export|/nfs|/mnt|/data|/Volumes/\w+)"
)
_PATH_START = (
    r"(?:\\+[nrt]|%[0-7][0-9A-F]|\[[0-9;]*m|^|[^\w.\\}~-]|\.\.|\s-[A-Za-z]|^-|\b[ab]|@fs|Data)"
)
_HOME = (
    rf"[A-Za-z](?::|%3[Aa]){_ANY_SLASH}+(?i:users){_ANY_SLASH}+"
    rf"(?:({_ACCOUNT}(?:(?: |%20){_ACCOUNT}){{1,2}})(?:\\\\|\\[^nrt\"]|/|%5[Cc]|%2[Ff])"
    rf"|([A-Z][a-z]+ [A-Z][a-z]+)\b|({_ACCOUNT}))"
    rf"|{_PATH_START}{_MOUNT}?{_SLASH}(?:Users|home){_SLASH}({_ACCOUNT})"
)
_DASHED_HOME = (
    r"(?:^|[^\w-]|\\+n|[A-Za-z]-|-mnt-[a-z])-(?:Users|home)-([A-Za-z0-9]+(?:-[A-Za-z0-9]+)?)"
    r"(-[A-Za-z0-9]*)?"
)
_ENDS_IN_ESCAPE = re.compile(rb"[:/](?:\\\\)*(?i:users)(?:/|\\\\)*\\[nrtbfu]$")
_DASHED_WORD = re.compile(rb"[A-Za-z0-9]+")
_HOME_FOLDERS = frozenset(
    b"""Desktop Documents Downloads Library Developer Projects Code OneDrive projects code src repos
    work workspace dev git github go""".split()
)


def _account(text: bytes, start: int, end: int, is_certain: bool) -> Iterable[Hit]:
    name = text[start:end]
    is_file = b"." in name and name.rpartition(b".")[2] in _FILE_ENDINGS | {b"py", b"md"}
    if not is_file and decoded(name).lower() not in GENERIC_ACCOUNTS:
        yield Hit(start, end, "USER", decoded(name), is_certain)


def _read_home(text: bytes, match: Match) -> Iterable[Hit]:
    start, end = captured(match)
    if text[start - 1] == ord("\\") and _ENDS_IN_ESCAPE.search(text, match.start(), start + 1):
        return []
    return _account(text, start, end, True)


def _read_dashed_home(text: bytes, match: Match) -> Iterable[Hit]:
    """Dashes hide where the name ends. It has two words when a well-known folder follows them."""
    start, end = match.span(1)
    first, _, second = text[start:end].partition(b"-")
    following = match.group(2)
    has_two_words = text[start:end].decode() in GENERIC_ACCOUNTS or (
        following in {b"-" + folder for folder in _HOME_FOLDERS}
        and second not in _HOME_FOLDERS
        and first.decode() not in GENERIC_ACCOUNTS
    )
    return _account(text, start, end if has_two_words else start + len(first), False)


def is_dashed(hit: Hit) -> bool:
    return hit.kind == "USER" and not hit.is_certain


def dashed_accounts(values: Iterable[tuple[str, str]]) -> set[str]:
    """The accounts among these values, as a dashed folder spells them."""
    return {NORMAL_FORMS["USER"](value) for kind, value in values if kind == "USER"}


def fitted(text: bytes, hits: list[Hit], known: Collection[str]) -> list[Hit]:
    """Move the end of each name in a dashed folder to where a real path shows it to be."""
    in_text = dashed_accounts((hit.kind, hit.value) for hit in hits if hit.is_certain)

    def longest(hit: Hit) -> Hit:
        for word in _DASHED_WORD.finditer(text, hit.start, hit.start + 64):
            name = text[hit.start : word.end()].decode("latin-1")
            if name.lower() in known or name.lower() in in_text:
                hit = Hit(hit.start, word.end(), "USER", name)
        return hit

    return [longest(hit) if is_dashed(hit) else hit for hit in hits]


RULES = [
    Rule(_EMAIL, _read_email, Reach.IDENTIFIER),
    Rule(_HOME, _read_home, Reach.IDENTIFIER),
    Rule(_DASHED_HOME, _read_dashed_home, Reach.IDENTIFIER),
]
