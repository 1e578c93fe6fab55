# lazy_loader reads relative imports.
# ruff: noqa: TID252
from .code_structure import structure as structure
from .convergence import densities as densities
from .convergence import error_by_iteration as error_by_iteration
from .convergence import evolution as evolution
from .convergence import exit_chart as exit_chart
from .embedding import preview as preview
from .error_rates import waterfall as waterfall
from .explaining import against_exact as against_exact
from .explaining import eigenvalues as eigenvalues
from .explaining import explanation as explanation
from .explaining import suspect_bits as suspect_bits
from .explaining import suspect_paths as suspect_paths
from .explaining import trajectory as trajectory
from .gexit_curves import entropy_bounds as entropy_bounds
from .gexit_curves import gexit_summary as gexit_summary
from .gexit_curves import maxwell as maxwell
from .optimum_curves import comparison as comparison
from .optimum_curves import conditional_entropy as conditional_entropy
from .optimum_curves import map_gexit as map_gexit
from .optimum_curves import optimum_rates as optimum_rates
from .optimum_curves import returning_checks as returning_checks
from .style import save as save
from .verdict_bars import verdicts as verdicts
