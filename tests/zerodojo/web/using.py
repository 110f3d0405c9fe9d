"""What a person does on a page."""

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def says(page, text):
    expect(page.locator(".status:visible")).to_contain_text(text)


def choose(page, label, option):
    page.locator(".q-select:visible", has=page.get_by_label(label, exact=True)).click()
    page.get_by_role("option", name=option).click()
    expect(page.get_by_role("listbox")).to_have_count(0)


def paste(page, opener, text):
    button(page, opener).click()
    page.get_by_label("Paste here").fill(text)
    button(page, "Open").click()


def upload(page, label, name, content):
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path().read_bytes()


def dialog_closes(page):
    expect(page.get_by_role("dialog")).to_have_count(0)


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 360", timeout=20_000)


def spot(page, move):
    return page.locator(f'[data-move="{move}"]').first


def load(page, text):
    paste(page, "Load", text)
    dialog_closes(page)


def save(page, kind):
    button(page, "Save").click()
    return download(page, page.get_by_role("menuitem", name=kind))


def moves_in(page):
    return page.locator(".move-list button")


def link_of(page):
    button(page, "Link").click()
    address = page.get_by_label("Address").input_value()
    button(page, "Copy").click()
    dialog_closes(page)
    return address


def has_stones(page, count):
    expect(page.locator(".stone:not(.preview)")).to_have_count(count)
