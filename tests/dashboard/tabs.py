"""A browser's tab without the browser: it sends a page's forms as they were served, with a cookie."""

import time
from urllib.parse import urljoin

import lxml.html
from werkzeug.datastructures import MultiDict


class Tab:
    def __init__(self, client, path):
        self.client = client
        self._show(client.get(f"/dashboard/{path}", follow_redirects=True))

    def _show(self, response):
        self.status, self.html, self.url = response.status_code, response.text, response.request.full_path
        self.page = lxml.html.fromstring(self.html)
        return self

    def texts(self, xpath):
        return [" ".join(node.text_content().split()) for node in self.page.xpath(xpath)]

    @property
    def text(self):
        return self.texts("//body")[0]

    @property
    def alert(self):
        return " ".join(self.texts("//*[@role='alert']"))

    def value(self, name):
        (field,) = self.page.xpath("//*[@name=$name]", name=name)
        return _typed(field.value)

    def press(self, label, typed=None, /, **more):
        (button,) = self.page.xpath("//button[normalize-space()=$label or @aria-label=$label]", label=label)
        form = next(button.iterancestors("form"))
        data = MultiDict((name, _typed(text).replace("\n", "\r\n")) for name, text in form.form_values())
        if button.get("name"):
            data.add(button.get("name"), button.get("value", ""))
        for name, text in {**(typed or {}), **more}.items():
            data[name] = text
        origin = {"Origin": "http://localhost"}
        return self._show(
            self.client.post(form.action or self.url, data=data, headers=origin, follow_redirects=True)
        )

    def sign_out(self):
        """In another tab of the same browser."""
        Tab(self.client, "").press("Sign out")

    def follow(self, label):
        """Open a link in a new tab."""
        address = self.page.xpath("//a[normalize-space()=$label]/@href", label=label)[0]
        return Tab(self.client, urljoin(self.url, address).removeprefix("/dashboard/").partition("#")[0])

    def settled(self):
        """Reload until the run that it follows is over."""
        deadline = time.monotonic() + 60
        while "data-events" in self.html:
            assert time.monotonic() < deadline
            time.sleep(0.02)
            self._show(self.client.get(self.url))
        return self


def opener(app):
    """Gives new tabs of one browser, which is signed in."""
    client = app.test_client()
    client.get("/dashboard?token=the-token")
    return lambda path: Tab(client, path)


def _typed(text):
    return (text or "").removeprefix("\n")  # as a browser drops a textarea's first line end
