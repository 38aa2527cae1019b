"""What an earlier format of `model.json` means today, so that its model computes what it did."""

from typing import Any

FLOOR, NO_SKIP = {"ceil_mode": False}, {"table_skip": False}
# By model, what format 1 did and had no key for.
FORMAT_1 = {
    **dict.fromkeys(("densenet3d", "hierarchical", "hcct", "resnet18_3d"), FLOOR),
    **dict.fromkeys(("trifuse", "densenet121", "densenet_concat", "resnet50", "vit_b16"), NO_SKIP),
}


def migrated_recipe(recipe: dict[str, Any], version: int) -> dict[str, Any]:
    """A branch's recipe, as stored in a model folder of that format version."""
    return recipe | FORMAT_1.get(str(recipe.get("model")), {}) if version == 1 else recipe
