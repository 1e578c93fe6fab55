"""What a decoder returns, and what `simulate` asks of one."""

import dataclasses
from typing import Any, Protocol

from tanner.codes.base import Code
from tanner.simd import Array


@dataclasses.dataclass(frozen=True, eq=False)
class Decoded:
    """The result of decoding. Every array has the input's leading axes."""

    message: Array
    """The k message bits, as uint8. A tie decides 0."""
    converged: Array
    """For an LDPC code: `codeword` meets every check, and no message bit is undecided."""
    iterations: Array
    codeword: Array | None = None
    """For an LDPC code, the decision on each column of `parity_check`."""
    llr: Array | None = None
    """With `soft=True`, the posterior LLR of each column (LDPC) or message bit (turbo)."""

    def reshaped(self, leading: tuple[int, ...]) -> Decoded:
        """The same result, with these axes in place of the one axis of frames."""
        parts = {
            name: x.reshape(leading + x.shape[1:])[()] for name, x in vars(self).items() if x is not None
        }
        return dataclasses.replace(self, **parts)


class AnyDecoder(Protocol):
    """`decode` takes LLRs of shape (frames, n). It returns the messages, or an object like `Decoded`."""

    @property
    def code(self) -> Code: ...

    def decode(self, llr: Array, /) -> Any: ...
