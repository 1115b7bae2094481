"""Faults in code, as interpreters and compilers report them."""

from akb_assets.failures.catalogue.entry import Known

CAUSES = (
    Known(
        "indentation",
        r"^(?:Sorry: )?(?:IndentationError|TabError)\b",
        "IndentationError",
        "An edit leaves Python code wrongly indented",
        "Lines were inserted or replaced at the wrong depth, so the file no longer parses",
        "Changing lines by number or pattern without looking at the result",
        "scripts",
    ),
    Known(
        "syntax",
        r"^SyntaxError\b",
        "SyntaxError in a file",
        "Code that the agent wrote does not parse",
        "The file holds a syntax error after the agent wrote or changed it",
        "Running new code without reading it back",
        "scripts",
    ),
    Known(
        "undefined_name",
        r"^(?:NameError: (?:global )?name '\w+'|ReferenceError: \w+) is not defined"
        r"|\.go:\d+:\d+: undefined: |cannot find symbol|Cannot find name '"
        r"|cannot find \w+ \S+ in this scope|use of undeclared (?:identifier|type)",
        "name is not defined",
        "Code uses a name that it never imported or defined",
        "The agent's code refers to a name with no import or definition in that file",
        "Using a name without adding its import",
        "scripts",
    ),
    Known(
        "import_name",
        r"cannot import name '?(\w+)'?",
        "cannot import name {value}",
        "`{value}` cannot be imported",
        "The module does not export `{value}`: the name was guessed, or belongs to another version",
        "Importing `{value}` without checking what the module exports",
        "scripts",
        family_name="An import names something that the module does not export",
    ),
    Known(
        "bad_import_path",
        r"(?:Cannot find module|Can't resolve|Failed to resolve import) \W\.\.?/",
        "a relative import does not resolve",
        "An import points to a file that is not there",
        "The relative path in the import leads to no file",
        "Writing an import path without checking where the file is",
        "scripts",
    ),
    Known(
        "keyword",
        r"got an unexpected keyword argument|got multiple values for (?:keyword )?argument"
        r"|takes (?:from )?\d+ (?:to \d+ )?positional arguments? but",
        "unexpected argument",
        "A function is called with an argument that it does not take",
        "The call assumes a signature that the function does not have",
        "Calling a function without reading its signature",
        "scripts",
    ),
    Known(
        "wrong_type",
        r"is not assignable to (?:parameter of )?type|mismatched types|incompatible types?\b"
        r"|cannot use .{1,120} as \S+ value in",
        "types do not match",
        "The agent's code passes a value of the wrong type",
        "The type checker finds a value of one type where another is declared",
        "Writing code without reading the types that it must fit",
        "scripts",
    ),
    Known(
        "no_member",
        r"Property \S+ does not exist on type|no (?:method named|field) \S+ (?:found for|on type)"
        r"|has no field or method",
        "the type has no such member",
        "The agent's code uses a field or method that the type lacks",
        "The type checker finds no member of that name on the type",
        "Guessing a member's name without reading the type",
        "scripts",
    ),
    Known(
        "unused",
        r"imported and not used|declared (?:and|but) not used|is declared but (?:its value is )?never",
        "declared and not used",
        "An edit leaves an import or variable unused",
        "The compiler rejects imports and variables that nothing uses",
        "Removing the last use of a name and leaving its declaration",
        "scripts",
    ),
    Known(
        "null_value",
        r"nil pointer dereference|Null(?:Pointer|Reference)Exception|for nil:NilClass"
        r"|Cannot read propert(?:y \S+|ies) of (?:undefined|null)"
        r"|'NoneType' object (?:has no attribute|is not \w+able|does not support)",
        "a null value is used",
        "Code uses a value that turns out to be null",
        "The code reaches into a value that is null when it runs",
        "Using a result without checking that there is one",
        "scripts",
    ),
)
