"""Headless Chromium, driven over WebDriver. It can reach nothing but 127.0.0.1."""

import base64
import http.client
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import closing

from harness import PATIENCE, free_port, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1360,1000",
         "--hide-scrollbars"]


class Browser:
    def __enter__(self):
        self.port = free_port()
        self.profile = tempfile.mkdtemp(prefix="kindred-browser-")
        self.driver = subprocess.Popen(["chromedriver", f"--port={self.port}"], stdout=subprocess.DEVNULL)
        self.session = ""
        flags = [*FLAGS, f"--user-data-dir={self.profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        wanted = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                  "goog:loggingPrefs": {"browser": "WARNING"}, "acceptInsecureCerts": True}
        try:
            wait_until(lambda: self.call("GET", "/status")["ready"], "chromedriver has started")
            started = self.call("POST", "/session", capabilities={"alwaysMatch": wanted})
        except BaseException:
            self.__exit__()
            raise
        self.session = "/session/" + started["sessionId"]
        return self

    def __exit__(self, *_):
        try:
            if self.session:
                self.call("DELETE", "")
        finally:
            self.driver.terminate()
            self.driver.wait()
            shutil.rmtree(self.profile, ignore_errors=True)

    def call(self, method, path, **body):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=3 * PATIENCE)) as connection:
            connection.request(method, self.session + path, json.dumps(body) if method == "POST" else None)
            reply = connection.getresponse()
            value = json.loads(reply.read())["value"]
        assert reply.status == 200, value
        return value

    def open(self, url):
        self.call("POST", "/url", url=url)

    def run(self, script, *arguments):
        return self.call("POST", "/execute/sync", script=script, args=arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def wait_for(self, selector, words=""):
        """Gives the texts of all that match, once one of them holds the words."""
        return wait_until(lambda: any(words in text for text in self.texts(selector)) and self.texts(selector),
                          f"{selector} shows {words!r}", pause=0.2)

    def element(self, selector):
        return "/element/" + next(iter(self.call("POST", "/element", using="css selector", value=selector).values()))

    def click(self, selector):
        self.call("POST", self.element(selector) + "/click")

    def type(self, selector, text):
        self.call("POST", self.element(selector) + "/clear")
        self.call("POST", self.element(selector) + "/value", text=text)

    def complaints(self):
        """What the console has shown since the last call: errors of scripts, and whatever a policy blocked."""
        return [entry["message"] for entry in self.call("POST", "/se/log", type="browser")]

    def devtools(self, command, **parameters):
        return self.call("POST", "/goog/cdp/execute", cmd=command, params=parameters)

    def screenshot(self):
        """The whole page, as PNG."""
        size = self.devtools("Page.getLayoutMetrics")["cssContentSize"]
        shot = self.devtools("Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1})
        return base64.b64decode(shot["data"])
