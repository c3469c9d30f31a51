"""How good a run is: scores against gold, their intervals, and the measurement of the judge."""
