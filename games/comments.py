"""What counts as a comment in a file of positions."""

import re

# A spreadsheet writes such as `#N/A` where a value should be, which is a fault and no remark.
HASH = r"#(?!N/A|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)"
# A spreadsheet may quote or indent a comment. `#,moves` is a header, and `#5##3##1#` a grid's row.
_WHOLE_LINE = re.compile(rf"""[\s,;"]*+(?:(?!#[,;][^\W\d]|(?=#*\d)[#\d]{{9}}){HASH}|//|```)""")
_START = re.compile(HASH)


def is_comment(line: str) -> bool:
    return _WHOLE_LINE.match(line) is not None


def without_comment(text: str) -> str:
    return _START.split(text, maxsplit=1)[0]
