"""Figures. Each function draws on the Matplotlib axes that it is given, or on new ones, and returns them."""

lazy from tanner.plots.code_structure import structure as structure
lazy from tanner.plots.convergence import densities as densities
lazy from tanner.plots.convergence import error_by_iteration as error_by_iteration
lazy from tanner.plots.convergence import evolution as evolution
lazy from tanner.plots.convergence import exit_chart as exit_chart
lazy from tanner.plots.embedding import preview as preview
lazy from tanner.plots.error_rates import waterfall as waterfall
lazy from tanner.plots.explaining import against_exact as against_exact
lazy from tanner.plots.explaining import eigenvalues as eigenvalues
lazy from tanner.plots.explaining import explanation as explanation
lazy from tanner.plots.explaining import suspect_bits as suspect_bits
lazy from tanner.plots.explaining import suspect_paths as suspect_paths
lazy from tanner.plots.explaining import trajectory as trajectory
lazy from tanner.plots.gexit_curves import entropy_bounds as entropy_bounds
lazy from tanner.plots.gexit_curves import gexit_summary as gexit_summary
lazy from tanner.plots.gexit_curves import maxwell as maxwell
lazy from tanner.plots.optimum_curves import comparison as comparison
lazy from tanner.plots.optimum_curves import conditional_entropy as conditional_entropy
lazy from tanner.plots.optimum_curves import map_gexit as map_gexit
lazy from tanner.plots.optimum_curves import optimum_rates as optimum_rates
lazy from tanner.plots.optimum_curves import returning_checks as returning_checks
lazy from tanner.plots.style import save as save
lazy from tanner.plots.verdict_bars import verdicts as verdicts

__all__ = [name for name in dir() if not name.startswith("_")]
