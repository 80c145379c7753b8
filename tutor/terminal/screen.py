"""Writes replies out: as text, with live progress where there is a terminal, or as JSON."""

import json
import math
import os
import re
import sys
import time
from typing import Any, TextIO

from tutor.core.replies import Block, Facts, Output, Problem, Progress, Prose, Reply
from tutor.terminal.rendering import Page, after, render
from tutor.terminal.text import in_ascii, printable

FRAME_SECONDS = 1 / 30


def finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {name: finite(each) for name, each in value.items()}
    if isinstance(value, list):
        return [finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Screen:
    def __init__(self, stream: TextIO, indent: str = "") -> None:
        self.stream, self.indent = stream, indent
        self.terminal = stream.isatty()
        self.live = self.terminal and os.environ.get("TERM") not in ("dumb", "unknown")
        self.colour = self.live and not os.environ.get("NO_COLOR")
        self.unicode = "utf" in (stream.encoding or "").lower()
        self._frame: list[str] = []
        self._drawn = (0.0, -1.0)  # When, and at what share.

    @property
    def size(self) -> os.terminal_size:
        """Asked afresh each time, and of the terminal itself: COLUMNS goes stale on a resize."""
        size = os.get_terminal_size(self.stream.fileno())
        return size if size.columns else os.terminal_size((80, 24))

    @property
    def page(self) -> Page:
        if not self.terminal:
            return Page()
        # The last column stays empty: some terminals wrap as soon as it is filled.
        return Page(max(20, self.size.columns - len(self.indent) - 1), self.colour, True)

    def fitted(self, text: str) -> str:
        return text if self.unicode else in_ascii(text)

    def write(self, lines: list[str]) -> None:
        self.stream.write(self.fitted("".join([f"{self.indent}{line}\n" for line in lines])))

    def erase_frame(self) -> None:
        if self._frame:
            # After a resize, a line of the frame may have become several.
            columns = self.size.columns
            widths = [len(self.indent + re.sub("\x1b.*?m", "", line)) for line in self._frame]
            self._frame = []
            self.stream.write(f"\r\x1b[{sum(max(1, -(-w // columns)) for w in widths)}A\x1b[J")

    def draw_frame(self, block: Progress) -> None:
        when, share = self._drawn
        if time.monotonic() - when < FRAME_SECONDS and abs(block.share - share) < 0.2:
            return
        lines = render(block, self.page)[: max(1, self.size.lines - 2)]
        self.erase_frame()
        self.write(lines)
        self._frame, self._drawn = lines, (time.monotonic(), block.share)

    def interrupt(self, text: str) -> None:
        """Says something at once, in the middle of a reply."""
        self.erase_frame()
        self.write(render(Prose(text, "bad"), self.page))
        self.stream.flush()

    def show(self, reply: Reply) -> bool:
        """Whether the line succeeded."""
        succeeded, previous = True, None
        try:
            for block in reply:
                if isinstance(block, Progress):
                    if self.live:
                        self.draw_frame(block)
                    self.stream.flush()
                elif not isinstance(block, Facts):
                    succeeded &= not isinstance(block, Problem)
                    self.erase_frame()
                    self.write(after(previous, block, self.page))
                    if isinstance(block, Output):  # More may be long in coming.
                        self.stream.flush()
                    previous = block
        finally:
            self.erase_frame()
            self.stream.flush()
        return succeeded


class JsonScreen(Screen):
    def interrupt(self, text: str) -> None:
        print(printable(text), file=sys.stderr)

    def show(self, reply: Reply) -> bool:
        fields: dict[str, Any] = {}
        succeeded, lines = True, []
        previous: Block | None = None
        for block in reply:
            if isinstance(block, Facts):
                fields.update(block.fields)
            elif not isinstance(block, Progress):
                succeeded &= not isinstance(block, Problem)
                lines += after(previous, block, Page())
                previous = block
        print(
            json.dumps({"ok": succeeded, "text": "\n".join(lines), **finite(fields)}),
            file=self.stream,
            flush=True,
        )
        return succeeded
