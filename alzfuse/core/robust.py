"""Constants of robust statistics."""

SD_PER_MAD = 1.4826  # a normal variable's standard deviation over its median absolute deviation
