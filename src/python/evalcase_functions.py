"""What the runner does with a user's function: imports it, gives it its argument, and describes what came of it."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import dis
import functools
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Union

Keys = tuple[Union[str, int], ...]

NOT_THE_USERS = (os.path.dirname(__file__) + os.sep, sysconfig.get_path("stdlib") + os.sep, "<")
SHOWN_TYPES = (type(None), bool, int, float, str, list, tuple, set, dict)
LONGEST_SHOWN = 200
# A longer list is data, and no list of checks.
LONGEST_LIST = 100
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
RETURNS_A_FIND = re.compile(r"return [\w.]+\.(search|match|fullmatch)\(")
DROPS_FAILURES = re.compile(r"(asyncio\.(create_task|ensure_future)|map|(pool|executor|ex)\.(submit|map))\(")
NOT_TEXT = "its argument is a dict, and was used as text. Read the message from its key 'prompt'"


def is_users(file: str) -> bool:
    return not file.startswith(NOT_THE_USERS) and not {"site-packages", "dist-packages"} & set(Path(file).parts)


def is_module_of(module: object, file: Path) -> bool:
    origin = getattr(module, "__file__", None) or getattr(module, "origin", None)
    return isinstance(origin, str) and Path(origin).resolve() == file


def leads_to(name: str, file: Path) -> bool:
    if name in sys.modules:
        return is_module_of(sys.modules[name], file)
    try:
        return is_module_of(importlib.util.find_spec(name), file)
    except ModuleNotFoundError:
        return False


def import_file(path: str, roots: list[str]) -> ModuleType:
    """Imports it under every name that the user's code may know it by, so that all share one copy of its globals."""
    file = Path(path).resolve()
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    folders = [top, *(Path(root).resolve() for root in roots)]
    sys.path[:0] = [folder for folder in dict.fromkeys(map(str, folders)) if folder not in sys.path]
    # A file inside a package may still import its neighbours as a script would. They hide no installed package.
    sys.path.append(str(file.parent))
    target = file.parent if file.name == "__init__.py" else file.with_suffix("")
    ways = [target.relative_to(folder).parts for folder in folders if folder in target.parents]
    # A package has its own name. For a plain folder the longest is the one that allows relative imports.
    ways.sort(key=len, reverse=top == file.parent)
    names = [".".join(parts) for parts in ways if all(part.isidentifier() for part in parts)]
    names = [name for name in sorted(names, key=lambda name: name not in sys.modules) if leads_to(name, file)]
    if names:
        module = importlib.import_module(names[0])
        for name in names[1:]:
            sys.modules.setdefault(name, module)
            parent, _, child = name.rpartition(".")
            if parent:
                vars(sys.modules[parent]).setdefault(child, module)
        return module
    spec = importlib.util.spec_from_file_location(f"_evalcase_{len(sys.modules)}", file)
    if not spec or not spec.loader:
        raise ImportError(f"{path} is no Python module")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Evidence(list[Any]):
    """A list that the agent may not have reported. To hand it on, as `{**seen}` does, is not yet to look into it."""

    def __init__(self, items: list[Any], note: Callable[[], None]) -> None:
        super().__init__(items)
        self._note = note

    def __radd__(self, other: list[Any]) -> list[Any]:
        return [*other, *self]


def noting(method: Callable[..., Any]) -> Callable[..., Any]:
    def noted(self: Evidence, *given: Any) -> Any:
        self._note()
        return method(self, *given)

    return noted


for looks in ("iter", "len", "getitem", "contains", "eq", "ne", "repr", "reversed", "add"):
    setattr(Evidence, f"__{looks}__", noting(getattr(list, f"__{looks}__")))
for looks in ("copy", "count", "index"):
    setattr(Evidence, looks, noting(getattr(list, looks)))


