"""Why a frame was, or was not, decoded."""

from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.decoders.decoder import as_decoder
from tanner.decoders.result import AnyDecoder
from tanner.geometry.explanation import Explanation
from tanner.geometry.verdict import Evidence, Rivals


def explain(decoder: Code | AnyDecoder, llr: ArrayLike, sent: ArrayLike | None = None) -> Explanation:
    """The verdict on one frame of n LLRs, with its evidence. A bare code gets the default decoder.

    Args:
        sent: The k message bits or the n bits sent, if they are known.

    >>> import tanner
    >>> code = tanner.LDPCCode([[1, 1, 1]])
    >>> why = explain(code, [1, 1, -1], sent=[0, 0, 0])
    >>> why.verdict, why.wrong_bits, why.unsatisfied_checks, why.trapping_set
    ('stuck', array([2]), array([0]), (1, 1))
    """
    return Explanation(Evidence(Rivals(as_decoder(decoder)), llr, sent))
