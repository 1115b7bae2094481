"""Cuts a byte stream into JSON records: lines, an array, or pretty-printed documents."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise

import msgspec

from akb_assets.errors import BadRecordError
from akb_assets.limits import MAX_RECORD_BYTES, MIB

Frame = tuple[int, bytes]
"""A record's first line number and its bytes, which may turn out not to be JSON."""

HEAD_LINES = 20
TOO_LARGE = f"a record is larger than the limit of {MAX_RECORD_BYTES // MIB} MiB"

_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode
_validate = msgspec.json.Decoder(msgspec.Raw).decode
_lenient = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SPACE = re.compile(r"\s*")
_NEXT_KEY = re.compile(r'(?:\A\s*\[)?\s*[{,]\s*"([\w$-]+)"\s*:\s*')
_OPENS_RECORD = re.compile(rb'\{\s*"|\{\s*$|\[\s*(?:[{\[\]]|$)')
# A pretty-printed document ends with a bracket in column one, where the next one also starts.
_BETWEEN_DOCUMENTS = re.compile(rb"(\n[}\]]\r?\n)\s*+(?:\xef\xbb\xbf)?(?=[{\[])")
_LONGEST_GAP = 1024
"""Documents that lie further apart may come as one frame, which `salvage` parts."""
_BLOCK_BYTES = 1 << 18


def frames(stream: io.BufferedReader, first_line: int = 1) -> Iterator[Frame]:
    """Yield the stream's records; nothing at all when it does not hold JSON."""
    raw_lines, blocks = _as_utf8(stream)
    lines = _lines(raw_lines, first_line)
    head = list(islice(lines, HEAD_LINES))
    if not any(_OPENS_RECORD.match(line.lstrip()) for _, line in head):
        return
    if is_line_delimited([line for _, line in head]):
        for number, line in chain(head, lines):
            if line[:1] == b"[":
                yield from _spread(number, line)
            else:
                yield number, line
    else:
        yield from _documents(head[0][0], chain(_with_blank_lines(head), blocks))


def is_line_delimited(head: list[bytes]) -> bool:
    """Tell JSON Lines, perhaps with some broken ones, from a document that spans lines."""
    if head[0].lstrip()[:1] == b"[" and _OPENS_RECORD.match(head[0].lstrip()):
        return _is_json(head[0])
    if len(head) == 1 or _is_json(head[0]):
        return True
    goes_on = head[0].strip() == b"{" or _is_json(b"".join(head))
    return not goes_on and any(line[:1] == b"{" for line in head[1:])


def salvage(frame: bytes) -> tuple[list[bytes], str | None]:
    """Recover the whole objects in a frame that strict JSON refuses, and say what is left over.

    Real logs hold NaN, half a surrogate pair where output was cut, and two writes on one line.
    """
    try:
        text = frame.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        return [], f"not UTF-8 at byte {error.start}; save the file as UTF-8"
    found: list[bytes] = []
    position = 0
    while (position := _skip_space(text, position)) < len(text):
        try:
            value, position = _lenient.raw_decode(text, position)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno} of the record, " if error.lineno > 1 else ""
            found += map(_encoded, _elements_before_damage(text, position))
            return found, f"not valid JSON: {error.msg} ({where}column {error.colno})"
        except ValueError:
            return found, "not valid JSON: a number is too long"
        if not isinstance(value, dict | list):
            return found, "not a JSON object"
        found += map(_encoded, value if isinstance(value, list) else [value])
    return found, None


def outline(frame: bytes) -> bytes:
    """The fields that open a damaged object, so that its format can still be told."""
    text = frame.decode("utf-8-sig", errors="replace")
    fields: dict[str, object] = {}
    position = 0
    with suppress(ValueError):
        while key := _NEXT_KEY.match(text, position):
            fields[key[1]] = list(islice(_elements_before_damage(text, key.end()), HEAD_LINES))
            fields[key[1]], position = _lenient.raw_decode(text, key.end())
    return _encoded(fields)


def _elements_before_damage(text: str, position: int) -> Iterator[object]:
    separator = "["
    with suppress(ValueError):
        while text.startswith(separator, position):
            value, end = _lenient.raw_decode(text, _skip_space(text, position + 1))
            yield value
            separator, position = ",", _skip_space(text, end)


def _encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _as_utf8(stream: io.BufferedReader) -> tuple[Iterator[bytes], Iterator[bytes]]:
    """What is left of the stream by lines and by blocks. Taking from one advances the other."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    if encoding.startswith("utf-8"):
        return (
            iter(partial(stream.readline, MAX_RECORD_BYTES + 1), b""),
            iter(partial(stream.read1, _BLOCK_BYTES), b""),
        )
    text = io.TextIOWrapper(stream, encoding, errors="replace")
    return (
        map(str.encode, iter(partial(text.readline, MAX_RECORD_BYTES + 1), "")),
        map(str.encode, iter(partial(text.read, _BLOCK_BYTES), "")),
    )


def _lines(lines: Iterator[bytes], first_line: int) -> Iterator[Frame]:
    for number, line in enumerate(lines, first_line):
        if len(line) > MAX_RECORD_BYTES:
            raise BadRecordError(TOO_LARGE)
        if line[0] != 0x7B:
            line = line.removeprefix(codecs.BOM_UTF8)
            if not line.strip():
                continue
        yield number, line


def _is_json(data: bytes) -> bool:
    try:
        _validate(data)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _with_blank_lines(lines: list[Frame]) -> Iterator[bytes]:
    """Keeps the numbers of the lines true."""
    yield lines[0][1]
    for (previous, _), (number, line) in pairwise(lines):
        yield b"\n" * (number - previous - 1) + line


def _documents(line: int, blocks: Iterator[bytes]) -> Iterator[Frame]:
    held = bytearray()
    for block in blocks:
        unsearched = max(len(held) - _LONGEST_GAP, 0)
        held += block
        while gap := _BETWEEN_DOCUMENTS.search(held, unsearched):
            document, end = bytes(held[: gap.end(1)]), gap.end()
            yield from _spread(line, document)
            line += held.count(b"\n", 0, end)
            del held[:end]
            unsearched = 0
        if len(held) > MAX_RECORD_BYTES:
            raise BadRecordError(TOO_LARGE)
    yield from _spread(line, bytes(held))


def _spread(line: int, document: bytes) -> Iterator[Frame]:
    """Yield an array's elements, each with its own line, or else the document whole."""
    try:
        elements = _elements(document) if document.lstrip()[:1] == b"[" else None
    except (msgspec.DecodeError, RecursionError):
        elements = None
    if elements is None:
        yield line, document
        return
    position = 0
    for element in map(bytes, elements):
        found = document.index(element[:64], position)
        line += document.count(b"\n", position, found)
        yield line, element
        line += element.count(b"\n")
        position = found + len(element)
