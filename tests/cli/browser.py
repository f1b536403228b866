"""Headless Chromium, driven over the DevTools protocol on a pair of pipes: no port is opened."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from support import TIMEOUT_S, Json, scratch

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe""".split()
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. `complaints` and `requests` are those since the last open()."""

    def __init__(self) -> None:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise unittest.SkipTest("chromium is not there")
        commands, self._commands = os.pipe()
        self._answers, answers = os.pipe()

        def place_pipes() -> None:
            high = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (commands, answers)]
            os.dup2(high[0], 3)
            os.dup2(high[1], 4)

        self._process = subprocess.Popen(
            [program, *FLAGS, f"--user-data-dir={tempfile.mkdtemp(dir=scratch())}"]
            + ["--no-sandbox"] * (os.geteuid() == 0),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            close_fds=False,
            preexec_fn=place_pipes,
        )
        os.close(commands)
        os.close(answers)
        self._unread, self._last_id, self._tab = b"", 0, {}
        self._events: list[Json] = []
        target = self.send("Target.createTarget", url="about:blank")
        self._tab = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        os.close(self._commands)  # Chromium leaves when its pipe closes.
        self._process.wait(TIMEOUT_S)
        os.close(self._answers)

    def _receive(self) -> Json:
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], TIMEOUT_S)[0], "chromium hangs"
            more = os.read(self._answers, 1 << 20)
            assert more, "chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def send(self, method: str, **params: object) -> Json:
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params} | self._tab
        os.write(self._commands, json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def _seen(self, *methods: str) -> list[Json]:
        return [event["params"] for event in self._events if event["method"] in methods]

    def open(self, path: Path, scheme: str = "light", width: int = 1280, height: int = 900) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self._events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()

    @property
    def complaints(self) -> list[Json]:
        self.value("0")
        return self._seen("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")

    @property
    def requests(self) -> list[str]:
        """Without the data: URLs of Chromium's own controls."""
        urls = (each["request"]["url"] for each in self._seen("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    def value(self, expression: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector: str, expression: str = "e.textContent") -> list[Any]:
        """The expression for each element `e` that is displayed."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".filter(e => e.checkVisibility()).map(e => {expression})"
        )

    def click(self, selector: str, text: str = "") -> None:
        """Clicks, as a mouse does, on the first displayed element that holds the text."""
        x, y = self.value(
            f"(e => (e.scrollIntoView({{block: 'center'}}), r = e.getBoundingClientRect(),"
            f" [r.x + Math.min(r.width / 2, 8), r.y + r.height / 2]))"
            f"([...document.querySelectorAll({json.dumps(selector)})]"
            f".find(e => e.checkVisibility() && e.textContent.includes({json.dumps(text)})))"
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def focus(self, selector: str) -> None:
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def type(self, selector: str, text: str) -> None:
        """Replaces the text of a field."""
        self.focus(selector)
        self.value("document.activeElement.select()")
        self.send("Input.insertText", text=text)

    def press(self, *keys: str) -> None:
        for key in keys:
            about = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            self.send("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **about)
            self.send("Input.dispatchKeyEvent", type="keyUp", **about)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
