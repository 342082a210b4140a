"""Calls a suite's Python functions for evalcase: agents, checks and hooks.

Each line that it reads is a JSON list of requests, and each that it writes is an answer or some printed text.
vitest/worker/python.ts is the other end.

Imports run on the main thread, coroutines on one event loop, and an attempt's plain functions on a thread of
their own. It needs Python 3.9 and no package.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import io
import json
import os
import queue
import sys
import threading
import warnings
from collections.abc import Awaitable
from concurrent.futures import Future
from typing import Any, Callable, TextIO

from evalcase_functions import Argument, Keys, describe, has_assertion, import_file, plain_part, to_json
from evalcase_traces import TurnTrace

Json = dict[str, Any]

# How long an interrupted function may keep its attempt's thread from the clean-up.
GRACE_SECONDS = 1
# The standard library and this runner are no part of an agent.
OWN_FOLDERS = tuple(os.path.dirname(file) + os.sep for file in (os.__file__, __file__))

# The protocol gets streams of its own, so that nothing the user's code reads or writes can disturb it.
requests = os.fdopen(os.dup(0), "rb")
answers = os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)

sending = threading.RLock()
# What is answered while a list of requests is handed out goes together, since each write wakes three processes.
is_dispatching = threading.Event()
loop = asyncio.new_event_loop()
current: contextvars.ContextVar[Call | None] = contextvars.ContextVar("evalcase", default=None)
imports: queue.SimpleQueue[Call] = queue.SimpleQueue()
attempts: dict[int, Attempt] = {}
calls: dict[int, Call] = {}
functions: dict[str, dict[str, Any]] = {}
told_files: set[tuple[str, str, bool]] = set()


def send(line: str) -> None:
    with sending:
        answers.write(line.encode() + b"\n")
        if not is_dispatching.is_set():
            answers.flush()


class Printed(io.TextIOWrapper):
    """Gives what is printed to the attempt that printed it. It sends whole lines, so that a secret can be masked."""

    def __init__(self, stream: TextIO, label: str) -> None:
        super().__init__(stream.buffer, encoding="utf-8", errors="replace")
        self.label = label
        self.unfinished: dict[int | None, str] = {}

    def write(self, text: str) -> int:
        call = current.get()
        owner = call.request["attempt"] if call else None
        with sending:
            lines, newline, rest = (self.unfinished.pop(owner, "") + text).rpartition("\n")
            if rest:
                self.unfinished[owner] = rest
            if newline:
                send(json.dumps({"attempt": owner, "stream": self.label, "text": lines + newline}))
        return len(text)


printed = [Printed(sys.stdout, "stdout"), Printed(sys.stderr, "stderr")]


class Interrupted(BaseException):
    """Raised in a plain function at its time limit."""


class Attempt:
    """What the calls of one attempt share. They share a thread too, since a SQLite connection insists on that."""

    def __init__(self) -> None:
        self.state: Json = {}
        self.clean_up: Callable[[], Any] | None = None
        self.waiting: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self.has_thread = False

    def start(self, call: Call) -> None:
        self.waiting.put(call)
        if not self.has_thread:
            self.has_thread = True
            threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while call := self.waiting.get():
            with contextlib.suppress(Interrupted):
                contextvars.Context().run(call.run)
        # There is a second thread if a function hung.
        self.waiting.put(None)


class Call:
    def __init__(self, request: Json) -> None:
        self.request = request
        self.attempt = attempts.setdefault(request["attempt"], Attempt())
        self.signal = threading.Event()
        self.read: set[Keys] = set()
        self.thread: int | None = None
        self.task: Future[None] | None = None
        self.forgotten: BaseException | None = None
        self.trace: TurnTrace | None = None

    def function(self) -> Any:
        if self.request["role"] == "clean_up":
            return self.attempt.clean_up
        return functions[self.request["path"]][self.request["export"]]

    def begin(self) -> Any:
        current.set(self)
        request, state = self.request, self.attempt.state
        if request["role"] == "clean_up":
            return self.function()()
        state.update(request["changed"])
        for name in request["removed"]:
            state.pop(name, None)
        if request["traces"]:
            self.trace = TurnTrace()
        fields = {**request["fields"], "state": state, "signal": self.signal}
        return self.function()(Argument(fields, self.read, request["role"] == "check"))

    def run(self) -> None:
        self.thread = threading.get_ident()
        try:
            try:
                value = self.begin()
            finally:
                with sending:
                    self.thread = None
        except BaseException as error:
            return self.fail(error)
        if inspect.isawaitable(value):
            return self.run_on_loop(lambda: value)
        return self.succeed(value)

    def run_on_loop(self, begin: Callable[[], Awaitable[Any]]) -> None:
        async def run() -> None:
            try:
                value = await begin()
            except BaseException as error:
                return self.fail(error)
            return self.succeed(value)

        self.task = asyncio.run_coroutine_threadsafe(run(), loop)

    def succeed(self, value: Any) -> None:
        role = self.request["role"]
        try:
            if role == "check" and self.forgotten:
                raise self.forgotten
            if role == "check" and value is None:
                return self.answer({"hasAssertion": has_assertion(self.function())})
            if role == "hook" and (inspect.isgenerator(value) or inspect.isasyncgen(value)):
                raise TypeError("a hook cannot yield: return the function that cleans up")
            if role == "hook" and callable(value):
                self.attempt.clean_up = value
            is_read = role in ("agent", "check")
            return self.answer({"json": to_json(value)} if is_read else {"hasCleanUp": callable(value)})
        except Exception as error:
            return self.fail(error)

    def fail(self, error: BaseException) -> None:
        self.answer({"thrown": describe(error)})

    def answer(self, outcome: Json) -> None:
        for stream in printed:
            if self.request["attempt"] in stream.unfinished:
                stream.write("\n")
        told = {"id": self.request["id"], "read": list(self.read), "state": plain_part(self.attempt.state)}
        if self.trace:
            told["spans"] = self.trace.finish()
        calls.pop(self.request["id"], None)
        send(json.dumps({**told, **outcome}))

    def abort(self, confirm: Callable[[], None]) -> None:
        """An event loop that is blocked cannot confirm, and the process is then replaced."""
        self.signal.set()
        if self.task:
            self.task.cancel()
            loop.call_soon_threadsafe(confirm)
            return
        with sending:
            if self.thread:
                interrupt(self.thread)
        spare = threading.Timer(GRACE_SECONDS, lambda: self.attempt.serve() if self.thread else None)
        spare.daemon = True
        spare.start()
        confirm()

    def load(self) -> None:
        current.set(self)
        try:
            exported = vars(import_file(self.request["path"], self.request["roots"]))
            functions[self.request["path"]] = exported
            own = [name for name, value in exported.items() if getattr(value, "__module__", "") == exported["__name__"]]
            self.answer({"callable": [name for name, value in exported.items() if callable(value)], "own": own})
        except BaseException as error:
            self.fail(error)


def interrupt(thread: int) -> None:
    with contextlib.suppress(ImportError, AttributeError):
        import ctypes

        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupted))


def note_forgotten(unraisable: sys.UnraisableHookArgs) -> None:
    """A check that forgets to await its helper has made none of that helper's assertions."""
    call = current.get()
    if call and isinstance(unraisable.exc_value, RuntimeWarning):
        call.forgotten = unraisable.exc_value
    sys.__unraisablehook__(unraisable)


