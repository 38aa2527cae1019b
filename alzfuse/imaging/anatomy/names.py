"""How the atlas names its regions. It imports nothing, so that pages can use it cheaply."""

MACRO = "macro_"  # starts the name of each union of regions that `atlas.yaml` defines
