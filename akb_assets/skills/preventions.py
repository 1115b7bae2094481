"""How to keep clear of a cause from the catalogue, where that follows from the cause itself."""

PREVENTIONS = {
    "reply_format": (
        "writing any reply",
        "give exactly one action, in one command block. Join dependent commands with `&&`, and "
        "leave the next step to the next reply",
    ),
    "unread_file": ("about to edit a file", "read that file first, in this session"),
    "stale_file": (
        "about to edit a file after a formatter, hook or other command may have changed it",
        "read the file again, then edit",
    ),
    "text_not_found": (
        "about to replace text in a file",
        "read the lines first, and copy the text to replace from that output, white space included",
    ),
    "ambiguous_text": (
        "about to replace text in a file",
        "quote enough of the lines around it to make it unique",
    ),
    "too_large": (
        "about to read a large or generated file",
        "search it, or read a range of lines",
    ),
    "bad_patch": (
        "about to change a file",
        "replace the text directly or rewrite the file, without a diff",
    ),
    "nothing_to_remove": (
        "cleaning up",
        "remove only files that a listing shows to be there",
    ),
    "no_such_folder": ("about to change folder", "give `cd` an absolute path"),
    "no_parent_folder": (
        "about to create a file in a new folder",
        "make the folder first, with `mkdir -p`",
    ),
    "needs_terminal": (
        "about to run a program that may ask a question",
        "pass its option for running without questions, or give the answers on standard input",
    ),
    "narrow_decoding": (
        "a script of yours opens a text file",
        "give UTF-8 as the encoding, to read and to write",
    ),
    "ignored_path": ("staging files", "stage only paths that `git status` lists"),
    "indentation": (
        "changing Python lines by number or pattern",
        "print the changed lines with those around them, and check their depth before running",
    ),
    "invented_module": (
        "a script of yours names a module in a setting or a string",
        "name one that can be imported already, or create its file before running the script",
    ),
    "uncreated_script": (
        "about to run a script of your own",
        "make sure that the call which writes it was carried out; if it was not, write it first",
    ),
    "inline_syntax": (
        "running code of several statements, or with nested quotes",
        "write it to a file, and run the file",
    ),
    "shell_quoting": (
        "a command needs nested quotes or special characters",
        "put the text in a file or a quoted here-document",
    ),
}
"""By cause: when, and what to do."""

HABITS = {
    "repeats": (
        "a call has given the same result twice",
        "do not make it again: change its arguments, use another tool, or go on with what you have",
    ),
    "alternates": (
        "you are back at a call whose result you have seen",
        "leave both calls, and take another approach",
    ),
    "unchecked": ("about to finish after editing code", "run the tests or the changed code first"),
    "false_success": (
        "about to report success",
        "look at the last check or action. If it failed, put that right, or say that it failed",
    ),
}
"""The same, by behaviour."""

FORESEEABLE = frozenset(
    {"missing", "own_package", "missing_argument", "no_upstream", "bad_option"}
    | {"unknown_parameter", "unset_variable", "no_such_script"}
)
"""Causes that strike a call every time, so that its recovery is the way to make it at once."""

TASK_BOUND = frozenset(
    {"tests_fail", "still_reproduces", "syntax", "undefined_name", "bad_import_path"}
    | {"wrong_type", "no_member", "unused", "null_value", "code_lacks_file"}
)
"""Causes whose cure lies in the code of one task."""
