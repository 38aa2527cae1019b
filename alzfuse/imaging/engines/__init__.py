"""Adapters for other tools: ANTs, deepbet, FSL and SynthStrip."""
