# lazy_loader reads relative imports.
# ruff: noqa: TID252
from .code_structure import structure as structure
from .embedding import preview as preview
from .error_rates import waterfall as waterfall
from .style import save as save
