"""The usual names of the stages of dementia, and their order."""

# Mildest first. The names in one row are equally severe.
STAGES = (
    ("cn", "cu", "nc", "nl", "hc", "control", "normal", "nondemented"),
    ("smc", "scd"),
    ("emci", "smci"),
    ("mci", "vmd"),
    ("pmci", "lmci"),
    ("ad", "dem", "dementia", "demented"),
)
SEVERITY = tuple(name for names in STAGES for name in names)
RANKS = {name: rank for rank, names in enumerate(STAGES) for name in names}
