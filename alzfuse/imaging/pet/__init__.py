"""A PET's preprocessing."""
