"""Gathers the OpenTelemetry spans of each turn, for `module.traces`. The packages are imported on first use."""

from __future__ import annotations

import contextvars
import importlib
import os
import threading
from typing import Any

current_turn: contextvars.ContextVar[TurnTrace | None] = contextvars.ContextVar("evalcase_turn", default=None)
# These are the turns under way, by the id of their trace.
running: dict[int, TurnTrace] = {}
joined: list[Any] = []
joining = threading.Lock()


def on_start(span: Any, parent_context: Any = None) -> None:
    # A span that starts a trace of its own still runs in its turn's context.
    owner = running.get(span.context.trace_id) or current_turn.get()
    for turn in [owner] if owner else list(running.values()):
        turn.started.append((span, owner is None))


def join_provider() -> Any:
    """Joins the provider that the user's code has registered, or else registers one that exports nothing."""
    with joining:
        try:
            sdk = importlib.import_module("opentelemetry.sdk.trace")
        except ModuleNotFoundError:
            raise ModuleNotFoundError("module.traces needs the package opentelemetry-sdk") from None
        api = importlib.import_module("opentelemetry.trace")
        if isinstance(api.get_tracer_provider(), api.ProxyTracerProvider):
            api.set_tracer_provider(sdk.TracerProvider())
        provider = api.get_tracer_provider()
        if provider not in joined and hasattr(provider, "add_span_processor"):
            recorder = sdk.SpanProcessor()
            recorder.on_start = on_start
            provider.add_span_processor(recorder)
            joined.append(provider)
        return api


def plain(value: Any) -> Any:
    """An attribute may be bytes, or a float that JSON cannot hold."""
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value if isinstance(value, (str, int)) else str(value)


class TurnTrace:
    """Takes the spans of the context in which it is made. Each call has a context of its own, which ends with it."""

    def __init__(self) -> None:
        api = join_provider()
        self.started: list[tuple[Any, bool]] = []
        self.id = int.from_bytes(os.urandom(16), "big")
        # A parent that is sampled keeps a sampler of the user's from dropping the turn's spans.
        parent = api.SpanContext(self.id, self.id >> 64, False, api.TraceFlags(api.TraceFlags.SAMPLED))
        importlib.import_module("opentelemetry.context").attach(api.set_span_in_context(api.NonRecordingSpan(parent)))
        current_turn.set(self)
        running[self.id] = self

    def finish(self) -> list[dict[str, Any]]:
        """Gives the spans in the shape that agent/decoders/spans.ts reads."""
        running.pop(self.id, None)
        return [
            {
                "id": str(span.context.span_id),
                "parent": span.parent and str(span.parent.span_id),
                "name": span.name,
                "attributes": {key: plain(value) for key, value in span.attributes.items()},
                "ended": span.end_time is not None,
                "error": None if span.status.is_ok else span.status.description or "",
                "stray": stray,
            }
            for span, stray in list(self.started)
        ]
