import json
import re
import sys


def respond(messages: list[dict[str, str]]) -> str:
    """Replace this with a call to your agent."""
    numbers = re.search(r"(\d+) plus (\d+)", messages[-1]["content"])
    return f"That is {int(numbers[1]) + int(numbers[2])}." if numbers else "I can only add numbers."


with open(sys.argv[1], encoding="utf-8") as file:
    session = json.load(file)
result = {"exit_code": 0, "final_message": respond(session["messages"])}
with open(sys.argv[2], "w", encoding="utf-8") as file:
    json.dump(result, file)
