"""One tab of the console, as a person sees and handles it."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.helpers.sample_game import TOKENS


class Screen:
    def __init__(self, page, url, name, parameters):
        self.page = page
        self.owner = parameters.get("owner")
        self.held, self.hint = page.locator(".ghost").get_by_role("img"), page.locator(".hint")
        self.toasts, self.tooltip = page.locator("#toasts"), page.get_by_role("tooltip")
        self.plan = page.get_by_role("status", name="What it will do")
        self.dialog = page.get_by_role("dialog")
        page.goto(f"{url}/#/{name}?{urlencode(parameters)}")

    def sign_in(self, role):
        self.page.get_by_label("Token").fill(TOKENS[role])
        self.press("Enter")
        expect(self.button("Sign out")).to_be_visible()

    def switch_editing_on(self):
        switch = self.page.get_by_role("switch", name="Editing")
        switch.click()
        self.dialog.get_by_label("Reason").fill("a test")
        self.press("Enter")
        expect(switch).to_be_checked()

    def choose(self, label, text):
        """Types in a box that has suggestions, and takes the first."""
        box = self.page.get_by_role("combobox", name=label, exact=True).last  # A dialog's, if one is open.
        box.fill(text)
        box.press("Enter")

    def confirm(self, name, reason="ticket 4417"):
        self.dialog.get_by_label("Reason").fill(reason)
        self.dialog.get_by_role("button", name=name, exact=True).click()
        expect(self.dialog).to_have_count(0)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def text(self, words):
        return self.page.get_by_role("main").get_by_text(words)

    def row(self, words):
        return self.page.get_by_role("row").filter(has_text=words)

    def surface(self, container, owner=None):
        return self.page.get_by_role("application", name=f"{container} of {owner or self.owner}")

    def item(self, name, container="Bag", owner=None):
        return self.surface(container, owner).get_by_role("img", name=name, exact=True)

    def slot(self, container, name):
        return self.surface(container).locator(f'[data-slot="{name}"]')

    def point_at(self, x, y, size=(1, 1)):
        """Moves the mouse to the middle of so many cells of the bag, of which (x, y) is the top left."""
        expect(self.surface("Bag")).to_be_visible()
        box = self.surface("Bag").bounding_box()
        side = box["width"] / 14
        self.page.mouse.move(box["x"] + side * (x + size[0] / 2), box["y"] + side * (y + size[1] / 2))

    def click_at(self, x, y, size=(1, 1)):
        self.point_at(x, y, size)
        self.page.mouse.down()
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_at(self, name, x, y):
        expect(self.item(name)).to_have_css("--x", str(x))
        expect(self.item(name)).to_have_css("--y", str(y))

    def expect_held(self, name):
        expect(self.held).to_have_accessible_name(name)
