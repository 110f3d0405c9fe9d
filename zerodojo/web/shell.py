"""What every page has around it, and the look of the controls."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nicegui import events, html, ui

import zerodojo
from zerodojo.web.catalog import GAMES, address_of, title_of

Action = events.Handler[events.ClickEventArguments]
STATIC = Path(__file__).parent / "static"
_MOST_OWN_LINKS = 3
_THEME_COOKIE = "zerodojo-dark"
_SWITCH_THEME = f"""() => {{
    const dark = !Quasar.Dark.isActive;
    document.cookie = `{_THEME_COOKIE}=${{dark}}; path=/; max-age=31536000; samesite=lax`;
    emit(dark);
}}"""

ui.button.default_props("no-caps unelevated")
for _field in (ui.select, ui.input, ui.number, ui.textarea):
    _field.default_props("outlined dense")
for _popup in (ui.select, ui.dialog, ui.menu):
    _popup.default_props("transition-duration=80")


@contextmanager
def frame(title: str, section: str, own_games: Iterable[str] = ()) -> Iterator[None]:
    """`section` is the address of the link in the header that stands for this page."""
    ui.page_title(f"{title} · zerodojo" if title else "zerodojo")
    ui.add_head_html(f'<link rel="stylesheet" href="/static/style.css?{zerodojo.__version__}">')
    chosen = ui.context.client.request.cookies.get(_THEME_COOKIE, "")
    dark = ui.dark_mode({"true": True, "false": False}.get(chosen))

    def switch(event: events.GenericEventArguments) -> None:
        dark.value = bool(event.args)

    with html.header().classes("top"):
        with ui.link(target="/").classes("brand"):
            html.img().props("src=/static/logo.svg alt=''")
            html.span("zerodojo")
        with html.nav().props("aria-label=Pages"):
            for target, text in _links(section, own_games).items():
                link = ui.link(text, target)
                if target == section:
                    link.props("aria-current=page")
        icon_button("contrast", "Light or dark").on("click", switch, js_handler=_SWITCH_THEME)
    with html.div().classes("page") as content:
        yield
    ui.skip_link(target=content)


def _links(section: str, own_games: Iterable[str]) -> dict[str, str]:
    own = {address_of(game): title_of(game) for game in own_games}
    if len(own) > _MOST_OWN_LINKS:
        own = {"/": "Your games"} | ({section: own[section]} if section in own else {})
    return own | {address_of(game): title_of(game) for game in GAMES} | {"/runs": "Runs"}


def panel(title: str = "") -> ui.element:
    with html.div().classes("panel") as section:
        if title:
            text("h2", title)
    return section


def row() -> ui.element:
    return html.div().classes("controls")


def text(tag: str, content: str = "") -> ui.label:
    """A heading or the like that, unlike `ui.html`, shows any content as plain text."""
    label = ui.label(content)
    label.tag = tag
    return label


def status_line() -> ui.label:
    """Screen readers read it out whenever it changes."""
    return ui.label().classes("status").props("role=status")


def button(label: str, icon: str, action: Action | None, main: bool = False) -> ui.button:
    made = ui.button(label, icon=icon, on_click=action, color=None)
    return made.classes("main" if main else "plain")


def icon_button(icon: str, label: str, action: Action | None = None) -> ui.button:
    made = ui.button(icon=icon, on_click=action, color=None).props("flat round")
    made.props["aria-label"] = made.props["title"] = label
    return made


@contextmanager
def busy(control: ui.button) -> Iterator[None]:
    """A spinner on the button, which takes no clicks meanwhile but keeps the keyboard's focus."""
    control.props("loading")
    try:
        yield
    finally:
        control.props(remove="loading")


def scroll_to_top() -> None:
    """On a phone the controls are below the board, which they would change out of sight."""
    ui.run_javascript("scrollTo({ top: 0 })")


def chart(options: dict[str, Any]) -> ui.echart:
    return ui.echart(options, renderer="svg").classes("chart")
