"""The parts that several systems share."""
