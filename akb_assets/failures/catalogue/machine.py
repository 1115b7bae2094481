"""What the machine or the project lacks."""

from akb_assets.failures.catalogue.entry import NAME, Known

CAUSES = (
    Known(
        "missing",
        rf"No module named {NAME}(?:$|\s*\(|\.$)|command not found: {NAME}$"
        rf"|{NAME}: command not found(?!:)|sh: (?:line )?\d+: {NAME}: not found"
        rf"|{NAME} is not recognized as (?:an internal|the name)"
        rf"|Cannot find (?:module|package) '([\w@][\w./@-]*)'|Failed to spawn: {NAME}$"
        rf"|{NAME}: executable file not found|env: .?([\w.-]+).?: No such file",
        "{value} is not installed",
        "`{value}` is not installed",
        "The agent assumed that `{value}` was available, but the environment in which its "
        "commands run does not have it",
        "Calling on `{value}` without checking what the project provides",
        "environment",
        family_name="A package or program is not installed",
        is_setup=True,
    ),
    Known(
        "no_such_script",
        r"[Mm]issing script: \W?([\w:.-]+)|No rule to make target \W([\w:.-]+)\W\."
        r"|Command \W([\w:.-]+)\W not found\.?$|Task '([\w:.-]+)' not found in",
        "no script named {value}",
        "The project has no `{value}` script",
        "The agent asked the task runner for `{value}`, which this project does not define",
        "Running `{value}` without reading the project's list of scripts",
        "scripts",
        family_name="The agent runs a script that the project does not define",
        is_setup=True,
    ),
    Known(
        "unset_variable",
        r"(?i:(?:missing|undefined) (?:required )?env(?:ironment)? var(?:iable)?s?"
        r"|env(?:ironment)? var(?:iable)? (?:not found|not set|missing)):? \W?([A-Z][A-Z0-9_]{2,})\b"
        r"|(?i:environment variable) \W?([A-Z][A-Z0-9_]{2,})\W? (?:is )?(?:not |required|missing)"
        r"|\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\W? (?:is not set|must be set|env(?:ironment)? var)"
        r"|\b([A-Z][A-Z0-9_]{2,}): unbound variable",
        "{value} is not set",
        "The variable `{value}` is not set",
        "The program reads `{value}` from its environment, and the agent's shell does not "
        "provide it",
        "Running the program without `{value}`",
        "environment",
        family_name="An environment variable is not set",
        is_setup=True,
    ),
    Known(
        "dependency_conflict",
        r"\bERESOLVE\b|ResolutionImpossible|conflicting dependencies|version solving failed"
        r"|failed to select a version for",
        "dependency versions conflict",
        "Dependencies ask for versions that conflict",
        "No set of versions meets what all the packages require of each other",
        "Adding a package without checking the versions that the project holds",
        "environment",
    ),
    Known(
        "stale_lockfile",
        r"missing go\.sum entry|updates to go\.mod needed|OUTDATED_LOCKFILE"
        r"|lock ?file .{0,80}needs to be updated|package-lock\.json .{0,40}are in sync",
        "the lock file is out of date",
        "The lock file does not match the dependencies",
        "Dependencies or imports were changed, and the lock file was not brought up to date",
        "Changing dependencies without updating the lock file",
        "environment",
        is_setup=True,
    ),
    Known(
        "out_of_gpu_memory",
        r"(?i)\b(?:cuda|gpu|mps|hip)\b.{0,30}out of memory",
        "GPU out of memory",
        "The job does not fit in GPU memory",
        "The model and its batch need more memory than the device has free",
        "Running again with the same batch size",
        "scripts",
    ),
    Known(
        "nothing_to_remove",
        r"(?:rm|rmdir): (?:cannot|failed to) remove .*No such file",
        "rm: no such file or directory",
        "Clean-up removes a file that is not there",
        "The agent listed a file for removal that it had never created, or had removed already",
        "Listing files for `rm` from memory",
        "files",
    ),
    Known(
        "no_such_folder",
        r"(?i)\bcd:(?:\d+:)? .*(?:no such file or directory|can't cd to)",
        "cd: no such file or directory",
        "The agent changes to a folder that is not there",
        "The path given to `cd` does not exist from where the shell is. A shell that keeps its "
        "folder between calls may be there already",
        "Using `cd` with a relative path without knowing the current folder",
        "files",
    ),
    Known(
        "no_parent_folder",
        r"cannot (?:touch|create (?:regular file|directory)) .*No such file",
        "cannot create <a path in a missing folder>",
        "A file is created in a folder that is not there",
        "The command makes only the last part of a path, and a folder above it does not exist",
        "Writing into a folder before making it",
        "files",
    ),
    Known(
        "uncreated_script",
        r"can't open file .*No such file",
        "can't open file <a script that was never written>",
        "The agent runs a script that is not there",
        "The call that was to write the script was not carried out, or the script was removed "
        "since, yet the agent went on as if it were there",
        "Running a script without having seen the call that writes it succeed",
        "scripts",
    ),
    Known(
        "no_such_path",
        r"No such file or directory|(?:File|Path|Directory|The path \S+) does not exist|\bENOENT\b"
        r"|File not found|can't open file|file or directory not found",
        "no such file or directory",
        "A path does not exist",
        "The agent guessed where a file or folder is, or what it is called",
        "Using a path without having seen it in a listing or a search",
        "files",
    ),
    Known(
        "not_permitted",
        r"(?i)permission denied(?! \(publickey)|\bEACCES\b|operation not permitted",
        "permission denied",
        "The system denies access to a file or program",
        "The agent's account may not read, write or execute that path",
        "Repeating the command under the same account and mode",
        "environment",
        is_setup=True,
    ),
    Known(
        "port_in_use",
        r"(?i)address already in use|\bEADDRINUSE\b|port \d+ is already",
        "address already in use",
        "A server's port is already taken",
        "Another process, often one that the agent started earlier, still listens on the port",
        "Starting a server without checking for one that is running",
        "environment",
    ),
    Known(
        "narrow_encoding",
        r"'(?:ascii|charmap|latin-1)' codec can't encode",
        "the default codec cannot handle the text",
        "Python prints non-ASCII text under a locale that is not UTF-8",
        "Python's default encoding in this environment is not UTF-8, so printing or writing other "
        "characters raises an error",
        "Relying on the default encoding",
        "environment",
    ),
    Known(
        "narrow_decoding",
        r"'(?:ascii|charmap)' codec can't decode",
        "the default codec cannot read the text",
        "Python reads a UTF-8 file under a locale that is not UTF-8",
        "A file opened with no encoding is read in the locale's, which here lacks its characters",
        "Opening a text file without naming its encoding",
        "environment",
    ),
    Known(
        "needs_terminal",
        r"/dev/tty\b.*(?:No such device|not configured)|No such device or address: \W/dev/tty"
        r"|EOF when reading a line|(?:input device|stdin) is not a (?:TTY|tty|terminal)"
        r"|terminal is required to read|terminal prompts disabled",
        "there is no terminal to ask on",
        "A program asks a question, and no terminal is there to answer",
        "The agent's commands run without a terminal, so a prompt for input ends the program",
        "Running an interactive command as a person would",
        "environment",
    ),
)
