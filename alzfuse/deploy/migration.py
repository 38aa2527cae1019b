"""What an earlier format of `model.json` means today, so that its model computes what it did."""

from typing import Any

# In format 1 these pooled with floor, and had no key for it.
POOLED_WITH_FLOOR = ("densenet3d", "hierarchical", "hcct", "resnet18_3d")


def migrated_recipe(recipe: dict[str, Any], version: int) -> dict[str, Any]:
    """A branch's recipe, as stored in a model folder of that format version."""
    if version == 1 and recipe.get("model") in POOLED_WITH_FLOOR:
        return recipe | {"ceil_mode": False}
    return recipe
