"""What the papers' networks share: their layers, the TensorFlow training loop, and fitting on a fold."""
