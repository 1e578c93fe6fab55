# lazy_loader reads relative imports.
# ruff: noqa: TID252
from .averages import Estimate as Estimate
from .averages import disorder_average as disorder_average
from .erasing import CheckErasing as CheckErasing
from .erasing import Neighbourhood as Neighbourhood
from .erasing import check_erasing as check_erasing
from .erasing import neighbourhood as neighbourhood
from .erasing import tree_fraction as tree_fraction
from .glass import Gibbs as Gibbs
from .glass import SpinGlass as SpinGlass
from .identities import Sides as Sides
from .identities import first_inequality as first_inequality
from .identities import nishimori_identity as nishimori_identity
from .identities import second_inequality as second_inequality
