"""Which jobs and methods a run's settings ask for."""

from firmcast.evaluation.fitting import YARDSTICK
from firmcast.failure import registry as failure
from firmcast.methods import registry as profitability
from schemas.errors import UserError
from schemas.features import CAPS
from schemas.section import nearest
from schemas.settings import Settings

METHOD_NAMES = tuple(profitability.METHODS | failure.METHODS)


def choose_methods(settings: Settings) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Profitability's methods and failure's, the published one first; none for a job left out."""
    for name in settings.methods:
        if name not in METHOD_NAMES:
            raise UserError(f'"{name}" is not a method. {nearest(name, list(METHOD_NAMES))}')
    wanted = (any(target in CAPS for target in settings.targets), "failure" in settings.targets)
    chosen = []
    for registry, is_wanted in zip((profitability, failure), wanted, strict=True):
        named = settings.methods or (registry.DEFAULT, *registry.METHODS)
        chosen.append(tuple(dict.fromkeys(name for name in named if is_wanted and name in registry.METHODS)))
    # Both jobs have a yardstick of one name. Listed beside one job's methods, it does not call up the other.
    if any(set(names) - {YARDSTICK} for names in chosen):
        chosen = [() if names == (YARDSTICK,) else names for names in chosen]
    if not any(chosen):
        raise UserError(
            f"None of the methods ({', '.join(settings.methods)}) forecasts any of the targets "
            f"({', '.join(settings.targets)}). Change --methods or --targets."
        )
    return chosen[0], chosen[1]
