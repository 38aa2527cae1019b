"""What the fusion's probabilities are worth: calibration, severity, sets, an operating point."""
