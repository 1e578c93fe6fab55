from .codes.base import Code as Code
from .codes.ldpc import LDPCCode as LDPCCode
from .decoders.decoder import Decoder as Decoder
from .decoders.result import Decoded as Decoded
from .formats.alist import write_alist as write_alist
from .formats.specs import code as code
from .inputs import InputError as InputError
from .inputs import InputWarning as InputWarning
from .simulation.frames import Frame as Frame
from .simulation.frames import frame as frame
from .simulation.results import Curve as Curve
from .simulation.results import Point as Point
from .simulation.sweep import simulate as simulate

__version__: str
