"""DisCoDisCo: the winner of all three tasks of 2021."""
