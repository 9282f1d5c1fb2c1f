"""What the user sees as the run goes on. A copy goes into a bug report."""

import os
from typing import List

STDOUT = 1


class Report:
    def __init__(self) -> None:
        self.parts: List[str] = []

    def say(self, text: str, end: str = "\n") -> None:
        self.parts.append(text + end)
        # Unbuffered, since it shows progress; and as bytes, since a path may not suit the locale.
        data = os.fsencode(text + end)
        while data:
            data = data[os.write(STDOUT, data) :]

    def text(self) -> str:
        return "".join(self.parts)
