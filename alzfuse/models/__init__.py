"""The model contract, cross-validation and every model."""