class Argument(dict[str, Any]):
    """A function's argument, which notes what is read of it. A verdict may not rest on what nobody reported."""

    def __init__(self, fields: dict[str, Any], read: set[Keys], is_of_check: bool, keys: Keys = ()) -> None:
        super().__init__(fields)
        self._read, self._is_of_check, self._keys = read, is_of_check, keys
        if is_of_check and not keys:
            self["usage"] = Argument(fields["usage"], read, True, ("usage",))
            for name in ("turns", "toolCalls"):
                self[name] = [Argument(item, read, True, (name, index)) for index, item in enumerate(fields[name])]
            for name in ("transcript", "toolCalls", "retrieved", "changedFiles"):
                self[name] = Evidence(super().__getitem__(name), functools.partial(read.add, (name,)))

    def _note(self, *names: str) -> None:
        if "workspace" in names and not self._is_of_check and ("workspace",) not in self._read:
            # It is not there yet if nothing else in the case needs it.
            os.makedirs(super().__getitem__("workspace"), 0o700, exist_ok=True)
        self._read.update((*self._keys, name) for name in names if not isinstance(dict.get(self, name), Evidence))

    def __getitem__(self, key: str) -> Any:
        self._note(key)
        return super().__getitem__(key)

    def __missing__(self, key: str) -> Any:
        raise KeyError(key) from LookupError(f"the keys are {', '.join(self)}")

    def get(self, key: str, default: Any = None) -> Any:
        self._note(key)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self._note(key)
        return super().pop(key, *default)

    def __contains__(self, key: object) -> bool:
        is_key = super().__contains__(key)
        if self._is_of_check and not self._keys and not is_key and "_" not in str(key):
            # `"sorry" in seen` takes the argument for the reply, as reading its length does in TypeScript.
            self._note("length")
        return is_key

    def __repr__(self) -> str:
        # A function may print its whole argument without resting on each part of it.
        return repr({key: list.copy(each) if isinstance(each, Evidence) else each for key, each in dict.items(self)})

    def items(self) -> Any:
        self._note(*self)
        return super().items()

    def values(self) -> Any:
        self._note(*self)
        return super().values()

    def __iter__(self) -> Iterator[str]:
        # With an iterator of its own, `**argument` and `dict(argument)` go through `__getitem__`.
        return super().__iter__()

    def __format__(self, _: str) -> str:
        if self._is_of_check:
            return repr(self)
        # A function that expects text would otherwise ask its model about this dict, and be graded on that.
        raise TypeError(NOT_TEXT)


