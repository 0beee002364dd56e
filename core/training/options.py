"""Settles which recipe a training run follows."""

from dataclasses import replace

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError
from lungline.core.inference.bundle import Bundle

from .recipes import RECIPES
from .shared.recipe import Recipe

# Fine-tuning is short and gentle, so that a small cohort does not undo what the model knows.
FINE_TUNING_STEPS = 200
FINE_TUNING_RATE = 0.25


def choose_recipe(
    finding: Finding, name: str | None, start: Bundle | None, steps: int | None, folds: int | None
) -> Recipe:
    """The named recipe, or else the default one that suits the model to start from."""
    offered = RECIPES[finding]
    if name is not None and name not in offered:
        raise LunglineError(f"The recipes for {finding.noun} are {', '.join(offered)}.")
    candidates = [offered[name]] if name else list(offered.values())
    if start:
        kind = (start.card.task, start.card.architecture)
        candidates = [r for r in candidates if (r.finding, r.architecture) == kind]
        if not candidates:
            raise LunglineError(
                f"{start.card.version} is a {start.card.architecture} network for "
                f"{start.card.task}, so this recipe for {finding.noun} cannot start from it."
            )
    recipe = candidates[0]
    if start:
        rate = recipe.learning_rate * FINE_TUNING_RATE
        recipe = replace(recipe, steps=FINE_TUNING_STEPS, learning_rate=rate)
    return replace(recipe, steps=steps or recipe.steps, folds=folds or recipe.folds)
