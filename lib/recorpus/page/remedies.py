"""What to do about each error and warning that a file can have."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Remedy:
    pattern: str
    title: str
    advice: str
    """Commands and settings stand between backticks."""


# The first that matches counts, so a sidecar's or an attachment's trouble comes before its cause.
REMEDIES = (
    Remedy(
        "^its metadata file|^metadata (is not|has)",
        "The metadata file is unusable",
        "Make the `.metadata.json` file beside it one readable JSON object with no key twice, or "
        "delete it. It may restrict access, so the document stays out until then.",
    ),
    Remedy(
        " was left out: ",
        "An attachment was left out",
        "The rest of the mail is in the corpus. To add the attachment, save a readable copy of it "
        "in the source.",
    ),
    Remedy(
        r"formats\.ocr",
        "The text is in pictures",
        "Install `recorpus[ocr]` and run with `--set formats.ocr=true`.",
    ),
    Remedy(
        "^encrypted",
        "Locked with a password",
        "Save a copy with no password in its place, or list it in `.recorpusignore`.",
    ),
    Remedy(
        "^mislabelled",
        "Not what its name says",
        "Give it the suffix of what it really is, or save it again in the format of its name.",
    ),
    Remedy(
        r"formats\.max_file_mb",
        "Over the size limit",
        "Raise the limit with `--set formats.max_file_mb=N`, or split the file.",
    ),
    Remedy(
        r"formats\.cpu_seconds",
        "Too slow to parse",
        "Allow more time with `--set formats.cpu_seconds=N`, or split the file.",
    ),
    Remedy(
        r"formats\.memory_mb",
        "The parser ran out of memory or crashed",
        "Allow more with `--set formats.memory_mb=N`. If the file is small, it is probably "
        "damaged: open it and save it again.",
    ),
    Remedy(
        "too large|nested too deeply",
        "Too large or too deep inside",
        "No setting lifts this limit. Split or simplify the file, or list it in `.recorpusignore`.",
    ),
    Remedy(
        "cut short|^corrupt",
        "Damaged or incomplete",
        "Copy or download it again, or open it in the program that made it and save it. The next "
        "run notices the new bytes.",
    ),
    Remedy(
        r"\.recorpusignore is not valid",
        "An ignore file is not valid",
        "Mend the `.recorpusignore` file in that folder, and run again.",
    ),
    Remedy(
        "Permission denied|Operation not permitted|Access ?Denied|Forbidden",
        "No permission",
        "Let the account that runs recorpus read it, and run again.",
    ),
    Remedy(
        "changed while it was being read",
        "It was being written",
        "Run again when the program that writes it has finished.",
    ),
    Remedy(
        "not a regular file|symbolic link",
        "Not an ordinary file",
        "Links and special files are never followed. Put a copy of the file in its place.",
    ),
    Remedy(
        "^its (worker died|parser was stopped)",
        "The worker was stopped",
        "Run again. If it happens each time, the machine is probably short of memory: try "
        "`--set workers.cpus=1`.",
    ),
    Remedy(
        "^the plug-in",
        "A format plug-in failed",
        "Check that the file opens in its own program. If it does, tell the plug-in's author.",
    ),
    Remedy(
        "^cannot (read|list)",
        "The source did not answer",
        "Check the disk, mount or bucket with `recorpus doctor`, and run again.",
    ),
    Remedy(
        "not valid in the file's encoding",
        "Some characters were lost",
        "Open the file, check the marked characters, and save it as UTF-8.",
    ),
    Remedy(
        "front matter is not valid",
        "The front matter is not valid",
        "Mend the YAML or TOML at the top of the file. Until then it counts as text, not metadata.",
    ),
    Remedy(
        "formulas have no stored result",
        "Formulas with no result",
        "Open the file in a spreadsheet and save it, so that it holds the computed values.",
    ),
)
OTHER = Remedy("", "Other", "`recorpus explain PATH` shows all that is known of a file.")


def remedy(message: str) -> Remedy:
    return next((each for each in REMEDIES if re.search(each.pattern, message)), OTHER)
