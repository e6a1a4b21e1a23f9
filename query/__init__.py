"""Everything that works on a built index, with no model. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from ctxsim.query.errors import CtxsimError, InputError, ModelError, StorageError
from ctxsim.query.imports import on_first_use

if TYPE_CHECKING:
    from ctxsim.query.index import Index
    from ctxsim.query.similarity.systems.predictions import Prediction

__all__ = ["CtxsimError", "Index", "InputError", "ModelError", "Prediction", "StorageError"]
__getattr__ = on_first_use(__name__, Index="index", Prediction="similarity.systems.predictions")
