"""The parts that the systems for the DISRPT tasks share."""
