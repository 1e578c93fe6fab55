"""Optimal decoding: exact posteriors, and the code as a spin glass."""

lazy from tanner.exact.averages import Estimate as Estimate
lazy from tanner.exact.averages import disorder_average as disorder_average
lazy from tanner.exact.erasing import CheckErasing as CheckErasing
lazy from tanner.exact.erasing import Neighbourhood as Neighbourhood
lazy from tanner.exact.erasing import check_erasing as check_erasing
lazy from tanner.exact.erasing import neighbourhood as neighbourhood
lazy from tanner.exact.erasing import tree_fraction as tree_fraction
lazy from tanner.exact.glass import Gibbs as Gibbs
lazy from tanner.exact.glass import SpinGlass as SpinGlass
lazy from tanner.exact.identities import Sides as Sides
lazy from tanner.exact.identities import first_inequality as first_inequality
lazy from tanner.exact.identities import nishimori_identity as nishimori_identity
lazy from tanner.exact.identities import second_inequality as second_inequality

__all__ = [name for name in dir() if not name.startswith("_")]