def note_file(event: str, arguments: tuple[Any, ...]) -> None:
    """Tells which files and folders an agent opens, so that an edit to one makes its recordings stale."""
    call = current.get() if event in ("open", "os.rename", "os.listdir", "os.scandir") else None
    if not call or call.request.get("role", "agent") != "agent":
        return
    path = arguments[1 if event == "os.rename" else 0]
    if not isinstance(path, (str, os.PathLike)):
        return
    # Python lists the folders of its path to find a module.
    if event == "os.listdir" and "importlib" in sys._getframe(1).f_code.co_filename:
        return
    is_written = event == "os.rename" or (event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
    use = (call.request["path"], os.path.abspath(path), is_written)
    if use not in told_files and not use[1].startswith(OWN_FOLDERS):
        told_files.add(use)
        send(json.dumps(dict(zip(("entry", "opened", "wasWritten"), use))))


def obey(request: Json) -> None:
    if request["type"] == "end":
        if attempt := attempts.pop(request["attempt"], None):
            attempt.waiting.put(None)
    elif request["type"] == "abort":
        confirmation = json.dumps({"id": request["id"]})
        if call := calls.get(request["call"]):
            call.abort(lambda: send(confirmation))
        else:
            send(confirmation)
    elif request["type"] == "load":
        os.environ.update(request["env"])
        imports.put(Call(request))
    else:
        call = calls[request["id"]] = Call(request)
        if inspect.iscoroutinefunction(call.function()):
            call.run_on_loop(call.begin)
        else:
            call.attempt.start(call)


def listen() -> None:
    try:
        for line in requests:
            is_dispatching.set()
            for request in json.loads(line):
                obey(request)
            with sending:
                is_dispatching.clear()
                answers.flush()
    finally:
        os._exit(1)


def run_loop() -> None:
    while True:
        # A task of the user's that calls sys.exit would otherwise stop the loop for every attempt.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


def main() -> None:
    del sys.path[0], sys.argv[1:]
    sys.stdout, sys.stderr = printed
    sys.unraisablehook = note_forgotten
    sys.addaudithook(note_file)
    warnings.filterwarnings("error", "coroutine .* was never awaited", RuntimeWarning)
    threading.Thread(target=run_loop, daemon=True).start()
    threading.Thread(target=listen, daemon=True).start()
    while True:
        asyncio.set_event_loop(loop)
        contextvars.Context().run(imports.get().load)


main()
