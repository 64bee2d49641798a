"""What a parser runs on: devices, pretrained encoders, and child processes."""
