"""PET tracers, sidecars and frame timing."""
