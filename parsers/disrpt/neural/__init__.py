"""What the neural DISRPT systems are built from."""
