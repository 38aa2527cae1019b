"""What fitted models look at: Grad-CAM for networks, and the voxel model's weights."""
