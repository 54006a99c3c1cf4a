"""Which HTTP status each of our errors is."""

from functionz.core import errors
from functionz.dashboard.runs.launching import Busy

# The first that fits. A function that fails is not the server failing, so it is no 5xx.
_STATUSES: tuple[tuple[type[errors.FunctionzError], int], ...] = (
    (errors.TooLarge, 413),
    (errors.InputError, 400),
    (errors.InvalidArguments, 400),
    (errors.NotAdmitted, 400),
    (errors.Denied, 403),
    (errors.NotFound, 404),
    (errors.Conflict, 409),
    (Busy, 429),
    (errors.ModelError, 502),
    (errors.PeerError, 502),
    (errors.StorageError, 503),
)


def status_of(error: errors.FunctionzError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 422)
