"""Telling users' own decoders apart, so that a changed one does not continue the counts of the old one."""

import functools
import hashlib
import inspect
import pickle
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tanner.codes.base import Code
from tanner.decoders.engine import Engine
from tanner.inputs import InputError

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, type(...))
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
_WITHOUT_EFFECT = ("_thread", "threading", "_io", "logging", "_abc")
"""The modules of locks, files and the like."""


def is_tanners(decoder: object) -> bool:
    return type(decoder).__module__.startswith("tanner.") and hasattr(decoder, "settings")


def _is_users(module_name: str | None) -> bool:
    if (module_name or "").partition(".")[0] in ("tanner", *sys.stdlib_module_names):
        return False
    file = getattr(sys.modules.get(module_name or ""), "__file__", None) or ""
    return not file.startswith(_INSTALLED)


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _function_parts(function: types.FunctionType) -> list[Any]:
    """Its code and defaults, and the variables that it reads, also as `module.variable`."""
    names = list(_names(function.__code__))
    read = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(each) for each in read if inspect.ismodule(each) and _is_users(each.__name__)]
    read += [module[name] for module in modules for name in names if name in module]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, *enclosed, *read]


def _class_parts(kind: type) -> list[Any]:
    members = [item for item in vars(kind).items() if inspect.isfunction(item[1]) or item[0][:2] != "__"]
    return [*kind.__bases__, *members]


def _object_parts(value: Any) -> list[Any]:
    kind = type(value)
    if kind.__module__ in _WITHOUT_EFFECT or isinstance(value, Engine) or inspect.ismemberdescriptor(value):
        return []
    if is_tanners(value):
        return [kind, value.code, value.settings]
    try:
        state = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return [kind, *(list(part) if isinstance(part, Iterator) else part for part in state)]
    except TypeError, pickle.PickleError:
        raise InputError(
            f"cannot tell this decoder from another, as it holds a {kind.__name__}: to save its counts, "
            "give it a `fingerprint`, a text that changes whenever its results would"
        ) from None


def _parts(value: Any) -> list[Any]:
    """What a value consists of, for all that can be seen of it."""
    if isinstance(value, Code):
        return [value.fingerprint]
    if isinstance(value, np.ndarray):
        return [str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if inspect.ismodule(value):
        return [value.__name__]
    return _callable_parts(value) or _object_parts(value)


def _callable_parts(value: Any) -> list[Any]:
    if isinstance(value, type):
        return [value.__qualname__, *(_class_parts(value) if _is_users(value.__module__) else [])]
    if inspect.isfunction(value) and _is_users(value.__module__):
        return _function_parts(value)
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if hasattr(value, "__wrapped__"):  # compiled, cached or static
        return [value.__wrapped__]
    if inspect.isroutine(value) or isinstance(value, np.ufunc):
        return [getattr(value, "__name__", None), getattr(value, "__self__", None)]
    return []


def fingerprint(decoder: object) -> str:
    """The decoder's own `fingerprint`, or a hash of its attributes and of the code of its methods."""
    if isinstance(declared := getattr(decoder, "fingerprint", None), str):
        return f"{type(decoder).__name__} {declared}"
    digest, waiting = hashlib.sha256(), [decoder]
    # Holding each value keeps its id from being used again.
    seen: dict[int, tuple[int, object]] = {}
    while waiting:
        value = waiting.pop()
        if isinstance(value, _PLAIN):
            digest.update(f"{value!r};".encode() if not isinstance(value, bytes) else value)
        elif id(value) in seen:
            digest.update(f"@{seen[id(value)][0]};".encode())
        else:
            if not isinstance(value, tuple):  # equal tuples may or may not be one object
                seen[id(value)] = len(seen), value
            parts = _parts(value)
            digest.update(f"[{len(parts)};".encode())
            waiting += parts
    return digest.hexdigest()
