"""Headless Chromium, kept from the network."""

import json
import os
from contextlib import contextmanager

from selenium import webdriver

from programs import require

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


@contextmanager
def chromium(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = require("chromium")
    for flag in (*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(require("chromedriver"))) as driver:
        driver.get("about:blank")
        yield driver


def visit(driver, file, width=1200, scheme="light", media="screen"):
    """Opens a page, and returns its console messages and the addresses that it asked for."""
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})
    driver.get_log("performance")
    driver.get(file.as_uri())
    events = (json.loads(entry["message"])["message"] for entry in driver.get_log("performance"))
    asked = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    return driver.get_log("browser"), [each["request"]["url"] for each in asked]
