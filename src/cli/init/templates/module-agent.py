import re
from typing import Any


def respond(call: dict[str, Any]) -> str:
    """Replace this with a call to your agent. The function may be async."""
    numbers = re.search(r"(\d+) plus (\d+)", call["prompt"])
    return f"That is {int(numbers[1]) + int(numbers[2])}." if numbers else "I can only add numbers."
