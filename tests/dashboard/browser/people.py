"""What a person does in a browser."""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
