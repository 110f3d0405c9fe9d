"""Redis URLs, which may hold a password that no message or file may show."""

import re

from zerodojo.base.errors import InputError

_SCHEMES = ("redis://", "rediss://", "unix://")
_PASSWORD_OPTION = re.compile(r"(?<=[?&]password=).*", re.DOTALL)
_ENCODE = "percent-encode its password, as in %2F for /"


def check_url(key: str, url: str) -> None:
    """Refuse a URL in which a part of the password would be taken for a host, a port or a path."""
    if not url.startswith(_SCHEMES):
        raise InputError(f"{key} must start with redis://, rediss:// or unix://")
    login = re.sub(r"[?&](username|password)=.*", "", url).partition("//")[2].rpartition("@")[0]
    if not url.startswith("unix:///") and re.search(r"[/?#\[\]]", login):
        raise InputError(f"{key} has one of / ? # [ ] before its @; {_ENCODE}")


def malformed(key: str) -> InputError:
    """In place of the parser's own message, which quotes the part that it could not read."""
    return InputError(f"{key} has a bad port or option; check it, and {_ENCODE}")


def without_password(url: str) -> str:
    option = _PASSWORD_OPTION.search(url)
    if option and "@" in option[0]:
        return f"{url.partition('//')[0]}//***"
    return re.sub(r"//.*@", "//***@", _PASSWORD_OPTION.sub("***", url), flags=re.DOTALL)
