"""Objects that kernels take as arguments, with fields, compile-time constants and methods."""

import dataclasses
import functools
import inspect
from typing import Annotated, Any, dataclass_transform, get_origin

from numba import typeof, types
from numba.core.imputils import impl_ret_borrowed, lower_getattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

from tanner.simd.decorators import inlined

type Static[T] = Annotated[T, "static"]
"""Marks a field whose value is compiled in, so that each value gets its own kernel."""


@dataclass_transform(frozen_default=True, eq_default=False)
class Struct:
    """A frozen dataclass that compiled code can use.

    Fields hold arrays, numbers or other structs. `Static` fields and class attributes are constants. Methods
    called from a kernel are inlined, so a kernel written against an interface compiles once for each class
    that it is given, at no cost when it runs. Kernels can neither make a struct nor return one.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)

    @functools.cached_property
    def _split_fields(self) -> tuple[dict[str, Any], dict[str, Any]]:
        members: dict[str, Any] = {}
        constants: dict[str, Any] = {}
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            group = constants if get_origin(field.type) is Static else members
            group[field.name] = getattr(self, field.name)
        return members, constants

    @functools.cached_property
    def _members(self) -> tuple[Any, ...]:
        return tuple(self._split_fields[0].values())

    @functools.cached_property
    def _numba_type_(self) -> StructType:
        members, constants = self._split_fields
        return StructType(type(self), {name: typeof(value) for name, value in members.items()}, constants)


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, owner: type, members: dict[str, Any], constants: dict[str, Any]) -> None:
        self.owner, self.members, self.constants = owner, members, constants
        self.storage = types.Tuple(list(members.values()))
        self.modules = {base.__module__ for base in owner.__mro__[:-1]}.union(
            *(getattr(member, "modules", ()) for member in members.values())
        )
        parts = [*map(str, members.values()), *map(repr, constants.values())]
        super().__init__(f"{owner.__module__}.{owner.__qualname__}({', '.join(parts)})")

    def constant(self, name: str) -> Any:
        return self.constants[name] if name in self.constants else getattr(self.owner, name, None)


class _StructModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, struct: StructType) -> None:
        super().__init__(manager, struct, list(struct.members.items()))


@functools.cache
def _method_template(function: Any) -> type:
    """Type and lower calls of a method as calls of an inlined function."""
    callee = inlined(function)

    class Method(AbstractTemplate):  # type: ignore[misc]
        key = (StructType, function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return typeof(callee).get_call_type(self.context, (self.this, *arguments), keywords).as_method()

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = context.get_function(typeof(callee), signature)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, values)

    lower_builtin(Method.key, StructType, types.VarArg(types.Any))(lower)
    return Method


class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name in struct.members:
            return struct.members[name]
        value = struct.constant(name)
        if value is None:
            return None
        if inspect.isfunction(value):
            return types.BoundFunction(_method_template(value), struct)
        return types.literal(value) if type(value) in (int, bool) else typeof(value)


def _lower_attribute(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    if name in struct.members:
        member = builder.extract_value(value, list(struct.members).index(name))
        return impl_ret_borrowed(context, builder, struct.members[name], member)
    constant = struct.constant(name)
    return context.get_constant_generic(builder, typeof(constant), constant)


def _unbox(struct: StructType, instance: Any, c: Any) -> Any:
    members = c.pyapi.object_getattr_string(instance, "_members")
    native = c.unbox(struct.storage, members)
    c.pyapi.decref(members)
    value = c.context.get_constant_undef(struct)
    for index in range(len(struct.members)):
        value = c.builder.insert_value(value, c.builder.extract_value(native.value, index), index)
    return NativeValue(value, is_error=native.is_error, cleanup=native.cleanup)


register_model(StructType)(_StructModel)
infer_getattr(_Attributes)
lower_getattr_generic(StructType)(_lower_attribute)
unbox(StructType)(_unbox)
