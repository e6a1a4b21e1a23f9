"""Someone at a browser."""

import tempfile
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

IS_NEW_AND_LOADED = "return !window.isOld && document.readyState === 'complete'"


class Reader:
    def __init__(self, browser, url):
        self.browser, self.url = browser, url

    def open(self, address):
        self.browser.get(self.url + address)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [tag.get_property("textContent") for tag in self.browser.find_elements(By.CSS_SELECTOR, selector)]

    def wait(self, condition):
        WebDriverWait(self.browser, 120, 0.05).until(lambda _: condition())

    def leave_by(self, action):
        self.browser.execute_script("window.isOld = true")
        action()
        self.wait(lambda: self.browser.execute_script(IS_NEW_AND_LOADED))

    def click(self, selector):
        element = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        self.leave_by(ActionChains(self.browser, duration=0).click(element).perform)

    def follow(self, text):
        self.leave_by(self.browser.find_element(By.LINK_TEXT, text).click)

    def values(self, selector):
        return [tag.get_property("value") for tag in self.browser.find_elements(By.CSS_SELECTOR, selector)]

    def tick(self, *groups):
        self.browser.execute_script("document.querySelector('.grouping details').open = true")
        for group in groups:
            self.find(f"[name=group][value='{group}']").click()

    def download(self, title):
        folder = Path(tempfile.mkdtemp(dir="."))
        allowed = {"behavior": "allow", "downloadPath": str(folder.absolute())}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", allowed)
        self.find(f"[aria-label='Download {title}']").click()
        self.wait(lambda: [*folder.glob("*.csv"), *folder.glob("*.xlsx")])
        return next(folder.iterdir())

    def type(self, *keys):
        self.leave_by(ActionChains(self.browser).send_keys(*keys).perform)


@pytest.fixture
def reader(browser, visitor):
    """Every page must load whole, with nothing blocked and no fault in its script."""
    browser.set_window_size(1280, 800)
    browser.get(visitor.opening.replace("/?", "/search?"))
    yield Reader(browser, visitor.url)
    browser.get("about:blank")
    assert browser.get_log("browser") == []
