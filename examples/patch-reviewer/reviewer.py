"""Reviews a unified diff. It follows the rules in the workspace's SKILL.md, as a model would follow its skill."""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Rule(NamedTuple):
    severity: str
    pattern: str
    advice: str


# All that the reviewer knows without a skill.
OWN_RULES = [Rule("blocker", r"^<{7} ", "Conflict marker: finish the merge.")]


def skill_rules() -> list[Rule]:
    skill = Path("SKILL.md")
    text = skill.read_text(encoding="utf-8") if skill.exists() else ""
    return [Rule(*parts) for parts in re.findall(r"^- (blocker|warning): `(.+?)` (.+)$", text, re.MULTILINE)]


def added_lines(patch: str) -> Iterator[tuple[str, int, str]]:
    """Each added line with its file and its number in the new version."""
    file, number = "", 0
    for line in patch.splitlines():
        if line.startswith("+++ "):
            file = line[4:].removeprefix("b/")
        elif hunk := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(hunk[1])
        elif not line.startswith(("-", "\\")):
            if line.startswith("+"):
                yield file, number, line[1:]
            number += 1


def review(request: str) -> dict:
    named = re.search(r"[\w./-]+\.patch", request)
    if not named or not Path(named[0]).is_file():
        return {"exit_code": 0, "final_message": "Which patch should I review? Name a .patch file."}

    patch = Path(named[0]).read_text(encoding="utf-8")
    rules = OWN_RULES + skill_rules()
    findings = [
        {"file": file, "line": number, "severity": rule.severity, "advice": rule.advice}
        for file, number, text in added_lines(patch)
        for rule in rules
        if re.search(rule.pattern, text)
    ]
    Path("review.json").write_text(json.dumps(findings, indent=2), encoding="utf-8")

    blocked = any(finding["severity"] == "blocker" for finding in findings)
    lines = ["{file}:{line} {severity}: {advice}".format(**finding) for finding in findings]
    reply = "\n".join(["Changes requested." if blocked else "Approved.", *lines])
    return {
        "exit_code": 0,
        "final_message": reply,
        "transcript": [
            {"role": "user", "content": request},
            {"role": "tool_call", "tool_call": {"id": "1", "name": "read_file", "arguments": {"path": named[0]}}},
            {"role": "tool_result", "tool_result": {"call_id": "1", "status": "success", "content": patch}},
            {"role": "assistant", "content": reply},
        ],
        "artifacts": {"files": [{"name": "review.json", "path": "review.json"}]},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()
    session = json.loads(args.input.read_text(encoding="utf-8"))
    args.output.write_text(json.dumps(review(session["messages"][-1]["content"])), encoding="utf-8")
