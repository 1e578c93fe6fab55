"""The information geometry of belief propagation, after Ikeda, Tanaka and Amari."""

from tanner.geometry.averages import average_error
from tanner.geometry.checks import Bonds, Checks
from tanner.geometry.constituent import Constituent
from tanner.geometry.fixed_point import Equilibrium, equilibrium
from tanner.geometry.iteration import Trajectory, double_loop, iterate
from tanner.geometry.model import Model
from tanner.geometry.parts import Jacobian, Part, UnavailableError
from tanner.geometry.state import State
from tanner.geometry.tables import Tables

__all__ = [
    "Bonds", "Checks", "Constituent", "Equilibrium", "Jacobian", "Model", "Part", "State", "Tables",
    "Trajectory", "UnavailableError", "average_error", "double_loop", "equilibrium", "iterate",
]  # fmt: skip
