"""Command-line words that read the same when pasted into cmd.exe, PowerShell or a POSIX shell.

Double quotes are the only quotes that all of them share. The few characters that one of them would still act
on inside double quotes are written as their code point, such as {U+0024} for a dollar sign, and the command
line of surveyml reads those back. So a user's text never runs as a command.
"""

import re

BARE_WORD = r"\w(?:[\w./=+:-]*[\w+-])?|-[0-9]+"
"""What needs no quotes. A comma does, since PowerShell makes a list of what stands around it."""

_UNSAFE = re.compile(
    r"""
      ["`“”„\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]  # quotes, curly ones too, and control codes
    | \$ (?! [ )] | \Z )                                   # a variable or a command
    | ! (?! [ =] )                                         # the history of bash and zsh
    | % (?= [\w()]+ (:[^%]*)? % )                          # a variable of cmd.exe
    | \\ (?= [\\$!] | \Z )                                 # an escape
    | \{ (?= U\+ )                                         # our own notation
    | \A - (?! [0-9]*\.?[0-9]+ \Z )                        # a value that would be taken for an option
    """,
    re.VERBOSE,
)


def quoted(text: str) -> str:
    """Any text as one word of a command."""
    if re.fullmatch(BARE_WORD, text):
        return text
    return '"' + _UNSAFE.sub(lambda found: f"{{U+{ord(found[0]):04X}}}", text) + '"'


def unescaped(word: str) -> str:
    """The text that `quoted` was given, from the word that the shell hands over."""
    return re.sub(r"\{U\+([0-9A-F]{4})\}", lambda found: chr(int(found[1], 16)), word)
