# lazy_loader reads relative imports.
# ruff: noqa: TID252
from .style import save as save
