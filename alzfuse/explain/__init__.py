"""What fitted models look at: Grad-CAM, regional occlusion and the voxel model's weights."""
