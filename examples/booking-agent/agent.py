"""A front desk that books meeting rooms. Rules stand in for a model, so it needs no key."""

import re
import sqlite3
from typing import Any

SCHEMA = "create table bookings (room text, hour integer, guest text)"


def book(db: sqlite3.Connection, room: str, hour: int, guest: str) -> str:
    if db.execute("select 1 from bookings where room = ? and hour = ?", (room, hour)).fetchone():
        return f"{room} is taken at {hour}:00."
    db.execute("insert into bookings values (?, ?, ?)", (room, hour, guest))
    return f"{room} is yours at {hour}:00."


def cancel(db: sqlite3.Connection, room: str, hour: int, guest: str) -> str:
    gone = db.execute("delete from bookings where room = ? and hour = ? and guest = ?", (room, hour, guest))
    return "It is cancelled." if gone.rowcount else "You have no such booking."


def respond(call: dict[str, Any]) -> str:
    request = re.search(r"(book|cancel) (\w+) at (\d+)", call["prompt"], re.IGNORECASE)
    if not request:
        return "Which room, and at what hour?"
    act = book if request[1].lower() == "book" else cancel
    return act(call["state"]["db"], request[2], int(request[3]), call["vars"]["guest"])
