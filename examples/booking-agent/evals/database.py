"""A new database for each attempt, and a check of what the agent left in it."""

import sqlite3
from collections.abc import Callable
from typing import Any

from agent import SCHEMA


def seed(hook: dict[str, Any]) -> Callable[[], None]:
    db = hook["state"]["db"] = sqlite3.connect(":memory:")
    db.execute(SCHEMA)
    db.execute("insert into bookings values ('Oak', 10, 'ines')")
    return db.close


def bookings_are(seen: dict[str, Any]) -> None:
    rows = seen["state"]["db"].execute("select room, hour, guest from bookings order by hour")
    found = [f"{room} {hour} {guest}" for room, hour, guest in rows]
    assert found == seen["with"], f"the bookings are {found}"
