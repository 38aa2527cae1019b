"""A regularised ordinal model of smoothed voxels."""
