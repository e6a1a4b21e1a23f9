"""An index in the browser. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from ctxsim.query.imports import on_first_use

if TYPE_CHECKING:
    from ctxsim.explorer.server import Explorer, explore

__all__ = ["Explorer", "explore"]
__getattr__ = on_first_use(__name__, Explorer="server", explore="server")