def as_plain(value: Any) -> Any:
    """For the objects that libraries return: Pydantic's models, data classes and NumPy's values."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    if inspect.isgenerator(value) or inspect.isasyncgen(value):
        raise TypeError("it returned a generator. Join the pieces that it yields, and return that")
    raise TypeError(f"it returned an object of the class {type(value).__name__}, which cannot be made into JSON")


def to_json(value: Any) -> str:
    return json.dumps(value, default=as_plain, allow_nan=False)


def plain_part(state: dict[str, Any]) -> dict[str, str]:
    """The values that can leave this process, each as JSON."""
    plain = {}
    for name, value in list(state.items()):
        try:
            plain[str(name)] = json.dumps(value, allow_nan=False)
        except (TypeError, ValueError, RuntimeError):
            continue
    return plain


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def only_prints(handler: ast.ExceptHandler) -> bool:
    catches_all = not handler.type or ast.unparse(handler.type) in ("Exception", "BaseException", "AssertionError")
    return catches_all and all(re.match(r"pass$|print\(|logg(ing|er)\.", ast.unparse(step)) for step in handler.body)


def is_unreduced(test: ast.expr) -> bool:
    """A generator is always true, and so is a list of comparisons, whatever they come to."""
    is_list = isinstance(test, ast.ListComp) and isinstance(test.elt, ast.Compare)
    return is_list or isinstance(test, ast.GeneratorExp)


def raises_in(node: ast.AST) -> bool:
    """Whether it has an `assert` or a `raise` whose failure gets out."""
    if isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple):
        raise TypeError(f"`{ast.unparse(node)}` tests a tuple, so it cannot fail. Take the parentheses away")
    if isinstance(node, ast.Assert) and is_unreduced(node.test):
        raise TypeError(f"`{ast.unparse(node)}` does not test the items. Put all(…) around them")
    if isinstance(node, ast.Expr) and DROPS_FAILURES.match(ast.unparse(node)):
        raise TypeError(f"nothing takes the result of `{ast.unparse(node)}`, so a failure in it would be lost")
    is_swallowed = isinstance(node, ast.Try) and bool(node.handlers) and only_prints(node.handlers[0])
    parts = (
        [*node.orelse, *node.finalbody] if isinstance(node, ast.Try) and is_swallowed else ast.iter_child_nodes(node)
    )
    # Every part is looked at, so that no tuple is missed.
    return isinstance(node, (ast.Assert, ast.Raise)) or sum(map(raises_in, parts)) > 0


def refuse_lost_answer(tree: ast.AST) -> None:
    """A check whose last line works out an answer does not pass by None, whatever it asserted before."""
    last = next((node.body[-1] for node in ast.walk(tree) if isinstance(node, FUNCTIONS)), None)
    is_dropped = isinstance(last, ast.Expr) and isinstance(last.value, (ast.Compare, ast.UnaryOp))
    if last and (is_dropped or RETURNS_A_FIND.match(ast.unparse(last))):
        raise TypeError(f"it returned None, and ends in `{ast.unparse(last)}`. Return True or False, or assert it")


def can_raise(code: CodeType, is_check_itself: bool) -> bool:
    try:
        source = inspect.getsource(code)
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
        raises = raises_in(tree)
        if raises and is_check_itself:
            refuse_lost_answer(tree)
        return raises
    except (OSError, SyntaxError):
        return any(step.opname == "RAISE_VARARGS" for inner in codes_in(code) for step in dis.get_instructions(inner))


def has_assertion(check: Any) -> bool:
    """Whether it, or a function of the user's that it names, can raise or calls something named `assert…`."""
    found = [check]
    for each in found:
        function = inspect.unwrap(getattr(each, "func", each))
        if not inspect.isroutine(function):
            function = type(function).__call__
        code = getattr(function, "__code__", None)
        if not code or not is_users(code.co_filename):
            continue
        names = {name for inner in codes_in(code) for name in inner.co_names}
        is_named = any(name.startswith("assert") or name in ("raises", "fail") for name in names)
        if can_raise(code, each is check) or is_named:
            return True
        named = [function.__globals__.get(name) for name in names]
        named += inspect.getclosurevars(function).nonlocals.values()
        named += [item for value in named if isinstance(value, (list, tuple)) for item in value[:LONGEST_LIST]]
        holders = [value for value in named if inspect.ismodule(value) or inspect.isclass(value)]
        named += [vars(holder).get(name) for holder in holders for name in names]
        found += [value for value in named if inspect.isroutine(value) and value not in found]
    return False


def values_in(line: str, error: BaseException) -> str:
    """The values in a failed assertion. A long one is left out, since a secret that is cut is not masked."""
    *_, (frame, _) = (each for each in traceback.walk_tb(error.__traceback__) if is_users(each[0].f_code.co_filename))
    names = dict.fromkeys(re.findall(r"(?<![\w.'\"])[^\W\d]\w*", line))
    held = {name: frame.f_locals[name] for name in names if name in frame.f_locals}
    shown = {name: repr(value) for name, value in held.items() if type(value) in SHOWN_TYPES}
    told = [f"{name} is {text}" for name, text in shown.items() if len(text) <= LONGEST_SHOWN]
    return f", where {' and '.join(told)}" if told else ""


def describe(error: BaseException) -> dict[str, Any]:
    """The error, with the user's own frames."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename and is_users(error.filename):
        frames.append(traceback.FrameSummary(error.filename, error.lineno, "<module>"))
    if isinstance(error, AssertionError) and not message and frames:
        message = frames[-1].line or ""
        # A list may hold an object whose repr raises.
        with contextlib.suppress(Exception):
            message += values_in(message, error)
    if isinstance(error, ModuleNotFoundError):
        message += f". Install it for {sys.executable}, or set python in the eval file"
    if isinstance(error, AttributeError) and f"'{Argument.__name__}' object" in message:
        message += ". The argument is a dict, so read it by its keys, such as 'prompt'"
    if error.__cause__ and str(error.__cause__) not in message:
        message += f" ({error.__cause__})"
    is_failure = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
    return {
        "name": "AssertionError" if is_failure else type(error).__name__,
        "message": message,
        "traceback": "\n".join(f'File "{frame.filename}", line {frame.lineno}, in {frame.name}' for frame in frames),
        "at": {"file": frames[-1].filename, "line": frames[-1].lineno or 1, "column": 1} if frames else None,
    }
